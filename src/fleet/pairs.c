#include "fleet/pairs.h"

#include <stdlib.h>

#include "diagnose/diagnose.h"
#include "diagnose/figure.h"
#include "diagnose/floors.h"
#include "diagnose/wording.h"

#define FLOOR_OF_GOOD_PAIRS 0.90
#define MOST_PAIRS_QUOTED 4

/* From the harmless to the gravest. */
enum pair_result { PAIR_UNJUDGED, PAIR_GOOD, PAIR_SLOW, PAIR_BROKE_OFF, PAIR_WRONG };

struct pair_run {
    const char *hosts[2];
    const char *setup; /* runs with the same one should be equally fast; NULL for none */
    double rate, expected_rate;
    bool by_comparison; /* `expected_rate` is that of other pairs, and not the wiring's floor */
    enum pair_result result;
    enum severity severity;
    const char *failure;
    struct pair_host *ends[2];
};

struct pair_host {
    const char *name;
    struct pair_run **bad_runs;
    size_t bad_count, good_count;
    bool blamed;
};

static const char *partner_of(const struct measurement *row)
{
    return facts_text(&row->conditions, CONDITION_PARTNER);
}

static void keep_run(struct digest *digest, const struct device *gpu, const struct measurement *row)
{
    struct pool *pool = digest->pool;
    struct pair_run *run = pool_alloc(pool, sizeof(*run));
    double bytes = figure_condition(row, CONDITION_MESSAGE_BYTES);
    *run = (struct pair_run){{pool_strdup(pool, gpu->host), pool_strdup(pool, partner_of(row))},
                             .rate = row->value,
                             .expected_rate = row->floor,
                             .severity = SEVERITY_FAIL};
    if (figure_condition(row, CONDITION_WRONG_VALUES) > 0) {
        run->result = PAIR_WRONG;
    } else if (row->status == STATUS_ERROR) {
        run->result = PAIR_BROKE_OFF;
        run->failure = pool_strdup(pool, row->reason);
    } else if (row->verdict != VERDICT_UNKNOWN) {
        run->result = row->verdict == VERDICT_OK ? PAIR_GOOD : PAIR_SLOW;
        run->severity = severity_of(row->verdict);
    }

    const char *collective = measurement_variant(row->id);
    collective = collective && !text_starts(collective, "run ") ? collective : "";
    if (row->status == STATUS_OK && bytes >= FULL_COLLECTIVE_BYTES)
        run->setup = pool_printf(pool, "%s\n%.*s\n%.0f\n%.0f\n%d", gpu->name ? gpu->name : "",
                                 (int)strcspn(collective, ", "), collective,
                                 figure_condition(row, CONDITION_RANKS), bytes,
                                 facts_true(&row->conditions, CONDITION_LOWER_BOUND));
    POOL_PUSH(pool, digest->pair_runs, digest->pair_run_count, run);
}

/* What a host's other rows still account for, once those of pairs are gone. */
struct remainder {
    bool had_pairs, has_figures, is_slow, is_wrong, broke_off;
};

static struct remainder take_rows(struct digest *digest, struct device *const *gpus, size_t count)
{
    struct remainder left = {0};
    for (size_t g = 0; g < count; g++) {
        struct measurements *rows = &gpus[g]->measurements;
        bool speaks_for_host = !left.had_pairs;
        size_t kept = 0;
        for (size_t i = 0; i < rows->count; i++) {
            struct measurement *row = rows->items[i];
            if (partner_of(row)) {
                left.had_pairs = true;
                if (speaks_for_host && strverscmp(gpus[g]->host, partner_of(row)) < 0)
                    keep_run(digest, gpus[g], row);
                continue;
            }
            rows->items[kept++] = row;
            left.has_figures = true;
            left.is_wrong |= figure_condition(row, CONDITION_WRONG_VALUES) > 0;
            left.is_slow |= family_of(row) == FAMILY_COLLECTIVE && row->verdict >= VERDICT_WARN;
            left.broke_off |= row->status == STATUS_ERROR;
        }
        rows->count = kept;
    }
    return left;
}

static bool came_of_pairs(const struct finding *finding, struct remainder left)
{
    return (text_equal(finding->id, FINDING_COLLECTIVE_SLOW) && !left.is_slow) ||
           (text_equal(finding->id, FINDING_NOT_MEASURED) && !left.broke_off) ||
           (text_equal(finding->id, FINDING_WRONG_RESULTS) && !left.is_wrong &&
            text_starts(finding->summary, "A collective"));
}

/* The findings that stay bring their checks back. */
static void drop_conclusions(struct report *report, const char *host, struct remainder left)
{
    size_t kept = 0;
    for (size_t i = 0; i < report->finding_count; i++)
        if (!text_equal(report->findings[i]->host, host) ||
            !came_of_pairs(report->findings[i], left))
            report->findings[kept++] = report->findings[i];
    report->finding_count = kept;

    kept = 0;
    for (size_t i = 0; i < report->check_count; i++) {
        const struct check *check = report->checks[i];
        bool of_pairs = !left.has_figures || text_equal(check->id, CHECK_COLLECTIVES) ||
                        text_equal(check->id, CHECK_COMPLETE) ||
                        text_equal(check->id, CHECK_RESULTS);
        if (!text_equal(check->host, host) || !of_pairs)
            report->checks[kept++] = report->checks[i];
    }
    report->check_count = kept;
}

bool pairs_take(struct digest *digest, struct report *report)
{
    struct device **devices = report->devices;
    bool had_pairs = false, has_figures = report->link_count > 0;
    for (size_t first = 0, end = 0; first < report->device_count; first = end) {
        const char *host = devices[end++]->host;
        while (end < report->device_count && text_equal(devices[end]->host, host))
            end++;
        struct remainder left =
            host ? take_rows(digest, &devices[first], end - first) : (struct remainder){0};
        if (left.had_pairs)
            drop_conclusions(report, host, left);
        had_pairs |= left.had_pairs;
        has_figures |= left.has_figures;
    }
    if (had_pairs)
        verdict_conclude(report);
    return had_pairs && !has_figures;
}

static int by_setup_and_rate(const void *left, const void *right)
{
    const struct pair_run *a = *(struct pair_run *const *)left,
                          *b = *(struct pair_run *const *)right;
    int order = strcmp(a->setup ? a->setup : "", b->setup ? b->setup : "");
    if (!order && a->setup)
        order = (a->rate > b->rate) - (a->rate < b->rate);
    order = order ? order : strverscmp(a->hosts[0], b->hosts[0]);
    return order ? order : strverscmp(a->hosts[1], b->hosts[1]);
}

/* One bad host of three slows two pairs of three, so the norm is the upper quartile. */
static void compare_runs(struct pair_run **runs, size_t count)
{
    qsort((void *)runs, count, sizeof(*runs), by_setup_and_rate);
    for (size_t first = 0, end = 0; first < count; first = end) {
        end++;
        while (end < count && text_equal(runs[end]->setup, runs[first]->setup))
            end++;
        double norm = runs[end - 1 - (end - first - 1) / 4]->rate;
        for (size_t i = first; end - first > 1 && i < end; i++) {
            struct pair_run *run = runs[i];
            enum verdict verdict = verdict_against(run->rate, FLOOR_OF_GOOD_PAIRS * norm, false);
            if (verdict >= VERDICT_WARN) {
                run->result = PAIR_SLOW;
                run->severity = severity_of(verdict);
                run->expected_rate = norm;
                run->by_comparison = true;
            } else if (run->result == PAIR_UNJUDGED) {
                run->result = PAIR_GOOD;
            }
        }
    }
}

static struct pair_host *other_end(const struct pair_run *run, const struct pair_host *host)
{
    return run->ends[run->ends[0] == host];
}

/* It did badly with a host that did well elsewhere, or with several that did less badly. */
static bool is_to_blame(const struct pair_host *host)
{
    bool with_cleared = false, worse_than_all = true, with_several = false;
    for (size_t i = 0; i < host->bad_count; i++) {
        const struct pair_host *other = other_end(host->bad_runs[i], host);
        with_cleared |= other->good_count > 0;
        worse_than_all &= other->bad_count < host->bad_count;
        with_several |= other != other_end(host->bad_runs[0], host);
    }
    return (with_cleared && !host->good_count) ||
           (with_several && worse_than_all && host->bad_count > host->good_count);
}

static const char *run_phrase(struct pool *pool, const struct pair_run *run)
{
    if (run->result == PAIR_BROKE_OFF)
        return pool_printf(pool, "%s.", run->failure ? run->failure : "A run broke off");
    if (run->result == PAIR_WRONG)
        return pool_printf(pool, "%s with %s gave wrong values.", run->hosts[0], run->hosts[1]);
    return pool_printf(pool, "%s with %s reached %s, against %s %s.", run->hosts[0], run->hosts[1],
                       RATE(run->rate), RATE(run->expected_rate),
                       run->by_comparison ? "of good pairs" : "or more of such wiring");
}

/* `host` is NULL where no host is to blame. `verdict` completes "Collectives were slow ...". */
static void add_finding(struct report *report, const char *host, struct pair_run *const *runs,
                        size_t count, const char *verdict, const char *advice)
{
    static const struct {
        const char *id, *words;
    } results[] = {[PAIR_SLOW] = {FINDING_COLLECTIVE_SLOW, "were slow"},
                   [PAIR_BROKE_OFF] = {FINDING_NOT_MEASURED, "broke off"},
                   [PAIR_WRONG] = {FINDING_WRONG_RESULTS, "gave wrong values"}};
    enum pair_result gravest = PAIR_SLOW;
    enum severity severity = SEVERITY_WARN;
    const char *evidence = NULL;
    for (size_t i = 0; i < count; i++) {
        gravest = runs[i]->result > gravest ? runs[i]->result : gravest;
        severity = runs[i]->severity > severity ? runs[i]->severity : severity;
        if (i < MOST_PAIRS_QUOTED)
            evidence = pool_join(report->pool, evidence, " ", run_phrase(report->pool, runs[i]));
    }
    struct finding *finding =
        report_add_finding(report, results[gravest].id, severity, NULL, "Collectives %s %s.",
                           results[gravest].words, verdict);
    finding->host = pool_strdup(report->pool, host);
    finding->evidence = count > MOST_PAIRS_QUOTED ? pool_printf(report->pool, "%s And %zu more.",
                                                                evidence, count - MOST_PAIRS_QUOTED)
                                                  : evidence;
    finding->advice = advice;
}

/* The bad runs in which neither host is to blame. */
static void report_unexplained(struct pool *pool, struct report *report, struct pair_run **runs,
                               size_t count)
{
    struct pair_run **open = NULL;
    size_t open_count = 0;
    for (size_t i = 0; i < count; i++)
        if (runs[i]->result >= PAIR_SLOW && !runs[i]->ends[0]->blamed && !runs[i]->ends[1]->blamed)
            POOL_PUSH(pool, open, open_count, runs[i]);
    if (open && open_count == count && count > 2) {
        add_finding(report, NULL, open, open_count, "in every pair, so no one node is the cause",
                    "Look at what the nodes share: the switches, MPI, and NCCL's settings.");
        return;
    }
    for (size_t i = 0; open && i < open_count; i++) {
        struct pair_host *const *ends = open[i]->ends;
        if (ends[0]->good_count && ends[1]->good_count)
            add_finding(report, NULL, &open[i], 1, "between two nodes that do well with others",
                        "Run that pair again. If it stays so, check the switches between them.");
        for (size_t end = 0; end < 2 && !ends[0]->good_count && !ends[1]->good_count; end++)
            add_finding(report, ends[end]->name, &open[i], 1,
                        "between this node and another, and either may be the cause",
                        "Run each of the two with a third node.");
    }
}

void pairs_judge(struct digest *digest, struct report *report)
{
    struct pair_run **runs = digest->pair_runs;
    size_t count = digest->pair_run_count;
    if (!runs)
        return;
    compare_runs(runs, count);

    json_t *numbers = json_object();
    struct pair_host *hosts = pool_alloc(digest->pool, (digest->host_count + 1) * sizeof(*hosts));
    for (size_t i = 0; i < digest->host_count; i++)
        hosts[digest_number_of(numbers, digest->hosts[i]->name, i)].name = digest->hosts[i]->name;
    for (size_t i = 0; i < 2 * count; i++) {
        struct pair_run *run = runs[i / 2];
        struct pair_host *host = run->ends[i % 2] =
            &hosts[digest_number_of(numbers, run->hosts[i % 2], digest->host_count)];
        host->good_count += run->result == PAIR_GOOD;
        if (run->result >= PAIR_SLOW)
            POOL_PUSH(digest->pool, host->bad_runs, host->bad_count, run);
    }
    json_decref(numbers);

    static const struct origin undated = {.created_s = NAN, .measured = true};
    for (size_t i = 0; i < digest->host_count; i++) {
        struct pair_host *host = &hosts[i];
        host->blamed = is_to_blame(host);
        struct check check = {.id = CHECK_COLLECTIVES, .status = CHECK_PASSED};
        if (host->blamed)
            add_finding(report, host->name, host->bad_runs, host->bad_count,
                        "with this node, which the bad pairs have in common",
                        "Check its network ports and cables (`gpugauge info` there), GPUDirect "
                        "RDMA and ACS.");
        else if (!host->good_count)
            check = (struct check){.id = CHECK_COLLECTIVES,
                                   .reason = host->bad_count ? "it ran only in bad pairs"
                                                             : "no pair of it could be judged"};
        if (!host->blamed)
            outcomes_add(digest->hosts[i]->outcomes, &check, &undated);
    }
    report_unexplained(digest->pool, report, runs, count);
}
