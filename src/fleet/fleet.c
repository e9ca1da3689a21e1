#include "fleet/fleet.h"

#include "base/stats.h"
#include "base/text.h"
#include "catalogue/apply.h"
#include "diagnose/diagnose.h"
#include "fleet/differences.h"
#include "fleet/files.h"
#include "fleet/pairs.h"
#include "model/kinds.h"

#define HISTOGRAM_BINS 24

static struct distribution *distribution_of(struct pool *pool, const struct group_series *series)
{
    double *values = series->sample.values; /* sorted with the norm */
    size_t count = series->sample.count;
    struct distribution *distribution = pool_alloc(pool, sizeof(*distribution));
    *distribution = (struct distribution){
        .id = pool_strdup(pool, series->id),
        .unit = measurement_kind(series->id)->unit,
        .count = (double)count,
        .minimum = values[0],
        .lower_quartile = stats_quantile(values, count, 0.25),
        .median = series->norm.median,
        .upper_quartile = stats_quantile(values, count, 0.75),
        .maximum = values[count - 1],
    };

    double range = distribution->maximum - distribution->minimum;
    size_t bins = range > 0 && known(range) ? HISTOGRAM_BINS : 1;
    distribution->bin_count = bins;
    distribution->histogram = pool_alloc(pool, bins * sizeof(double));
    for (size_t i = 0; i < count; i++) {
        size_t bin = bins > 1 ? (size_t)((values[i] - values[0]) / range * (double)bins) : 0;
        distribution->histogram[min_size(bin, bins - 1)]++;
    }
    return distribution;
}

/* Returns whether any of its figures has another to be compared with. */
static bool add_group(struct report *report, const struct card_group *cards)
{
    struct pool *pool = report->pool;
    struct group *group = pool_alloc(pool, sizeof(*group));
    group->name = pool_strdup(pool, cards->name);
    group->device_count = (double)cards->card_count;
    for (size_t i = 0; i < cards->card_count; i++)
        group->host_count += i == 0 || cards->cards[i]->host != cards->cards[i - 1]->host;

    bool compared = false;
    for (size_t i = 0; i < cards->series_count; i++) {
        if (cards->series[i]->sample.count)
            POOL_PUSH(pool, group->distributions, group->distribution_count,
                      distribution_of(pool, cards->series[i]));
        compared |= cards->series[i]->sample.count > 1;
    }
    POOL_PUSH(pool, report->groups, report->group_count, group);
    return compared;
}

static void copy_finding(struct report *report, const struct finding *own,
                         const struct device *device, const char *host)
{
    struct finding *finding = report_add_finding(report, own->id, own->severity, device, "%s",
                                                 own->summary ? own->summary : own->id);
    finding->host = pool_strdup(report->pool, host);
    finding->evidence = pool_strdup(report->pool, own->evidence);
    finding->advice = pool_strdup(report->pool, own->advice);
}

static void add_card(struct report *report, struct pool *scratch, const struct fleet_card *card)
{
    struct device *device = report_add_device(report, card->id, card->name, card->host->name);
    facts_set_text(&device->facts, FACT_PCI_ADDRESS, card->pci_address, SOURCE_DRIVER);

    size_t earlier_findings = report->finding_count;
    struct outlier outlier = {0};
    for (size_t i = 0; i < card->figure_count; i++) {
        const struct card_figure *figure = &card->figures[i];
        outlier_weigh(&outlier, scratch, figure->series->id, &figure->series->norm,
                      &figure->figure);
    }

    /* Where its own machine calls it an outlier too, the graver of the two is said. */
    for (size_t i = 0; i < card->findings.count; i++) {
        const struct finding *own = &card->findings.items[i].finding;
        if (text_equal(own->id, FINDING_OUTLIER)) {
            if (outlier.verdict >= verdict_of(own->severity))
                continue;
            outlier = (struct outlier){0};
        }
        copy_finding(report, own, device, card->host->name);
    }
    outlier_report(&outlier, report, device);
    if (report->finding_count > earlier_findings) /* for a return */
        facts_set_text(&device->facts, FACT_SERIAL, card->serial, SOURCE_DRIVER);
}

static void add_hosts(struct report *report, const struct digest *digest)
{
    static const struct finding not_measured = {
        .id = FINDING_NOT_MEASURED,
        .severity = SEVERITY_WARN,
        .summary = "This host reported no figure, so its speed is not judged.",
        .evidence = "Other hosts' files hold measurements.",
        .advice = "Run `gpugauge check` there."};
    bool any_measured = false;
    for (size_t i = 0; i < digest->host_count; i++)
        any_measured |= digest->hosts[i]->measured;

    size_t nameless = 0;
    for (size_t i = 0; i < digest->host_count; i++) {
        const struct host *host = digest->hosts[i];
        struct pool *scratch = pool_new();
        for (size_t c = 0; c < host->findings.count; c++)
            copy_finding(report, &host->findings.items[c].finding, NULL, host->name);
        for (size_t c = 0; c < host->card_count; c++) {
            add_card(report, scratch, host->cards[c]);
            nameless += !host->cards[c]->group;
        }
        pool_free(scratch);

        if (any_measured && !host->measured && !host->findings.count)
            copy_finding(report, &not_measured, NULL, host->name);
    }
    if (nameless)
        report_add_note(report,
                        "Cards that their logs do not name are compared with none (%zu here). "
                        "--card NAME supplies the name.",
                        nameless);
}

/* A further task of the node that wrote NODE.json writes NODE.1.json, which sorts soon after it. */
static const char *host_of_damaged(const struct fleet_files *files, size_t at)
{
    const char *host = files->items[at].host, *dot = strrchr(host, '.');
    if (!dot || !dot[1] || dot[1 + strspn(dot + 1, "0123456789")])
        return host;
    size_t length = (size_t)(dot - host);
    while (at-- > 0 && strncmp(files->items[at].host, host, length) == 0)
        if (!files->items[at].host[length])
            return files->items[at].host;
    return host;
}

static void add_files(struct report *report, const struct fleet_files *files)
{
    size_t passed_over = 0, judged = 0;
    const char *example = NULL;
    for (size_t i = 0; i < files->count; i++) {
        const struct fleet_file *file = &files->items[i];
        if (file->damage) {
            struct finding *finding =
                report_add_finding(report, FINDING_DAMAGED_FILE, SEVERITY_FAIL, NULL,
                                   "%s cannot be read, so its host is not judged.",
                                   report_quote_file(report, file->path));
            finding->host = text_valid(report->pool, host_of_damaged(files, i));
            finding->evidence = text_valid(report->pool, file->damage);
            finding->advice = "Run gpugauge on that host again, or move the file away.";
        } else if (file->passed_over) {
            example = passed_over++ ? example : file->path;
        } else {
            judged++;
        }
    }
    facts_set_number(&report->facts, FACT_FILE_COUNT, (double)judged, SOURCE_DERIVED);
    if (passed_over)
        report_add_note(report,
                        "Files that hold no machine's report, or repeat one in another format, "
                        "were passed over: %zu, such as %s.",
                        passed_over, report_quote_file(report, example));
}

static bool judge_in(struct digest *digest, const struct fleet_request *request,
                     struct report *report, struct error *error)
{
    struct hostlist expected = {0};
    struct fleet_files files;
    if ((request->card && !spec_assume_card(report, request->card, error)) ||
        (request->expected_hosts &&
         !hostlist_expand(digest->pool, request->expected_hosts, &expected, error)) ||
        !fleet_files_list(digest->pool, request->paths, request->path_count, &files, error))
        return false;

    if (!fleet_read(request, &files, digest)) {
        report->partial = true;
        report->incomplete = "interrupted before all the files were read";
    } else if (digest->host_count == 0 && expected.count == 0 && !files.any_damaged) {
        return fail(error, ERROR_INPUT,
                    "there is no machine's report here; make them with "
                    "srun gpugauge -o 'results/%%h.json'");
    }

    digest_settle(digest);
    bool compared = false, counted = false;
    for (size_t i = 0; i < digest->group_count; i++)
        compared |= add_group(report, digest->groups[i]);

    facts_set_number(&report->facts, FACT_HOST_COUNT, (double)digest->host_count, SOURCE_DERIVED);
    add_files(report, &files);
    if (!report->partial) {
        differences_in_hosts(digest, &expected, report);
        counted = differences_in_gpu_count(digest, request->expected_gpus, report);
    }
    add_hosts(report, digest);
    pairs_judge(digest, report);
    differences_in_traits(digest, report);
    fleet_list_checks(digest, counted, compared, report);
    verdict_conclude(report);
    return true;
}

bool fleet_judge(const struct fleet_request *request, struct report *report, struct error *error)
{
    struct digest digest = {.pool = pool_new(),
                            .host_numbers = json_object(),
                            .group_numbers = json_object(),
                            .texts = json_object()};
    bool ok = judge_in(&digest, request, report, error);
    json_decref(digest.host_numbers);
    json_decref(digest.group_numbers);
    json_decref(digest.texts);
    pool_free(digest.pool);
    return ok;
}
