/* The fleet's list of checks, which stays short however many hosts are healthy. */
#ifndef GG_FLEET_CHECKS_H
#define GG_FLEET_CHECKS_H

#include "fleet/digest.h"

/* One for each row of check_kinds. The copy of NULL has seen no check. */
struct check_outcome *outcomes_copy(struct pool *pool, const struct check_outcome *outcomes);
bool outcomes_equal(const struct check_outcome *a, const struct check_outcome *b);

/* Takes in `check`, whose reason must outlive `outcomes`. The order of calls does not matter. */
void outcomes_add(struct check_outcome *outcomes, const struct check *check,
                  const struct origin *origin);

/*
 * Lists the checks of a settled digest, and those that the report's findings warn or fail. One
 * entry with no host stands for all that passed a check, or for a check that was made nowhere.
 * The fleet's own checks are `reports`, and `gpu-count` and `like-cards` if it could make them.
 */
void fleet_list_checks(const struct digest *digest, bool counted_gpus, bool compared_cards,
                       struct report *report);

#endif
