/* The one way from findings and checks to a verdict, for every command. */
#ifndef GG_DIAGNOSE_VERDICT_H
#define GG_DIAGNOSE_VERDICT_H

#include "model/report.h"

/*
 * Sets the report's verdict: the worst of its findings and checks. It is `ok` only if the run was
 * whole, some check of speed or of results has passed, and no needed check is left undone.
 */
void verdict_conclude(struct report *report);

#endif
