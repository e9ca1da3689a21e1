/* What the rules about pairs of GPUs share. */
#ifndef GG_DIAGNOSE_PAIRS_H
#define GG_DIAGNOSE_PAIRS_H

#include "diagnose/machine.h"

/* The pairs that one finding is about. */
struct pair_set {
    const struct pair **items;
    size_t count;
};

/* "between cuda:0 and cuda:1", "between cuda:6 and 6 other GPUs", "between any two GPUs". */
const char *pair_set_phrase(const struct machine *machine, const struct pair_set *set);

/* The one GPU that several pairs all have in common, which their finding is about; or NULL. */
const struct device *pair_set_common_gpu(const struct machine *machine, const struct pair_set *set);

/* Adds what is known to obstruct the pair to the last finding, and its remedy or else `advice`. */
void pair_add_remedy(const struct machine *machine, const struct pair *pair, const char *advice);

bool pair_path_is(const struct pair *pair, const char *word);

#endif
