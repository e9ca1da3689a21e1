#include "catalogue/apply.h"
#include "catalogue/names.h"
#include "command/command.h"
#include "diagnose/diagnose.h"
#include "learn/lesson.h"
#include "measure/peer/peer.h"
#include "measure/runner.h"
#include "model/maker.h"
#include "os/clock.h"

/* What the chosen lessons need of this machine. */
struct experiments {
    const char *gpus[2]; /* ids; the second is NULL unless a pair is to be measured */
    struct words benchmarks;
};

static const struct device *partner_of(const struct report *report, const struct device *gpu)
{
    for (size_t i = 0; i < report->device_count; i++) {
        const struct device *other = report->devices[i];
        if (other != gpu && !device_is_bus_only(other) && gpu_made_by(other, gpu_maker(gpu)) &&
            !facts_true(&other->facts, FACT_INTEGRATED))
            return other;
    }
    return NULL;
}

static struct experiments plan_experiments(struct pool *pool, const struct facts *chosen,
                                           const struct report *found, const struct device *gpu)
{
    struct experiments needed = {.gpus = {pool_strdup(pool, gpu->id)}};
    const struct device *partner = partner_of(found, gpu);
    for (const struct lesson *lesson = lessons; lesson < lessons + lesson_count; lesson++) {
        if (!lesson_is_chosen(lesson, chosen) || (lesson->needs_pair && !partner))
            continue;
        if (lesson->needs_pair)
            needed.gpus[1] = pool_strdup(pool, partner->id);
        for (const char *const *id = lesson->benchmarks; *id; id++)
            POOL_PUSH(pool, needed.benchmarks.items, needed.benchmarks.count, *id);
    }
    return needed;
}

/* Both runs have judged the first GPU, and what they both found is said once. */
static void join_pair(struct report *report, struct report *pair)
{
    size_t kept = 0;
    for (size_t i = 0; i < pair->finding_count; i++) {
        struct finding *finding = pair->findings[i];
        const struct device *device =
            finding->device ? report_find_device(pair, finding->device, NULL) : NULL;
        if (!report_find_finding(report, finding->id, device))
            pair->findings[kept++] = finding;
    }
    pair->finding_count = kept;
    pair->check_count = 0;
    report_merge(report, pair);
    verdict_conclude(report);
}

static struct run_request plan_until(struct gg_request *request, enum run_needs needs,
                                     const char *const *gpus, size_t gpu_count, double deadline_s)
{
    struct run_request plan = live_plan(request, needs);
    plan.devices = gpus;
    plan.device_count = gpu_count;
    if (known(deadline_s))
        plan.timeout_s = fmax(deadline_s - clock_now_s(), 1e-3);
    return plan;
}

static struct report *measure(struct gg_request *request, const struct experiments *needed,
                              double deadline_s, struct error *error)
{
    struct run_request plan = plan_until(request, NEEDS_KERNELS, needed->gpus, 1, deadline_s);
    plan.benchmarks = needed->benchmarks.items;
    plan.benchmark_count = needed->benchmarks.count;
    struct report *report = live_run_procedure(request, &benchmark_procedure, plan, error);
    if (!report || report->partial || !needed->gpus[1])
        return report;

    plan = plan_until(request, NEEDS_COPIES, needed->gpus, 2, deadline_s);
    plan.measure_peers = true;
    struct error why = {0};
    struct report *pair = live_run_procedure(request, &topo_procedure, plan, &why);
    if (pair)
        join_pair(report, pair);
    else if (!report->incomplete)
        report->incomplete = pool_strdup(report->pool, error_text(&why).text);
    report_free(pair);
    return report;
}

/* It looks before it measures, since any other run would take the CPU where there is no GPU. */
static struct report *study_machine(struct gg_request *request, const struct facts *chosen,
                                    struct error *error)
{
    double deadline_s = clock_now_s() + request->run.timeout_s;
    struct report *found =
        live_run_procedure(request, NULL, live_plan(request, NEEDS_FACTS), error);
    if (!found)
        return NULL;

    const struct device *gpu = lessons_gpu(found);
    if (!gpu && found->device_count) {
        bool only_cpu = report_find_finding(found, FINDING_NO_GPU, NULL);
        report_free(found);
        if (only_cpu)
            return report_begin("learn");
        fail(error, ERROR_INPUT, "the lessons are about GPUs, and --device names none");
        return NULL;
    }
    if (!gpu || device_is_bus_only(gpu) || found->partial)
        return found;

    struct experiments needed = plan_experiments(request->pool, chosen, found, gpu);
    if (!needed.benchmarks.count)
        return found;
    report_free(found);
    struct report *report = measure(request, &needed, deadline_s, error);

    /* Each run knows only the time that was left for it. */
    if (report && report->partial && clock_now_s() >= deadline_s)
        report->incomplete =
            pool_printf(report->pool, "timed out, at the limit of %g s", request->run.timeout_s);
    return report;
}

static struct report *study_card(const struct gg_request *request, struct error *error)
{
    if (request->devices.count) {
        fail(error, ERROR_INPUT, "--card measures nothing, so it cannot go with --device");
        return NULL;
    }
    const struct card *card = card_from_typed(request->card, error);
    if (!card)
        return NULL;
    struct report *report = report_begin("learn");
    describe_typed_card(report, card, request->card);
    return report;
}

static struct report *run_learn(struct gg_request *request, struct error *error)
{
    const struct words *words = &request->arguments;
    struct facts chosen = {.pool = request->pool};
    if (words->count &&
        !lessons_choose(words_joined(request->pool, words->items, words->count), &chosen, error))
        return NULL;
    if (request->list || (!chosen.count && !request->card))
        return report_begin("learn");
    if (!chosen.count && !lessons_choose("all", &chosen, error))
        return NULL;

    struct report *report =
        request->card ? study_card(request, error) : study_machine(request, &chosen, error);
    if (report)
        facts_set_all(&report->facts, &chosen);
    return report;
}

static const struct command_option options[] = {
    DEVICE_OPTION,
    TIMEOUT_OPTION,
    {"card", "NAME", "Measure nothing, and use this card's figures from the catalogue", OPTION_TEXT,
     IN_REQUEST(card)},
    LIST_OPTION,
    {0},
};

const struct command learn_command = {
    .name = "learn",
    .arguments = "[TOPIC... | all]",
    .argument_for_files = "all",
    .summary = "Learn how a GPU works, by experiments on yours",
    .description =
        "Each lesson asks a question, shows a few lines of CUDA, and measures the answer "
        "on the first GPU. With no topic it lists them, or with -o or --card gives them "
        "all. With no GPU it gives the text alone.",
    .examples = {{"gpugauge learn shared memory", "One lesson, by name or number"},
                 {"gpugauge learn -o course.html", "All of them on one page"},
                 {"gpugauge learn roofline --card 1070", "With a card's figures, not measured"}},
    .options = options,
    .run = run_learn,
    .exit_code = exit_unless_incomplete,
    .uses_devices = true,
};
