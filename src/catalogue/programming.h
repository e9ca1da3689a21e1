/* How to program a GPU. */
#ifndef GG_CATALOGUE_PROGRAMMING_H
#define GG_CATALOGUE_PROGRAMMING_H

#include "model/report.h"

/*
 * Adds the compiler's flag, the warp size and the limits of a block, and a note on the toolkits
 * that build for it. It follows catalogue_apply, and the facts of the installed software.
 */
void programming_describe(struct device *device);

#endif
