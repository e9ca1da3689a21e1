/* The findings, gravest first. */
#include "render/layout/parts.h"

#define MOST_ON_A_SCREEN 25
#define MOST_IN_A_DOCUMENT 250
#define MOST_SEARCHED_FOR_TWINS 1000 /* each is compared with each */
#define MOST_PLACES_NAMED 40

static const enum tone severity_tones[] = {
    [SEVERITY_INFO] = TONE_INFO, [SEVERITY_WARN] = TONE_WARN, [SEVERITY_FAIL] = TONE_FAIL};

static bool finding_concerns(const struct finding *finding, const struct device *device)
{
    return place_is_device(finding->device, finding->host, device);
}

static bool has_a_section(const struct report *report, const struct finding *finding)
{
    for (size_t i = 0; finding->device && i < report->device_count; i++)
        if (finding_concerns(finding, report->devices[i]))
            return true;
    return false;
}

/* In a comparison, a device goes by the heading of its column. */
static const char *place_of(struct layout *layout, const struct finding *finding)
{
    const struct report *report = layout->report;
    const struct device *device = report->comparison_count && finding->device
                                      ? report_find_device(report, finding->device, finding->host)
                                      : NULL;
    const char *column = device ? facts_text(&device->facts, FACT_COLUMN) : NULL;
    return column ? column : device_place(layout, finding->device, finding->host);
}

static const char *shown_evidence(const struct layout *layout, const struct finding *finding)
{
    bool shown = finding->severity != SEVERITY_INFO || layout->verbose || layout->why ||
                 layout->sums_up_hosts;
    return shown ? finding->evidence : NULL;
}

static bool same_words(const char *a, const char *b)
{
    return a == b || text_equal(a, b);
}

/*
 * A note that reads the same for several devices is shown once, and not under any one of them.
 * So is any finding of a fleet.
 */
static bool can_have_twins(const struct layout *layout, const struct finding *finding)
{
    if (layout->sums_up_hosts)
        return finding->host != NULL;
    return finding->severity == SEVERITY_INFO && finding->device;
}

struct twins {
    const struct finding *first;
    size_t count;
    const char *places;
};

static struct twins twins_of(struct layout *layout, const struct finding *finding)
{
    const struct report *report = layout->report;
    if (!can_have_twins(layout, finding) || report->finding_count > MOST_SEARCHED_FOR_TWINS)
        return (struct twins){finding, 1, NULL};

    struct twins twins = {0};
    for (size_t i = 0; i < report->finding_count; i++) {
        const struct finding *other = report->findings[i];
        if (other->severity != finding->severity || !can_have_twins(layout, other) ||
            !same_words(other->id, finding->id) || !same_words(other->summary, finding->summary) ||
            !same_words(shown_evidence(layout, other), shown_evidence(layout, finding)) ||
            !same_words(other->advice, finding->advice))
            continue;
        twins.first = twins.first ? twins.first : other;
        if (twins.count++ < MOST_PLACES_NAMED || layout->verbose)
            twins.places = pool_join(layout->pool, twins.places, ", ", place_of(layout, other));
    }
    if (twins.count > MOST_PLACES_NAMED && !layout->verbose)
        twins.places = pool_printf(layout->pool, "%s and %zu more", twins.places,
                                   twins.count - MOST_PLACES_NAMED);
    return twins;
}

static void add_finding(struct layout *layout, const struct finding *finding, const char *place)
{
    static const char *const badges[] = {
        [SEVERITY_INFO] = "note", [SEVERITY_WARN] = "WARN", [SEVERITY_FAIL] = "FAIL"};
    struct page *page = layout->page;

    struct block *block =
        page_add(page, BLOCK_FINDING, severity_tones[finding->severity], finding->summary);
    block->badge = badges[finding->severity];
    block->aside = page_text(page, pool_join(layout->pool, place, " · ", finding->id));
    if (layout->quiet)
        return;
    page_add_line(page, block, shown_evidence(layout, finding));
    page_add_line(page, block, finding->advice);
}

enum selection { OF_THE_DEVICE, OF_NO_SECTION, ALL };

static void add_findings(struct layout *layout, enum selection selection,
                         const struct device *device)
{
    const struct report *report = layout->report;
    bool under_its_title = selection == OF_THE_DEVICE && device->measurements.count;
    bool placed = !under_its_title && (report->device_count != 1 || layout->many_hosts);
    size_t most = layout->medium == MEDIUM_DOCUMENT ? MOST_IN_A_DOCUMENT : MOST_ON_A_SCREEN,
           count = 0;
    int least = layout->quiet ? SEVERITY_WARN : SEVERITY_INFO;

    for (int severity = SEVERITY_FAIL; severity >= least; severity--) {
        for (size_t i = 0; i < report->finding_count; i++) {
            const struct finding *finding = report->findings[i];
            if ((int)finding->severity != severity ||
                (selection == OF_THE_DEVICE && !finding_concerns(finding, device)))
                continue;
            struct twins twins = twins_of(layout, finding);
            bool shared = twins.count > 1;
            if (twins.first != finding || (selection == OF_THE_DEVICE && shared) ||
                (selection == OF_NO_SECTION && !shared && has_a_section(report, finding)))
                continue;
            if (count++ < most || layout->verbose)
                add_finding(layout, finding,
                            shared   ? twins.places
                            : placed ? place_of(layout, finding)
                                     : NULL);
        }
    }
    if (count > most && !layout->verbose)
        page_add(layout->page, BLOCK_PARAGRAPH, TONE_PLAIN,
                 pool_printf(layout->pool,
                             "And %s more, none graver than these: --verbose lists all.",
                             grouped((double)(count - most), 0).text));
}

void add_device_findings(struct layout *layout, const struct device *device)
{
    add_findings(layout, OF_THE_DEVICE, device);
}

void add_machine_findings(struct layout *layout)
{
    add_findings(layout, OF_NO_SECTION, NULL);
}

void add_all_findings(struct layout *layout)
{
    add_findings(layout, ALL, NULL);
}
