/* What sets a host apart from the others, besides its speed. Each takes a settled digest. */
#ifndef GG_FLEET_DIFFERENCES_H
#define GG_FLEET_DIFFERENCES_H

#include "fleet/digest.h"
#include "fleet/hostlist.h"

/* Drivers, links and power limits that differ from those of most like cards. */
void differences_in_traits(const struct digest *digest, struct report *report);

/*
 * Fewer GPUs than `expected_gpus` or, where that is unknown, than most hosts with such cards.
 * Returns whether there was any number to compare a host with.
 */
bool differences_in_gpu_count(const struct digest *digest, double expected_gpus,
                              struct report *report);

/* Expected hosts that sent nothing, and stale reports. Names match with or without a domain. */
void differences_in_hosts(const struct digest *digest, const struct hostlist *expected,
                          struct report *report);

#endif
