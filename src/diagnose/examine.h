/* Takes each device and machine through the table of checks. */
#ifndef GG_DIAGNOSE_EXAMINE_H
#define GG_DIAGNOSE_EXAMINE_H

#include "model/report.h"

/* Adds the report's `checks`, once the figures are judged and the rules have run. */
void examine(struct report *report);

#endif
