/* What `spec` says of one card. */
#ifndef GG_COMMAND_SPEC_H
#define GG_COMMAND_SPEC_H

#include "command/request.h"

/* Adds one device. A name with several meanings lists them, and an unknown one gets the nearest. */
bool spec_describe(struct report *report, const char *name, struct error *error);

#endif
