/* How the checks of one card or host came out, over all the files that speak of it. */
#ifndef GG_FLEET_OUTCOMES_H
#define GG_FLEET_OUTCOMES_H

#include "fleet/origin.h"
#include "model/checks.h"
#include "model/report.h"

struct outcome {
    enum check_status worst;
    const struct origin *passed, *lacked; /* the newest that passed it, and that needed it */
    const char *reason;                   /* NULL unless some file left it undone */
};

/* One for each of check_kinds, in its order. */
struct outcome *outcomes_new(struct pool *pool);

/* Takes in `check`, whose reason must outlive `outcomes`. The order of calls does not matter. */
void outcomes_add(struct outcome *outcomes, const struct check *check, const struct origin *origin);

/*
 * What the files come to for check_kinds[kind], without a host or a device. Returns false if none
 * lists it. A fault stays. A pass makes up for a needed check only if it is newer, or if the file
 * that lacked it set out to measure nothing.
 */
bool outcomes_result(const struct outcome *outcomes, size_t kind, struct check *check);

#endif
