#include "fleet/census.h"

#include <stdlib.h>
#include <time.h>

#include "base/stats.h"
#include "base/units.h"
#include "fleet/testimony.h"
#include "model/kinds.h"
#include "spec/pcie.h"

#define STALE_AFTER_S (STALE_AFTER_DAYS * 86400.0)

void census_open(struct census *census, struct pool *pool)
{
    *census = (struct census){.pool = pool,
                              .host_numbers = json_object(),
                              .group_numbers = json_object(),
                              .texts = json_object()};
}

void census_close(struct census *census)
{
    json_decref(census->host_numbers);
    json_decref(census->group_numbers);
    json_decref(census->texts);
}

size_t census_number_of(json_t *numbers, const char *name, size_t next)
{
    const json_t *number = json_object_get(numbers, name);
    if (number)
        return (size_t)json_integer_value(number);
    if (json_object_set_new_nocheck(numbers, name, json_integer((json_int_t)next)) != 0)
        abort(); /* as a pool does */
    return next;
}

const char *census_text(struct census *census, const char *text)
{
    if (!text)
        return NULL;
    census_number_of(census->texts, text, 0);
    return json_object_iter_key(json_object_iter_at(census->texts, text));
}

struct host *census_host(const struct intake *intake, const char *name)
{
    struct census *census = intake->census;
    name = name ? name : intake->host;
    size_t number = census_number_of(census->host_numbers, name, census->host_count);
    if (number == census->host_count) {
        struct host *host = pool_alloc(census->pool, sizeof(*host));
        host->name = pool_strdup(census->pool, name);
        host->outcomes = outcomes_new(census->pool);
        POOL_PUSH(census->pool, census->hosts, census->host_count, host);
    }

    struct host *host = census->hosts[number];
    const struct origin *origin = intake->origin;
    if (known(origin->created_s) && origin_outranks(origin, host->newest))
        host->newest = origin;
    return host;
}

static struct card_group *group_named(struct census *census, const char *name)
{
    size_t number = census_number_of(census->group_numbers, name, census->group_count);
    if (number == census->group_count) {
        struct card_group *group = pool_alloc(census->pool, sizeof(*group));
        group->name = pool_strdup(census->pool, name);
        POOL_PUSH(census->pool, census->groups, census->group_count, group);
    }
    return census->groups[number];
}

static struct series *series_named(struct pool *pool, struct card_group *group, const char *id)
{
    for (size_t i = 0; i < group->series_count; i++)
        if (text_equal(group->series[i]->id, id))
            return group->series[i];

    struct series *series = pool_alloc(pool, sizeof(*series));
    series->id = pool_strdup(pool, id);
    POOL_PUSH(pool, group->series, group->series_count, series);
    return series;
}

static bool is_later(const struct origin *origin, const struct origin *than)
{
    return origin_is_newer(origin, than) ||
           (!origin_is_newer(than, origin) && origin->file > than->file);
}

/* Each task of a node may call a different GPU "cuda:0", so the id is the last resort. */
static bool is_same_card(const struct card *card, const struct device *device)
{
    const char *uuid = facts_text(&device->facts, FACT_UUID);
    const char *address = facts_text(&device->facts, FACT_PCI_ADDRESS);
    if (uuid && card->uuid)
        return text_equal(uuid, card->uuid);
    if (address && card->pci_address)
        return text_equal(address, card->pci_address);
    return text_equal(device->id, card->id);
}

static struct card *card_of(const struct intake *intake, const struct device *device)
{
    struct host *host = census_host(intake, device->host);
    for (size_t i = 0; i < host->card_count; i++)
        if (host->cards[i]->last_seen != intake->origin && is_same_card(host->cards[i], device))
            return host->cards[i];

    struct card *card = pool_alloc(intake->census->pool, sizeof(*card));
    card->host = host;
    card->outcomes = outcomes_new(intake->census->pool);
    POOL_PUSH(intake->census->pool, host->cards, host->card_count, card);
    return card;
}

static void keep_text(struct pool *pool, const char **kept, const char *text, bool later)
{
    if (text && (later || !*kept) && !text_equal(*kept, text))
        *kept = pool_strdup(pool, text);
}

static void describe_card(const struct intake *intake, struct card *card,
                          const struct device *device, struct card_group *group)
{
    struct pool *pool = intake->census->pool;
    const struct facts *facts = &device->facts;
    bool later = is_later(intake->origin, card->origin);
    keep_text(pool, &card->id, device->id ? device->id : "unknown", later);
    keep_text(pool, &card->name, device->name, later);
    keep_text(pool, &card->uuid, facts_text(facts, FACT_UUID), later);
    keep_text(pool, &card->pci_address, facts_text(facts, FACT_PCI_ADDRESS), later);
    keep_text(pool, &card->traits[TRAIT_DRIVER], facts_text(facts, FACT_DRIVER_VERSION), later);

    struct pcie_link link = pcie_link_of(device);
    if (link.basis == PCIE_UNDER_LOAD || link.basis == PCIE_NEGOTIATED)
        keep_text(pool, &card->traits[TRAIT_LINK],
                  pool_printf(intake->scratch, "PCIe %.0f x%.0f", link.generation, link.width),
                  later);
    double limit_w = facts_number(facts, FACT_POWER_LIMIT);
    if (known(limit_w))
        keep_text(pool, &card->traits[TRAIT_POWER_LIMIT], quantity(limit_w, UNIT_WATTS).text,
                  later);

    if (group && (later || !card->group))
        card->group = group;
    if (later) {
        card->is_usable_gpu = !device_is_cpu(device) && !text_starts(device->id, "pci:");
        card->origin = intake->origin;
    }
    card->last_seen = intake->origin;
}

/* `more` is how many figures of this report may follow, so that a card's array is made once. */
static void keep_figure(struct pool *pool, struct card *card, struct figure figure, size_t more)
{
    for (size_t i = 0; i < card->figure_count; i++) {
        if (card->figures[i].series == figure.series) {
            if (is_later(figure.origin, card->figures[i].origin))
                card->figures[i] = figure;
            return;
        }
    }
    if (card->figure_count == card->figure_capacity) {
        card->figure_capacity += 1 + more;
        struct figure *larger = pool_alloc(pool, card->figure_capacity * sizeof(*larger));
        if (card->figure_count)
            memcpy(larger, card->figures, card->figure_count * sizeof(*larger));
        card->figures = larger;
    }
    card->figures[card->figure_count++] = figure;
}

static void keep_figures(const struct intake *intake, struct card *card,
                         const struct device *device, struct card_group *group)
{
    struct pool *pool = intake->census->pool;
    struct figure *figures = NULL;
    size_t count = 0;
    for (size_t i = 0; i < device->measurements.count; i++) {
        const struct measurement *row = device->measurements.items[i];
        const char *id = outlier_series_id(intake->scratch, intake->report, device, row);
        card->host->measured |= row->status == STATUS_OK;
        if (id && group)
            POOL_PUSH(intake->scratch, figures, count,
                      (struct figure){series_named(pool, group, id), intake->origin,
                                      outlier_figure_of(device, row)});
    }
    for (size_t i = 0; i < count; i++)
        keep_figure(pool, card, figures[i], count - i - 1);
}

static double seconds_of(const char *created)
{
    struct tm date = {0};
    return created && strptime(created, "%Y-%m-%dT%H:%M:%S", &date) ? (double)timegm(&date)
                                                                    : UNKNOWN;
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

void census_add(struct census *census, const struct report *report, const char *host, size_t file)
{
    struct origin *origin = pool_alloc(census->pool, sizeof(*origin));
    *origin = (struct origin){seconds_of(report->created), file, holds_figures(report)};
    struct intake intake = {census, report, report->host ? report->host : host, origin, pool_new()};
    if (report->device_count == 0)
        census_host(&intake, NULL);

    struct card **cards = pool_alloc(intake.scratch, (report->device_count + 1) * sizeof(void *));
    for (size_t i = 0; i < report->device_count; i++) {
        const struct device *device = report->devices[i];
        const char *name = outlier_group_name(intake.scratch, device);
        struct card_group *group = name ? group_named(census, name) : NULL;
        cards[i] = card_of(&intake, device);
        describe_card(&intake, cards[i], device, group);
        keep_figures(&intake, cards[i], device, group);
    }
    for (size_t i = 0; i < report->link_count; i++)
        if (report->links[i]->measurements.count)
            census_host(&intake, report->links[i]->host)->measured = true;
    testimony_keep(&intake, cards);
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
    const struct card *a = *(struct card *const *)left, *b = *(struct card *const *)right;
    int order = strverscmp(a->id, b->id);
    return order ? order
                 : (a->origin->file > b->origin->file) - (a->origin->file < b->origin->file);
}

static int compare_series(const void *left, const void *right)
{
    const char *a = (*(struct series *const *)left)->id, *b = (*(struct series *const *)right)->id;
    const struct measurement_kind *a_kind = measurement_kind(a), *b_kind = measurement_kind(b);
    return a_kind == b_kind ? strcmp(a, b) : a_kind < b_kind ? -1 : 1;
}

static void sort_pointers(void *pointers, size_t count, int (*compare)(const void *, const void *))
{
    if (count > 1)
        qsort(pointers, count, sizeof(void *), compare);
}

/* Tasks that were each given one GPU all call it "cuda:0". */
static void number_namesakes(struct pool *pool, struct host *host)
{
    for (size_t first = 0, end = 0; first < host->card_count; first = end) {
        const char *id = host->cards[first]->id;
        while (end < host->card_count && text_equal(host->cards[end]->id, id))
            end++;
        for (size_t i = first; end - first > 1 && i < end; i++)
            host->cards[i]->id = pool_printf(pool, "%s#%zu", id, i);
    }
}

/* Of two middle dates it is the later, unless that one comes from a clock that runs ahead. */
static double median_date_s(const struct census *census)
{
    double *dates = NULL;
    size_t count = 0;
    for (size_t i = 0; i < census->host_count; i++)
        if (census->hosts[i]->newest)
            POOL_PUSH(census->pool, dates, count, census->hosts[i]->newest->created_s);
    if (!dates)
        return UNKNOWN;

    stats_median(dates, count); /* which sorts them */
    bool ahead = dates[count / 2] > (double)time(NULL) + STALE_AFTER_S;
    return dates[(count - ahead) / 2];
}

bool census_is_stale(const struct census *census, const struct origin *origin)
{
    return origin && origin->created_s < census->median_s - STALE_AFTER_S;
}

static void enrol(const struct census *census, struct card *card)
{
    if (card->group)
        POOL_PUSH(census->pool, card->group->cards, card->group->card_count, card);
    for (size_t i = 0; i < card->figure_count; i++) {
        const struct figure *figure = &card->figures[i];
        if (!census_is_stale(census, figure->origin))
            outlier_sample_add(&figure->series->sample, census->pool, &figure->figure);
    }
}

void census_settle(struct census *census)
{
    census->median_s = median_date_s(census);
    sort_pointers(census->hosts, census->host_count, compare_hosts);
    sort_pointers(census->groups, census->group_count, compare_groups);
    for (size_t h = 0; h < census->host_count; h++) {
        struct host *host = census->hosts[h];
        sort_pointers(host->cards, host->card_count, compare_cards);
        number_namesakes(census->pool, host);
        for (size_t c = 0; c < host->card_count; c++)
            enrol(census, host->cards[c]);
    }
    for (size_t g = 0; g < census->group_count; g++) {
        struct card_group *group = census->groups[g];
        sort_pointers(group->series, group->series_count, compare_series);
        for (size_t s = 0; s < group->series_count; s++) {
            struct series *series = group->series[s];
            series->norm = outlier_norm_of(&series->sample);
        }
    }
}
