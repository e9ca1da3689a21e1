#include "fleet/digest.h"

#include <stdlib.h>
#include <time.h>

#include "base/stats.h"
#include "base/units.h"
#include "catalogue/pcie.h"
#include "fleet/pairs.h"
#include "model/kinds.h"
#include "os/clock.h"

#define STALE_AFTER_S (STALE_AFTER_DAYS * 86400.0)

size_t digest_number_of(json_t *numbers, const char *name, size_t next)
{
    const json_t *number = json_object_get(numbers, name);
    if (number)
        return (size_t)json_integer_value(number);
    if (json_object_set_new_nocheck(numbers, name, json_integer((json_int_t)next)) != 0)
        abort(); /* as a pool does */
    return next;
}

const char *digest_text(struct digest *digest, const char *text)
{
    if (!text)
        return NULL;
    digest_number_of(digest->texts, text, 0);
    return json_object_iter_key(json_object_iter_at(digest->texts, text));
}

struct host *digest_host(const struct intake *intake, const char *name)
{
    struct digest *digest = intake->digest;
    name = name ? name : intake->host;
    size_t number = digest_number_of(digest->host_numbers, name, digest->host_count);
    if (number == digest->host_count) {
        struct host *host = pool_alloc(digest->pool, sizeof(*host));
        host->name = pool_strdup(digest->pool, name);
        host->outcomes = outcomes_copy(digest->pool, NULL);
        POOL_PUSH(digest->pool, digest->hosts, digest->host_count, host);
    }

    struct host *host = digest->hosts[number];
    const struct origin *origin = intake->origin;
    if (known(origin->created_s) && origin_outranks(origin, host->newest))
        host->newest = origin;
    return host;
}

static struct card_group *group_named(struct digest *digest, const char *name)
{
    size_t number = digest_number_of(digest->group_numbers, name, digest->group_count);
    if (number == digest->group_count) {
        struct card_group *group = pool_alloc(digest->pool, sizeof(*group));
        group->name = pool_strdup(digest->pool, name);
        POOL_PUSH(digest->pool, digest->groups, digest->group_count, group);
    }
    return digest->groups[number];
}

static struct group_series *series_named(struct pool *pool, struct card_group *group,
                                         const char *id)
{
    for (size_t i = 0; i < group->series_count; i++)
        if (text_equal(group->series[i]->id, id))
            return group->series[i];

    struct group_series *series = pool_alloc(pool, sizeof(*series));
    series->id = pool_strdup(pool, id);
    POOL_PUSH(pool, group->series, group->series_count, series);
    return series;
}

static bool is_later(const struct origin *origin, const struct origin *than)
{
    return origin_is_newer(origin, than) ||
           (!origin_is_newer(than, origin) && origin->file > than->file);
}

const char *const wear_facts[WEAR_COUNTS] = {
    FACT_ECC_CORRECTED,  FACT_REMAPPED_ROWS,    FACT_RETIRED_PAGES,    FACT_PCIE_REPLAYS,
    FACT_PCIE_CORRECTED, FACT_NVLINK_CORRECTED, FACT_NVLINK_RECOVERIES};

/* Each task of a node may call a different GPU "cuda:0", so the id is the last resort. */
static bool is_same_card(const struct fleet_card *card, const struct device *device)
{
    const char *uuid = facts_text(&device->facts, FACT_UUID);
    const char *address = facts_text(&device->facts, FACT_PCI_ADDRESS);
    if (uuid && card->uuid)
        return text_equal(uuid, card->uuid);
    if (address && card->pci_address)
        return text_equal(address, card->pci_address);
    return text_equal(device->id, card->id);
}

static struct fleet_card *card_of(const struct intake *intake, const struct device *device)
{
    struct host *host = digest_host(intake, device->host);
    for (size_t i = 0; i < host->card_count; i++)
        if (host->cards[i]->last_seen != intake->origin && is_same_card(host->cards[i], device))
            return host->cards[i];

    struct fleet_card *card = pool_alloc(intake->digest->pool, sizeof(*card));
    card->host = host;
    for (size_t i = 0; i < WEAR_COUNTS; i++)
        card->wear[i] = UNKNOWN;
    POOL_PUSH(intake->digest->pool, host->cards, host->card_count, card);
    return card;
}

static void keep_text(struct pool *pool, const char **kept, const char *text, bool later)
{
    if (text && (later || !*kept) && !text_equal(*kept, text))
        *kept = pool_strdup(pool, text);
}

static void describe_card(const struct intake *intake, struct fleet_card *card,
                          const struct device *device, struct card_group *group)
{
    struct digest *digest = intake->digest;
    const struct facts *facts = &device->facts;
    bool later = is_later(intake->origin, card->origin);
    struct pcie_link link = pcie_link_of(device);
    const char *link_text =
        pool_printf(intake->scratch, "PCIe %.0f x%.0f", link.generation, link.width);
    double limit_w = facts_number(facts, FACT_POWER_LIMIT);
    const struct quantity_text limit = quantity(limit_w, UNIT_WATTS);
    const struct {
        const char **kept, *text;
    } common[] = {
        {&card->id, device->id ? device->id : "unknown"},
        {&card->name, device->name},
        {&card->pci_address, facts_text(facts, FACT_PCI_ADDRESS)},
        {&card->traits[TRAIT_DRIVER], facts_text(facts, FACT_DRIVER_VERSION)},
        {&card->traits[TRAIT_VBIOS], facts_text(facts, FACT_VBIOS)},
        {&card->traits[TRAIT_NETWORK], facts_text(&intake->report->facts, FACT_NETWORK)},
        {&card->traits[TRAIT_LINK], pcie_link_was_seen(link) ? link_text : NULL},
        {&card->traits[TRAIT_POWER_LIMIT], known(limit_w) ? limit.text : NULL},
    };
    for (size_t i = 0; i < ARRAY_SIZE(common); i++)
        if (common[i].text && (later || !*common[i].kept))
            *common[i].kept = digest_text(digest, common[i].text);
    keep_text(digest->pool, &card->uuid, facts_text(facts, FACT_UUID), later);
    keep_text(digest->pool, &card->serial, facts_text(facts, FACT_SERIAL), later);
    for (size_t i = 0; i < WEAR_COUNTS; i++)
        if (later || !known(card->wear[i]))
            card->wear[i] = known_or(facts_number(facts, wear_facts[i]), card->wear[i]);

    card->vendor = vendor_of(device);
    if (group && (later || !card->group))
        card->group = group;
    if (later) {
        card->is_usable_gpu = !device_is_cpu(device) && !device_is_bus_only(device);
        card->origin = intake->origin;
    }
    card->last_seen = intake->origin;
}

/* They are gathered in scratch memory, so that the card's own array has no room to spare. */
static void keep_figures(const struct intake *intake, struct fleet_card *card,
                         const struct device *device, struct card_group *group)
{
    struct pool *pool = intake->digest->pool;
    struct card_figure *figures = NULL;
    size_t count = 0;
    for (size_t i = 0; i < card->figure_count; i++)
        POOL_PUSH(intake->scratch, figures, count, card->figures[i]);

    bool small_buffers = report_find_finding(intake->report, FINDING_SMALL_BUFFER, device);
    for (size_t i = 0; i < device->measurements.count; i++) {
        const struct measurement *row = device->measurements.items[i];
        const char *id = outlier_series_id(intake->scratch, device, row, small_buffers);
        card->host->measured |= row->status == STATUS_OK;
        if (!id || !group)
            continue;
        struct card_figure figure = {series_named(pool, group, id), intake->origin,
                                     outlier_figure_of(device, row)};
        size_t at = 0;
        while (at < count && figures[at].series != figure.series)
            at++;
        if (at == count)
            POOL_PUSH(intake->scratch, figures, count, figure);
        else if (is_later(figure.origin, figures[at].origin))
            figures[at] = figure;
    }
    if (count > card->figure_count)
        card->figures = pool_alloc(pool, count * sizeof(*figures));
    if (figures)
        memcpy(card->figures, figures, count * sizeof(*figures));
    card->figure_count = count;
}

static bool holds_figures(const struct report *report)
{
    for (size_t d = 0; d < report->device_count; d++)
        for (size_t m = 0; m < report->devices[d]->measurements.count; m++)
            if (report->devices[d]->measurements.items[m]->status == STATUS_OK)
                return true;
    for (size_t i = 0; i < report->link_count; i++)
        if (report->links[i]->measurements.count)
            return true;
    return false;
}

void digest_add(struct digest *digest, struct report *report, const char *host, size_t file)
{
    bool only_pairs = pairs_take(digest, report);
    struct origin *origin = pool_alloc(digest->pool, sizeof(*origin));
    *origin = (struct origin){clock_seconds_of(report->created), file, holds_figures(report)};
    struct intake intake = {digest, report,     report->host ? report->host : host,
                            origin, pool_new(), only_pairs};
    if (report->device_count == 0)
        digest_host(&intake, NULL);

    struct fleet_card **cards =
        pool_alloc(intake.scratch, (report->device_count + 1) * sizeof(void *));
    for (size_t i = 0; i < report->device_count; i++) {
        const struct device *device = report->devices[i];
        const char *name = outlier_group_name(intake.scratch, device);
        struct card_group *group = name ? group_named(digest, name) : NULL;
        cards[i] = card_of(&intake, device);
        describe_card(&intake, cards[i], device, group);
        keep_figures(&intake, cards[i], device, group);
        cards[i]->outcomes = outcomes_copy(intake.scratch, cards[i]->outcomes);
    }
    for (size_t i = 0; i < report->link_count; i++)
        if (report->links[i]->measurements.count)
            digest_host(&intake, report->links[i]->host)->measured = true;
    digest_add_verdicts(&intake, cards);

    /* Outcomes would be the largest part of a card, and those of one report are mostly equal. */
    for (size_t i = 0; i < report->device_count; i++)
        cards[i]->outcomes = i && outcomes_equal(cards[i]->outcomes, cards[i - 1]->outcomes)
                                 ? cards[i - 1]->outcomes
                                 : outcomes_copy(digest->pool, cards[i]->outcomes);
    pool_free(intake.scratch);
}

static int compare_hosts(const void *a, const void *b)
{
    return strverscmp((*(struct host *const *)a)->name, (*(struct host *const *)b)->name);
}

static int compare_groups(const void *a, const void *b)
{
    return strverscmp((*(struct card_group *const *)a)->name,
                      (*(struct card_group *const *)b)->name);
}

static int compare_cards(const void *left, const void *right)
{
    const struct fleet_card *a = *(struct fleet_card *const *)left,
                            *b = *(struct fleet_card *const *)right;
    int order = strverscmp(a->id, b->id);
    return order ? order
                 : (a->origin->file > b->origin->file) - (a->origin->file < b->origin->file);
}

static int compare_series(const void *left, const void *right)
{
    const char *a = (*(struct group_series *const *)left)->id,
               *b = (*(struct group_series *const *)right)->id;
    const struct measurement_kind *a_kind = measurement_kind(a), *b_kind = measurement_kind(b);
    return a_kind == b_kind ? strcmp(a, b) : a_kind < b_kind ? -1 : 1;
}

static void sort_pointers(void *pointers, size_t count, int (*compare)(const void *, const void *))
{
    if (count > 1)
        qsort(pointers, count, sizeof(void *), compare);
}

/* Tasks that were each given one GPU all call it "cuda:0". */
static void number_equal_ids(struct pool *pool, struct host *host)
{
    for (size_t first = 0, end = 0; first < host->card_count; first = end) {
        const char *id = host->cards[first]->id;
        while (end < host->card_count && text_equal(host->cards[end]->id, id))
            end++;
        for (size_t i = first; end - first > 1 && i < end; i++)
            host->cards[i]->id = device_id_numbered(pool, id, i);
    }
}

/* Of two middle dates it is the later, unless that one comes from a clock that runs ahead. */
static double median_date_s(const struct digest *digest)
{
    double *dates = NULL;
    size_t count = 0;
    for (size_t i = 0; i < digest->host_count; i++)
        if (digest->hosts[i]->newest)
            POOL_PUSH(digest->pool, dates, count, digest->hosts[i]->newest->created_s);
    if (!dates)
        return UNKNOWN;

    stats_median(dates, count); /* which sorts them */
    bool ahead = dates[count / 2] > (double)time(NULL) + STALE_AFTER_S;
    return dates[(count - ahead) / 2];
}

bool digest_is_stale(const struct digest *digest, const struct origin *origin)
{
    return origin && origin->created_s < digest->median_s - STALE_AFTER_S;
}

static void count_card(const struct digest *digest, struct fleet_card *card)
{
    if (card->is_usable_gpu && card->host->gpu_count++ == 0)
        card->host->first_gpu = card;
    if (card->group)
        POOL_PUSH(digest->pool, card->group->cards, card->group->card_count, card);
    for (size_t i = 0; i < card->figure_count; i++) {
        const struct card_figure *figure = &card->figures[i];
        if (!digest_is_stale(digest, figure->origin))
            outlier_sample_add(&figure->series->sample, digest->pool, &figure->figure);
    }
}

void digest_settle(struct digest *digest)
{
    digest->median_s = median_date_s(digest);
    sort_pointers(digest->hosts, digest->host_count, compare_hosts);
    sort_pointers(digest->groups, digest->group_count, compare_groups);
    for (size_t h = 0; h < digest->host_count; h++) {
        struct host *host = digest->hosts[h];
        sort_pointers(host->cards, host->card_count, compare_cards);
        number_equal_ids(digest->pool, host);
        for (size_t c = 0; c < host->card_count; c++)
            count_card(digest, host->cards[c]);
    }
    for (size_t g = 0; g < digest->group_count; g++) {
        struct card_group *group = digest->groups[g];
        sort_pointers(group->series, group->series_count, compare_series);
        for (size_t s = 0; s < group->series_count; s++)
            group->series[s]->norm = outlier_norm_of(&group->series[s]->sample);
    }
}
