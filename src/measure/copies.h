/* The copies of the bandwidthTest command, timed as NVIDIA's sample times them. */
#ifndef GG_MEASURE_COPIES_H
#define GG_MEASURE_COPIES_H

#include "measure/run.h"

/* Adds one row for each direction asked for, with a point for each size. */
extern const struct procedure copies_procedure;

#endif
