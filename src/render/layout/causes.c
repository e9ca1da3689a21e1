/* One fault is shown as one finding. The report keeps them all, and --verbose shows them all. */
#include "diagnose/figure.h"
#include "model/report_types.h"
#include "render/layout/parts.h"

#define MOST_SEARCHED_FOR_CAUSES 1000 /* each is compared with each */
#define IDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define LOW_CLOCKS                                                                                 \
    FINDING_CLOCK_LOW, FINDING_THERMAL_THROTTLE, FINDING_POWER_BRAKE, FINDING_POWER_CAPPED

/* Findings that follow from another of the same GPU. */
static const struct {
    const char *id;
    const char *const *causes;
    const char *const *labels; /* if not NULL, its summary must hold one of these */
} consequences[] = {
    {FINDING_HOST_LINK_SLOW, IDS(FINDING_NUMA_REMOTE, FINDING_LINK_ERRORS), NULL},
    {FINDING_RESET_REQUIRED, IDS(FINDING_MEMORY_ERRORS, FINDING_XID), NULL},
    {FINDING_NOT_MEASURED, IDS(FINDING_DEVICE_LOST), NULL},
    {FINDING_XID, IDS(FINDING_DEVICE_LOST), IDS("(Xid 79)")},
    {FINDING_XID, IDS(FINDING_NVLINK_DOWN), IDS("(Xid 74)")},
    {FINDING_XID, IDS(FINDING_MEMORY_ERRORS),
     IDS("(Xid 48)", "(Xid 63)", "(Xid 64)", "(Xid 92)", "(Xid 94)", "(Xid 95)", "(Xid 140)")},
};

/* What sets a card apart from its like in each kind of figure. */
static const struct {
    unsigned families;
    const char *const *causes;
} outlier_causes[] = {
    {OF_MEMORY, IDS(FINDING_MEMORY_SLOW, LOW_CLOCKS)},
    {OF_ARITHMETIC, IDS(FINDING_COMPUTE_SLOW, LOW_CLOCKS)},
    {FAMILY_BIT(FAMILY_STRESS), IDS(FINDING_MEMORY_SLOW, FINDING_COMPUTE_SLOW, LOW_CLOCKS)},
    {OF_HOST_LINK, IDS(FINDING_NUMA_REMOTE, FINDING_HOST_LINK_SLOW, FINDING_PCIE_NARROW)},
};

/* A note is no cause, except that a far NUMA node is a note until it costs something. */
static struct finding *find_cause(const struct report *report, const char *const *ids,
                                  const char *device, const char *host)
{
    for (; *ids; ids++) {
        for (size_t i = 0; i < report->finding_count; i++) {
            struct finding *finding = report->findings[i];
            if (text_equal(finding->id, *ids) && same_words(finding->device, device) &&
                (!host || !finding->host || text_equal(finding->host, host)) &&
                (finding->severity != SEVERITY_INFO || *ids == FINDING_NUMA_REMOTE))
                return finding;
        }
    }
    return NULL;
}

static bool any_is_low(const struct measurements *rows, unsigned families)
{
    for (size_t i = 0; i < rows->count; i++)
        if (figure_in(rows->items[i], families) && rows->items[i]->verdict >= VERDICT_WARN)
            return true;
    return false;
}

/* NULL unless every kind of figure that is low has a cause. */
static struct finding *cause_of_outlier(const struct report *report, const struct finding *outlier)
{
    const struct device *device = report_find_device(report, outlier->device, outlier->host);
    struct finding *cause = NULL;
    for (size_t i = 0; device && i < ARRAY_SIZE(outlier_causes); i++)
        if (any_is_low(&device->measurements, outlier_causes[i].families) &&
            !(cause = find_cause(report, outlier_causes[i].causes, device->id, device->host)))
            return NULL;
    return cause;
}

/* NULL unless every slow pair has a cause at one of its ends. */
static struct finding *cause_of_slow_peers(const struct report *report, const struct finding *slow)
{
    struct finding *cause = NULL;
    for (size_t i = 0; i < report->link_count; i++) {
        const struct link *link = report->links[i];
        if ((slow->host && !same_words(link->host, slow->host)) ||
            !any_is_low(&link->measurements, FAMILY_BIT(FAMILY_PEER)))
            continue;
        const char *const *ids = link_is_nvlink(link)
                                     ? IDS(FINDING_NVLINK_DOWN)
                                     : IDS(FINDING_NVLINK_DOWN, FINDING_PCIE_NARROW);
        if (!(cause = find_cause(report, ids, link->from, link->host)) &&
            !(cause = find_cause(report, ids, link->to, link->host)))
            return NULL;
    }
    return cause;
}

static bool holds_any(const char *text, const char *const *labels)
{
    for (; text && *labels; labels++)
        if (strstr(text, *labels))
            return true;
    return false;
}

static struct finding *cause_of(const struct report *report, const struct finding *finding)
{
    if (text_equal(finding->id, FINDING_OUTLIER) && finding->device)
        return cause_of_outlier(report, finding);
    if (text_equal(finding->id, FINDING_PEER_SLOW))
        return cause_of_slow_peers(report, finding);

    struct finding *cause = NULL;
    for (size_t i = 0; !cause && i < ARRAY_SIZE(consequences); i++)
        if (text_equal(finding->id, consequences[i].id) &&
            (!consequences[i].labels || holds_any(finding->summary, consequences[i].labels)))
            cause = find_cause(report, consequences[i].causes, finding->device, finding->host);
    return cause;
}

/* Every healthy machine gets the note on pageable memory, so it is for those who ask of copies. */
static bool is_unasked(const struct page_builder *builder, const struct finding *finding)
{
    const struct report_type *type = report_type(builder->report);
    if (!text_equal(finding->id, FINDING_PAGEABLE_MEMORY) || builder->every_gap || type->from_logs)
        return false;
    const struct device *device =
        report_find_device(builder->report, finding->device, finding->host);
    for (size_t i = 0; device && i < device->measurements.count; i++)
        if (figure_in(device->measurements.items[i], OF_ARITHMETIC))
            return true;
    return type->headline_only;
}

void keep_causes(struct page_builder *builder, struct report *shown)
{
    if (builder->verbose || builder->is_fleet || shown->finding_count > MOST_SEARCHED_FOR_CAUSES)
        return;
    struct pool *pool = builder->pool;
    struct finding **all = shown->findings;
    size_t count = shown->finding_count;
    shown->findings = NULL;
    shown->finding_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (is_unasked(builder, all[i]))
            continue;
        struct finding *copy = pool_alloc(pool, sizeof(*copy));
        *copy = *all[i];
        POOL_PUSH(pool, shown->findings, shown->finding_count, copy);
    }

    /* Later rules find consequences, so these are folded before what they follow from. */
    for (size_t i = shown->finding_count; i-- > 0;) {
        const struct finding *finding = shown->findings[i];
        struct finding *cause = cause_of(shown, finding);
        if (!cause)
            continue;
        bool graver = finding->severity > cause->severity;
        if (graver)
            cause->severity = finding->severity;
        if (graver || !text_equal(finding->id, FINDING_OUTLIER))
            cause->evidence = join_if(pool, cause->evidence, " ", finding->summary);
        shown->finding_count--;
        for (size_t j = i; j < shown->finding_count; j++)
            shown->findings[j] = shown->findings[j + 1];
    }
}
