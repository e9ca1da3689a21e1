#include "fleet/outcomes.h"

struct outcome *outcomes_new(struct pool *pool)
{
    return pool_alloc(pool, check_kind_count * sizeof(struct outcome));
}

void outcomes_add(struct outcome *outcomes, const struct check *check, const struct origin *origin)
{
    /* A check of a later release has no row here, but what it holds against the node counts. */
    const struct check_kind *kind = check_kind(check->id);
    if (!kind && check->status < CHECK_WARNED && !check->needed)
        return;
    struct outcome *outcome = &outcomes[(kind ? kind : check_kind("reports")) - check_kinds];

    if (check->status > outcome->worst)
        outcome->worst = check->status;
    if (check->status == CHECK_PASSED && origin_is_newer(origin, outcome->passed))
        outcome->passed = origin;
    if (check->status != CHECK_NOT_CHECKED)
        return;

    const char *reason = check->reason ? check->reason : "its report does not say why";
    if (check->needed && origin_outranks(origin, outcome->lacked)) {
        outcome->lacked = origin;
        outcome->reason = reason;
    } else if (!outcome->lacked && (!outcome->reason || strcmp(reason, outcome->reason) < 0)) {
        outcome->reason = reason;
    }
}

bool outcomes_result(const struct outcome *outcomes, size_t kind, struct check *check)
{
    const struct outcome *outcome = &outcomes[kind];
    const struct origin *lacked = outcome->lacked, *passed = outcome->passed;
    bool made_up = lacked && passed && (!lacked->measured || origin_is_newer(passed, lacked));

    *check = (struct check){.id = check_kinds[kind].id, .status = outcome->worst};
    check->needed = lacked && !made_up && outcome->worst < CHECK_WARNED;
    if (check->needed)
        check->status = CHECK_NOT_CHECKED;
    if (check->status == CHECK_NOT_CHECKED)
        check->reason = outcome->reason;
    return check->status != CHECK_NOT_CHECKED || check->reason;
}
