/* Rules and gap accounts: pure functions of a report whose devices have been through
 * catalogue_apply. */
#ifndef GG_DIAGNOSE_DIAGNOSE_H
#define GG_DIAGNOSE_DIAGNOSE_H

#include "model/report.h"

/*
 * Judges each measurement, accounts for its gap, adds findings to those that the sources raised,
 * lists the checks, and sets the verdict. Call it once, on a finished report.
 */
void diagnose(struct report *report);

/* Only the rules about boards of several GPUs, for a report that describes and does not judge. */
void diagnose_boards(struct report *report);

/*
 * Sets the report's verdict: the worst of its findings and checks. It is `ok` only if the run was
 * whole, some check of speed or of results has passed, and no needed check is left undone.
 */
void verdict_conclude(struct report *report);

#endif
