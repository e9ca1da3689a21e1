/*
 * Runs of nccl-tests on two hosts. Alone, a bad one accuses both. A fleet holds the other pairs
 * too, so it names only the host that is left when those that did well elsewhere are cleared.
 */
#ifndef GG_FLEET_PAIRS_H
#define GG_FLEET_PAIRS_H

#include "fleet/digest.h"

/*
 * Moves such runs from a diagnosed `report` to the digest, with what the rules made of them.
 * Returns whether it had any, and no other figure.
 */
bool pairs_take(struct digest *digest, struct report *report);

/* Gives the hosts their outcomes, and `report` the findings. The digest is settled. */
void pairs_judge(struct digest *digest, struct report *report);

#endif
