#include "diagnose/verdict.h"

#include "model/checks.h"

/* Sensors and names alone do not show that a card works. */
static bool shows_work(const struct check *check)
{
    const struct check_kind *kind = check_kind(check->id);
    return kind && (kind->figures || kind->evidence == BY_LIKE_CARDS);
}

void verdict_conclude(struct report *report)
{
    bool worked = false, undone = report->partial || report->incomplete;
    enum verdict worst = VERDICT_OK;
    for (size_t i = 0; i < report->check_count; i++) {
        const struct check *check = report->checks[i];
        worked |= check->status == CHECK_PASSED && shows_work(check);
        undone |= check->status == CHECK_NOT_CHECKED && check->needed;
        if (check->status == CHECK_FAILED)
            worst = VERDICT_FAIL;
        else if (check->status == CHECK_WARNED && worst < VERDICT_WARN)
            worst = VERDICT_WARN;
    }
    for (size_t i = 0; i < report->finding_count; i++)
        if (verdict_of(report->findings[i]->severity) > worst)
            worst = verdict_of(report->findings[i]->severity);
    report->verdict = worst == VERDICT_OK && (undone || !worked) ? VERDICT_UNKNOWN : worst;
}
