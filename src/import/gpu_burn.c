/*
 * gpu-burn. It prints "OK" for every GPU that counted no error, even one that did no work or whose
 * process died, so a pass rests on its lines of progress.
 */
#include "base/units.h"
#include "import/reader.h"

#define PROGRESS "%n%% proc'd: %r"
#define NEARLY_WHOLE_PERCENT 99

struct burn_column {
    double products, flops, most_errors, hottest_c;
    bool died, faulty;
};

struct burn_run {
    struct burn_column columns[MOST_GPUS];
    size_t count, last_initialized;
    const char *kind, *complaint;
    double percent;
    bool shows_progress, ended;
};

/* Each of the three lists has one entry for each GPU, with " - " between them. */
static const char *next_entry(const char *at, const char *end)
{
    const char *dash = memmem(at, (size_t)(end - at), " - ", strlen(" - "));
    return dash ? dash + strlen(" - ") : NULL;
}

static void read_progress(struct parser *parser, struct burn_run *run, double percent,
                          const char *work)
{
    const char *errors = strstr(work, "errors: "), *end = work + strlen(work);
    const char *temperatures = errors ? strstr(errors, "temps:") : NULL;
    if (!temperatures) {
        parser_reject(parser, "it is not a whole line of gpu-burn's progress");
        return;
    }

    const char *error = errors + strlen("errors: ");
    const char *temperature = temperatures + strlen("temps:");
    for (size_t i = 0; work && error && i < MOST_GPUS; i++) {
        struct burn_column *column = &run->columns[i];
        double products, gflops, count, celsius;
        if (!scan(work, "%n%*(%n Gflop/s)", &products, &gflops) || !scan(error, "%n", &count)) {
            parser_reject(parser, "it gives no rate or no count of errors for GPU %zu", i);
            return;
        }
        column->died |= products < 0;
        column->products = fmax(column->products, products);
        column->flops = gflops * 1e9;
        /* The count starts again after each summary, and may overflow. For a process that has
         * died, gpu-burn prints whatever its own memory held. */
        if (!column->died)
            column->most_errors = fmax(column->most_errors, fabs(count));
        if (temperature && scan(temperature, " %n C", &celsius))
            column->hottest_c = fmax(column->hottest_c, celsius);
        run->count = i < run->count ? run->count : i + 1;
        work = next_entry(work, errors);
        error = next_entry(error, temperatures);
        temperature = temperature ? next_entry(temperature, end) : NULL;
    }
    run->percent = percent;
    run->shows_progress = true;
}

static void read_line(struct parser *parser, const char *line)
{
    struct burn_run *run = parser->state;
    double percent;
    size_t number;
    const char *rest;
    if (scan(line, PROGRESS, &percent, &rest)) {
        read_progress(parser, run, percent, rest);
    } else if (scan(line, "Initialized device %u with", &run->last_initialized)) {
        run->kind = scan(line, "*using FLOATS$") ? KIND_STRESS_FP32 : KIND_STRESS_MATRIX;
    } else if (scan_any(line, PATTERNS("Couldn't init", "Failure during compute", "cuInit returned",
                                       "No clients are alive", "No CUDA devices"))) {
        if (!run->complaint)
            run->complaint = parser_quote(parser, span_of(line));
    } else if ((scan(line, "GPU %u: OK$", &number) || scan(line, "GPU %u: FAULTY", &number)) &&
               number < MOST_GPUS) {
        run->columns[number].faulty |= strstr(line, "FAULTY") != NULL;
        run->count = number < run->count ? run->count : number + 1;
        run->ended = true;
    }
}

static void add_row(struct parser *parser, const struct burn_run *run, struct log_gpu *gpu,
                    const struct burn_column *column)
{
    struct measurement *row = parser_add(parser, &gpu->device->measurements,
                                         run->kind ? run->kind : KIND_STRESS_MATRIX, column->flops);
    row_set_printed(row, column->flops / 1e9, "Gflop/s");
    const char *why = run->complaint ? pool_printf(parser->pool, " (%s)", run->complaint) : "";
    /* With -i, the one temperature shown is that of GPU 0, whichever was tested. */
    if (column->hottest_c > 0 && gpu->numbers[BY_CUDA] == (size_t)(column - run->columns))
        facts_set_number(&row->conditions, CONDITION_TEMPERATURE, column->hottest_c, NULL);

    if ((column->faulty && !column->died) || column->most_errors > 0) {
        measurement_give_up(row, STATUS_ERROR,
                            "gpu-burn's matrix products differed from each other");
        facts_set_flag(&row->conditions, CONDITION_WRONG_RESULTS, true, NULL);
    } else if (column->died) {
        measurement_give_up(row, STATUS_ERROR, "gpu-burn's process for this GPU died%s", why);
    } else if (!run->shows_progress) {
        measurement_give_up(row, run->complaint ? STATUS_ERROR : STATUS_SKIPPED,
                            "gpu-burn says OK even after no work, and the text shows none%s", why);
    } else if (!run->ended && run->percent < NEARLY_WHOLE_PERCENT) {
        measurement_give_up(row, run->complaint ? STATUS_ERROR : STATUS_SKIPPED,
                            "the text ends %.0f%% into gpu-burn's run, at %s with no error%s",
                            run->percent, quantity(column->flops, UNIT_FLOPS).text, why);
    } else if (!(column->products > 0)) {
        measurement_give_up(row, STATUS_ERROR,
                            "gpu-burn did no work on this GPU, so its OK means nothing%s", why);
    }
}

static void finish(struct parser *parser)
{
    const struct burn_run *run = parser->state;
    if (!run->count && run->complaint)
        parser_break_off(parser, run->complaint);
    for (size_t i = 0; i < run->count; i++) {
        struct log_gpu *gpu = parser_gpu(parser, run->count == 1 ? run->last_initialized : i);
        if (gpu)
            add_row(parser, run, gpu, &run->columns[i]);
    }
}

const struct log_reader gpu_burn_reader = {
    .tool = "gpu-burn",
    .about = "`stress.fp32`, or `stress.matrix` for doubles and tensor cores: the last rate, and "
             "any error. Its `OK` counts only where the text shows work.",
    .numbering = BY_CUDA,
    .state_bytes = sizeof(struct burn_run),
    .starts = PATTERNS("Burning for %u seconds"),
    .marks = PATTERNS(PROGRESS, "Initialized device %u with %u MB", "Tested %u GPUs:",
                      "Couldn't init a GPU test", "Couldn't init CUDA", "GPU %u: FAULTY"),
    .read = read_line,
    .finish = finish,
};
