/* --work: what one launch of a kernel does, by its author's count. */
#ifndef GG_PROFILE_DECLARED_H
#define GG_PROFILE_DECLARED_H

#include "base/error.h"
#include "profile/tally.h"

struct declared_work {
    const char *pattern;
    double bytes, flops, tensor_flops; /* each may be unknown */
};

/* "saxpy:bytes=1.2e9,flops=2e8". Fails with ERROR_INPUT. */
bool declared_parse(struct pool *pool, const char *text, struct declared_work *declared,
                    struct error *error);

/* Whether some kernel is called just so. If none is, the pattern may stand anywhere in a name. */
bool declared_is_exact(const struct declared_work *declared, const struct tally *tally);
bool declared_matches(const struct declared_work *declared, bool exact,
                      const struct work_tally *work);

#endif
