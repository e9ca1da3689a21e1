/* One line for each node of a fleet that needs something done. */
#include <stdlib.h>

#include "render/layout/parts.h"

#define MOST_ON_A_SCREEN 40
#define MOST_IN_A_DOCUMENT 1000

/* By a finding's id, or else by its check's. The findings themselves say the rest. */
static const char *const actions[][2] = {
    {FINDING_WRONG_RESULTS, "drain; stress, then return"},
    {FINDING_MEMORY_ERRORS, "drain; return if it recurs"},
    {FINDING_MEMORY_WORN, "plan to replace the card"},
    {FINDING_RESET_REQUIRED, "drain and reset"},
    {FINDING_DEVICE_LOST, "reboot; return if it recurs"},
    {FINDING_HOST_SILENT, "see whether it is up"},
    {FINDING_OUTLIER, "run again; stress the card"},
    {CHECK_DRIVER, "mend the driver"},
    {CHECK_KERNEL_LOG, "read its kernel log"},
    {CHECK_GPU_COUNT, "reboot; reseat the card"},
    {CHECK_EXCLUSIVE_USE, "run again when it is idle"},
    {CHECK_IDENTITY, "show the supplier"},
    {CHECK_POWER, "check its power"},
    {CHECK_COOLING, "check its cooling"},
    {CHECK_CLOCK, "check its clock settings"},
    {CHECK_PCIE_LINK, "reseat; check the riser"},
    {CHECK_LINK_ERRORS, "reseat; check the riser"},
    {CHECK_HOST_COPIES, "check the slot and NUMA"},
    {CHECK_BARS, "check the BIOS settings"},
    {CHECK_NVLINK, "reset; check the NVLinks"},
    {CHECK_FABRIC, "restart the fabric manager"},
    {CHECK_PEER_COPIES, "run `topo --measure`"},
    {CHECK_COLLECTIVES, "check its links and cables"},
    {CHECK_NETWORK, "check its ports and cables"},
    {CHECK_COMPLETE, "run again there"},
    {CHECK_REPORTS, "run again there"},
};

static const char *action_for(const char *id)
{
    const struct check_kind *check = check_kind_of_finding(id);
    for (size_t i = 0; i < ARRAY_SIZE(actions); i++)
        if (text_equal(actions[i][0], id) || (check && text_equal(actions[i][0], check->id)))
            return actions[i][1];
    return "drain; run `stress`";
}

/* A finding, or a check that is bad or lacking. The gravest of a host makes its line. */
struct trouble {
    const char *host, *device, *cause, *action;
    enum verdict verdict;
    bool is_check;
    size_t place, others; /* in the report; and the host's further findings */
};

static int by_gravity(const struct trouble *a, const struct trouble *b)
{
    return (int)b->verdict - (int)a->verdict;
}

static int by_host(const void *left, const void *right)
{
    const struct trouble *a = left, *b = right;
    int order = strverscmp(a->host, b->host);
    order = order ? order : by_gravity(a, b);
    order = order ? order : a->is_check - b->is_check;
    order = order ? order : !a->device - !b->device;
    return order ? order : (a->place > b->place) - (a->place < b->place);
}

static int by_gravity_and_host(const void *left, const void *right)
{
    int order = by_gravity(left, right);
    return order ? order : by_host(left, right);
}

static struct trouble *list_troubles(struct page_builder *builder, size_t *count)
{
    const struct report *report = builder->report;
    struct trouble *list = NULL;
    for (size_t i = 0; i < report->finding_count; i++) {
        const struct finding *finding = report->findings[i];
        if (finding->host && finding->severity != SEVERITY_INFO)
            POOL_PUSH(builder->pool, list, *count,
                      (struct trouble){finding->host, finding->device, finding->id,
                                       action_for(finding->id), verdict_of(finding->severity),
                                       .place = i});
    }
    for (size_t i = 0; i < report->check_count; i++) {
        const struct check *check = report->checks[i];
        enum verdict verdict = check->status == CHECK_FAILED   ? VERDICT_FAIL
                               : check->status == CHECK_WARNED ? VERDICT_WARN
                                                               : VERDICT_UNKNOWN;
        if (check->host && (verdict || check->needed))
            POOL_PUSH(builder->pool, list, *count,
                      (struct trouble){check->host, check->device,
                                       verdict ? check->id : "not checked", "run again there",
                                       verdict, true, i, 0});
    }
    return list;
}

static size_t keep_gravest_of_each(struct trouble *list, size_t count)
{
    size_t kept = 0;
    qsort(list, count, sizeof(*list), by_host);
    for (size_t i = 0; i < count; i++) {
        if (kept && text_equal(list[kept - 1].host, list[i].host))
            list[kept - 1].others += !list[i].is_check;
        else
            list[kept++] = list[i];
    }
    qsort(list, kept, sizeof(*list), by_gravity_and_host);
    return kept;
}

static void add_rest(struct page_builder *builder, const struct trouble *list, size_t count)
{
    struct facts causes = {.pool = builder->pool};
    const char *phrase = NULL;
    for (size_t i = 0; i < count; i++) {
        const char *cause = list[i].cause ? list[i].cause : "unnamed";
        facts_set_number(&causes, cause, known_or(facts_number(&causes, cause), 0) + 1, NULL);
    }
    for (size_t i = 0; i < causes.count; i++)
        phrase =
            pool_join(builder->pool, phrase, ", ",
                      pool_printf(builder->pool, "%s %s", grouped(causes.items[i].number, 0).text,
                                  causes.items[i].id));
    page_add_paragraph(builder->page, TONE_PLAIN, "And %s more (%s): --verbose lists all.",
                       grouped((double)count, 0).text, phrase);
}

void add_bad_nodes(struct page_builder *builder)
{
    size_t count = 0;
    struct trouble *list = list_troubles(builder, &count);
    if (!list)
        return;
    count = keep_gravest_of_each(list, count);
    size_t most = builder->medium == MEDIUM_TERMINAL ? MOST_ON_A_SCREEN : MOST_IN_A_DOCUMENT;
    size_t shown = builder->verbose ? count : min_size(count, most);

    /* Only cards with a finding have a serial number here, so searching them is quick. */
    struct report with_serials = {0};
    for (size_t i = 0; i < builder->report->device_count; i++)
        if (facts_text(&builder->report->devices[i]->facts, FACT_SERIAL))
            POOL_PUSH(builder->pool, with_serials.devices, with_serials.device_count,
                      builder->report->devices[i]);

    const char *titles[] = {"node", NULL, "cause", "action",
                            with_serials.device_count ? "serial" : NULL};
    struct table *table = page_add_table(builder->page, TABLE_FIGURES, "lllll", titles);
    for (const struct trouble *line = list; line < list + shown; line++) {
        const struct device *card =
            line->device ? report_find_device(&with_serials, line->device, line->host) : NULL;
        const char *cause = join_if(builder->pool, line->device, " ", line->cause);
        if (line->others)
            cause = pool_printf(builder->pool, "%s +%zu", cause, line->others);
        struct row *row = table_add_row(table, line->host);
        row_add_text(row, verdict_tone(line->verdict), verdict_word(line->verdict));
        row_add_text(row, TONE_PLAIN, cause);
        row_add_text(row, TONE_PLAIN, line->action);
        row_add_text(row, TONE_MUTED, card ? facts_text(&card->facts, FACT_SERIAL) : NULL);
    }
    table_drop_empty_columns(table);
    if (shown < count)
        add_rest(builder, list + shown, count - shown);
}
