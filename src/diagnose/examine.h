/* Takes each device and machine through the table of checks. */
#ifndef GG_DIAGNOSE_EXAMINE_H
#define GG_DIAGNOSE_EXAMINE_H

#include "diagnose/machine.h"

/* Adds the machine's `checks`, once the figures are judged and the rules have run. */
void examine(const struct machine *machine);

#endif
