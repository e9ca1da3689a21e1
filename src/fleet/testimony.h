/* What a node's report says of the node: its warnings, failures, checks and verdict. */
#ifndef GG_FLEET_TESTIMONY_H
#define GG_FLEET_TESTIMONY_H

#include "fleet/digest.h"

/* `cards` holds the card of each of the report's devices. */
void testimony_keep(const struct intake *intake, struct card *const *cards);

#endif
