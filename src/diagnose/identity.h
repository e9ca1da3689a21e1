/* Rules about what a device is, rather than how fast. Each looks at every device of the report. */
#ifndef GG_DIAGNOSE_IDENTITY_H
#define GG_DIAGNOSE_IDENTITY_H

#include "model/report.h"

/*
 * Raises `no-driver` for a GPU that only the PCI bus shows. Where a source has raised it already,
 * adds the driver branch that the card needs to its advice instead.
 */
void identity_no_driver(struct report *report);

void identity_driver_legacy(struct report *report);
void identity_no_display(struct report *report);
void identity_spec_mismatch(struct report *report);
void identity_memory_size(struct report *report);
void identity_unknown_architecture(struct report *report);
void identity_dual_gpu_board(struct report *report);

#endif
