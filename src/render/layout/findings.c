/* The findings, gravest first. */
#include "render/layout/parts.h"

#define MOST_ON_A_SCREEN 25
#define MOST_IN_A_DOCUMENT 250
#define MOST_SEARCHED_FOR_REPEATS 1000 /* each is compared with each */
#define MOST_PLACES_NAMED 40
#define MOST_PLACES_ON_A_LINE 4

static bool has_a_section(const struct report *report, const struct finding *finding)
{
    for (size_t i = 0; finding->device && i < report->device_count; i++)
        if (place_is_device(finding->device, finding->host, report->devices[i]))
            return true;
    return false;
}

/* In a comparison, a device goes by the heading of its column. */
static const char *place_of(struct page_builder *builder, const struct finding *finding)
{
    const struct report *report = builder->report;
    const struct device *device = report->comparison_count && finding->device
                                      ? report_find_device(report, finding->device, finding->host)
                                      : NULL;
    const char *column = device ? facts_text(&device->facts, FACT_COLUMN) : NULL;
    return column ? column : device_place(builder, finding->device, finding->host);
}

static const char *shown_evidence(const struct page_builder *builder, const struct finding *finding)
{
    bool shown =
        finding->severity != SEVERITY_INFO || builder->verbose || builder->why || builder->is_fleet;
    return shown ? finding->evidence : NULL;
}

/* What several devices share is shown once, and not under any one of them. */
static bool can_be_merged(const struct page_builder *builder, const struct finding *finding)
{
    if (builder->is_fleet)
        return finding->host != NULL;
    return finding->device && (finding->severity == SEVERITY_INFO || !builder->verbose);
}

static bool same_but_for_figures(const char *a, const char *b)
{
    static const char digits[] = "0123456789", in_a_figure[] = "0123456789abcdef:.,";
    while (a && b && *a && *b) {
        if (strchr(digits, *a) && strchr(digits, *b)) {
            a += strspn(a, in_a_figure);
            b += strspn(b, in_a_figure);
        } else if (*a++ != *b++) {
            return false;
        }
    }
    return same_words(a, b);
}

static bool reads_the_same(const struct page_builder *builder, const struct finding *a,
                           const struct finding *b)
{
    return same_words(a->summary, b->summary) && same_words(a->advice, b->advice) &&
           same_words(shown_evidence(builder, a), shown_evidence(builder, b));
}

/* Two cards with one fault seldom give the very same figures, and never one address. */
static bool is_same_fault(const struct page_builder *builder, const struct finding *a,
                          const struct finding *b)
{
    if (a->severity != b->severity || !same_words(a->id, b->id))
        return false;
    if (builder->is_fleet || a->severity == SEVERITY_INFO)
        return reads_the_same(builder, a, b);
    return same_but_for_figures(a->summary, b->summary) &&
           same_but_for_figures(a->advice, b->advice);
}

/* The findings that read the same as a given one, which is among them. */
struct repeats {
    const struct finding *first;
    size_t count;
    const char *places;
    bool figures_differ;
};

static struct repeats repeats_of(struct page_builder *builder, const struct finding *finding)
{
    const struct report *report = builder->report;
    if (!can_be_merged(builder, finding) || report->finding_count > MOST_SEARCHED_FOR_REPEATS)
        return (struct repeats){finding, 1, NULL, false};

    struct repeats repeats = {0};
    for (size_t i = 0; i < report->finding_count; i++) {
        const struct finding *other = report->findings[i];
        if (!can_be_merged(builder, other) || !is_same_fault(builder, finding, other))
            continue;
        repeats.figures_differ |= !reads_the_same(builder, finding, other);
        repeats.first = repeats.first ? repeats.first : other;
        if (repeats.count++ < MOST_PLACES_NAMED || builder->verbose)
            repeats.places =
                pool_join(builder->pool, repeats.places, ", ", place_of(builder, other));
    }
    if (repeats.count == report->device_count && repeats.count > MOST_PLACES_ON_A_LINE &&
        !builder->many_hosts && !builder->verbose && !report->comparison_count)
        repeats.places = pool_printf(builder->pool, "all %zu GPUs", repeats.count);
    else if (repeats.count > MOST_PLACES_NAMED && !builder->verbose)
        repeats.places = pool_printf(builder->pool, "%s and %zu more", repeats.places,
                                     repeats.count - MOST_PLACES_NAMED);
    return repeats;
}

static void add_finding(struct page_builder *builder, const struct finding *finding,
                        const char *place, bool figures_differ)
{
    bool note = finding->severity == SEVERITY_INFO;
    enum verdict verdict = verdict_of(finding->severity);
    struct page *page = builder->page;

    const char *text = finding->summary;
    if (figures_differ)
        text =
            pool_printf(builder->pool, "%s (These figures are %s's; --verbose gives each GPU's.)",
                        text ? text : "", place_of(builder, finding));
    struct block *block = page_add(page, BLOCK_FINDING, text);
    block->tone = note ? TONE_INFO : verdict_tone(verdict);
    block->badge = note ? "note" : verdict_word(verdict);
    block->aside = page_text(page, pool_join(builder->pool, place, " · ", finding->id));
    if (builder->quiet)
        return;
    page_add_line(page, block, shown_evidence(builder, finding));
    page_add_line(page, block, finding->advice);
}

const struct finding *gravest_finding(const struct report *report)
{
    const struct finding *gravest = NULL;
    for (size_t i = 0; i < report->finding_count; i++)
        if (report->findings[i]->severity > (gravest ? gravest->severity : SEVERITY_INFO))
            gravest = report->findings[i];
    return gravest;
}

void add_findings(struct page_builder *builder, enum finding_scope scope,
                  const struct device *device)
{
    const struct report *report = builder->report;
    bool under_its_title = scope == FINDINGS_OF_DEVICE && device->measurements.count;
    bool placed = !under_its_title && (report->device_count != 1 || builder->many_hosts);
    size_t most = builder->medium == MEDIUM_DOCUMENT ? MOST_IN_A_DOCUMENT : MOST_ON_A_SCREEN,
           count = 0;
    int least = builder->quiet || scope == FINDINGS_FAULTS ? SEVERITY_WARN : SEVERITY_INFO;
    int gravest = builder->faults_said ? SEVERITY_INFO : SEVERITY_FAIL;
    builder->faults_said |= scope == FINDINGS_FAULTS;

    for (int severity = gravest; severity >= least; severity--) {
        for (size_t i = 0; i < report->finding_count; i++) {
            const struct finding *finding = report->findings[i];
            if ((int)finding->severity != severity ||
                (scope == FINDINGS_OF_DEVICE &&
                 !place_is_device(finding->device, finding->host, device)))
                continue;
            struct repeats repeats = repeats_of(builder, finding);
            bool shared = repeats.count > 1;
            if (repeats.first != finding || (scope == FINDINGS_OF_DEVICE && shared) ||
                (scope == FINDINGS_UNDER_NO_DEVICE && !shared && has_a_section(report, finding)))
                continue;
            const char *place = placed ? place_of(builder, finding) : NULL;
            if (count++ < most || builder->verbose)
                add_finding(builder, finding, shared ? repeats.places : place,
                            repeats.figures_differ);
        }
    }
    if (count > most && !builder->verbose)
        page_add_paragraph(builder->page, TONE_PLAIN,
                           "And %s more, none graver than these: --verbose lists all.",
                           grouped((double)(count - most), 0).text);
}
