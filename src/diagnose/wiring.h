/* The rules about several GPUs. They run after those about one, whose findings they respect. */
#ifndef GG_DIAGNOSE_WIRING_H
#define GG_DIAGNOSE_WIRING_H

#include "model/report.h"

void peer_wrong_results(struct report *report);
void peer_unavailable(struct report *report);

/* Also sets the peak, floor and verdict of the links' rates. */
void peer_slow(struct report *report);

void wiring_nvlinks_down(struct report *report);

/* `pcie-narrow` for a switch. */
void wiring_narrow_switch(struct report *report);

/* Each GPU's generation, against its own best and against its like in the machine. */
void wiring_old_generation(struct report *report);

void wiring_shared_uplink(struct report *report);

/* Against the report's FACT_EXPECTED_GPUS, on each host. */
void wiring_gpu_missing(struct report *report);

/* Among the like cards of one host. */
void outlier_in_machine(struct report *report);

#endif
