/* The findings, gravest first. */
#include "render/layout/parts.h"

#define MOST_ON_A_SCREEN 25
#define MOST_IN_A_DOCUMENT 250
#define MOST_SEARCHED_FOR_REPEATS 1000 /* each is compared with each */
#define MOST_PLACES_NAMED 40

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

/*
 * A note that reads the same for several devices is shown once, and not under any one of them.
 * So is any finding of a fleet.
 */
static bool can_be_merged(const struct page_builder *builder, const struct finding *finding)
{
    if (builder->is_fleet)
        return finding->host != NULL;
    return finding->severity == SEVERITY_INFO && finding->device;
}

/* The findings that read the same as a given one, which is among them. */
struct repeats {
    const struct finding *first;
    size_t count;
    const char *places;
};

static struct repeats repeats_of(struct page_builder *builder, const struct finding *finding)
{
    const struct report *report = builder->report;
    if (!can_be_merged(builder, finding) || report->finding_count > MOST_SEARCHED_FOR_REPEATS)
        return (struct repeats){finding, 1, NULL};

    struct repeats repeats = {0};
    for (size_t i = 0; i < report->finding_count; i++) {
        const struct finding *other = report->findings[i];
        if (other->severity != finding->severity || !can_be_merged(builder, other) ||
            !same_words(other->id, finding->id) || !same_words(other->summary, finding->summary) ||
            !same_words(shown_evidence(builder, other), shown_evidence(builder, finding)) ||
            !same_words(other->advice, finding->advice))
            continue;
        repeats.first = repeats.first ? repeats.first : other;
        if (repeats.count++ < MOST_PLACES_NAMED || builder->verbose)
            repeats.places =
                pool_join(builder->pool, repeats.places, ", ", place_of(builder, other));
    }
    if (repeats.count > MOST_PLACES_NAMED && !builder->verbose)
        repeats.places = pool_printf(builder->pool, "%s and %zu more", repeats.places,
                                     repeats.count - MOST_PLACES_NAMED);
    return repeats;
}

static void add_finding(struct page_builder *builder, const struct finding *finding,
                        const char *place)
{
    bool note = finding->severity == SEVERITY_INFO;
    enum verdict verdict = verdict_of(finding->severity);
    struct page *page = builder->page;

    struct block *block = page_add(page, BLOCK_FINDING, finding->summary);
    block->tone = note ? TONE_INFO : verdict_tone(verdict);
    block->badge = note ? "note" : verdict_word(verdict);
    block->aside = page_text(page, pool_join(builder->pool, place, " · ", finding->id));
    if (builder->quiet)
        return;
    page_add_line(page, block, shown_evidence(builder, finding));
    page_add_line(page, block, finding->advice);
}

void add_findings(struct page_builder *builder, enum finding_scope scope,
                  const struct device *device)
{
    const struct report *report = builder->report;
    bool under_its_title = scope == FINDINGS_OF_DEVICE && device->measurements.count;
    bool placed = !under_its_title && (report->device_count != 1 || builder->many_hosts);
    size_t most = builder->medium == MEDIUM_DOCUMENT ? MOST_IN_A_DOCUMENT : MOST_ON_A_SCREEN,
           count = 0;
    int least = builder->quiet ? SEVERITY_WARN : SEVERITY_INFO;

    for (int severity = SEVERITY_FAIL; severity >= least; severity--) {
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
                add_finding(builder, finding, shared ? repeats.places : place);
        }
    }
    if (count > most && !builder->verbose)
        page_add_paragraph(builder->page, TONE_PLAIN,
                           "And %s more, none graver than these: --verbose lists all.",
                           grouped((double)(count - most), 0).text);
}
