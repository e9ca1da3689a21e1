#include "import/import.h"

#include <stdlib.h>

#include "catalogue/apply.h"
#include "diagnose/diagnose.h"
#include "import/failures.h"
#include "import/hosts.h"
#include "model/json.h"

#define SHORTEST_CLAIMED_LINE 6

struct paste {
    struct lines lines;
    struct gpu_list gpu_list; /* of the host being read */
    struct reading reading;
    const char *first_tool;
    const char *last_words; /* of one of this host's runs that showed no GPU */
    size_t repeats_left_out;
    bool in_device_list, saw_failure;
};

/* Without a GPU to bear the row, one of no name stands for those that the host may have. */
static void mark_unfinished(struct gpu_list *gpu_list, const char *tool, const char *reason)
{
    struct gpu *gpu = gpu_list->count ? gpu_list->gpus : gpu_list_add(gpu_list, "cuda");
    if (measurements_find(&gpu->device->measurements, KIND_LOG_REST))
        return;
    struct measurement *row = measurements_add(&gpu->device->measurements, KIND_LOG_REST);
    row->tool = tool ? tool : "another tool";
    measurement_give_up(row, STATUS_ERROR, "%s", reason);
}

static void end_run(struct paste *paste)
{
    struct reading *reading = &paste->reading;
    if (reading->reader && reading->reader->finish)
        reading->reader->finish(reading);
    if (reading->reader && reading->run.count && reading->run.count < reading->gpus_announced)
        reading_note(reading, "%.*s found %zu GPUs, and the text shows %zu.",
                     (int)strcspn(reading->reader->tool, " "), reading->reader->tool,
                     reading->gpus_announced, reading->run.count);
    if (reading->last_words && reading->reader && reading->run.count)
        mark_unfinished(&reading->run, reading->reader->tool, reading->last_words);
    else if (reading->last_words && !paste->last_words)
        paste->last_words = pool_strdup(reading->report->pool, reading->last_words);

    for (size_t i = 0; i < reading->run.count; i++) {
        struct facts *facts = &reading->run.gpus[i].device->facts;
        facts_set_text(facts, FACT_DRIVER_VERSION, reading->driver_version, SOURCE_LOG);
        facts_set_text(facts, FACT_CUDA_VERSION, reading->cuda_version, SOURCE_LOG);
    }
    gpu_list_join(&paste->gpu_list, &reading->run);
    report_free(reading->run.report);
}

/* With no `reader`, for text that is no tool's. */
static void begin_run(struct paste *paste, const struct reader *reader)
{
    struct reading *reading = &paste->reading;
    reading->reader = reader;
    reading->run.report = report_new("explain");
    reading->run.count = reading->row_count = reading->gpus_announced = 0;
    reading->run.omissions = (struct omissions){0};
    reading->follows_failure = false;
    reading->spare_row = NULL;
    reading->pool = reading->run.report->pool;
    reading->state = reader ? pool_alloc(reading->pool, reader->state_bytes) : NULL;
    reading->driver_version = reading->cuda_version = reading->last_words = NULL;
    if (reader && !paste->first_tool)
        paste->first_tool = reader->tool;
}

static void next_run(struct paste *paste, const struct reader *reader)
{
    end_run(paste);
    begin_run(paste, reader);
}

static enum claim claim_of(const struct reader *reader, const char *line)
{
    if (scan_any(line, reader->starts))
        return CLAIM_START;
    if (scan_any(line, reader->marks))
        return CLAIM_LINE;
    return reader->claim ? reader->claim(line) : CLAIM_NONE;
}

static const struct reader *claimant(const struct reader *present, const char *line,
                                     enum claim *claim)
{
    if (present && (*claim = claim_of(present, line)) != CLAIM_NONE)
        return present;
    for (size_t i = 0; readers[i]; i++)
        if (readers[i] != present && (*claim = claim_of(readers[i], line)) != CLAIM_NONE)
            return readers[i];
    return NULL;
}

static bool lists_device(const char *line)
{
    size_t number;
    const char *name;
    return scan(line, "Device %u: %r", &number, &name) && *name != '"';
}

/* Several tools print "Device 0: NAME". Where the banner is cut off, what follows tells which. */
static const struct reader *owner_of_device_list(struct place place)
{
    while (place.line && lists_device(place.line))
        place = place_after(place);

    enum claim claim = CLAIM_NONE;
    const struct reader *reader = place.line ? claimant(NULL, place.line, &claim) : NULL;
    return reader && reader->lists_devices && claim == CLAIM_LINE ? reader : NULL;
}

static void choose_reader(struct paste *paste, struct place place)
{
    const char *line = place.line;
    const struct reader *present = paste->reading.reader, *reader;
    bool was_in_list = paste->in_device_list, starts_anew;
    paste->in_device_list = lists_device(line);
    if (paste->in_device_list) {
        reader = was_in_list ? NULL : owner_of_device_list(place);
        starts_anew = paste->reading.run.count > 0;
    } else {
        enum claim claim = CLAIM_NONE;
        reader = claimant(present, line, &claim);
        starts_anew = claim == CLAIM_START;
    }

    if (reader && (reader != present || starts_anew))
        next_run(paste, reader);
}

static bool is_long_enough(const char *line)
{
    return strnlen(line, SHORTEST_CLAIMED_LINE) == SHORTEST_CLAIMED_LINE;
}

static bool is_output(const char *line)
{
    enum claim claim;
    return is_long_enough(line) && (is_failure(line) || claimant(NULL, line, &claim));
}

static void read_output(struct paste *paste, const struct output *output)
{
    struct reading *reading = &paste->reading;
    reading->task = output->task;
    paste->in_device_list = false;
    begin_run(paste, NULL);
    for (struct place place = place_at_start(output->first), next; place.line; place = next) {
        next = place_after(place);
        reading->line_number = place.line_number;
        reading->on_last_line = !next.line;
        if (is_long_enough(place.line)) {
            if (failure_read(reading, &paste->gpu_list, place.line)) {
                next_run(paste, NULL);
                reading->follows_failure = paste->saw_failure = true;
                continue;
            }
            choose_reader(paste, place);
        }
        if (reading->reader)
            reading->reader->read(reading, place.line);
    }
    end_run(paste);
}

static bool shows_something(const struct paste *paste)
{
    for (const struct gpu *gpu = paste->gpu_list.gpus;
         gpu < paste->gpu_list.gpus + paste->gpu_list.count; gpu++)
        if (gpu->device->measurements.count || gpu->links || gpu->lost || gpu->device->facts.count)
            return true;
    return paste->reading.report->incident_count > paste->reading.first_incident;
}

/* Why the report may lack a fault of the host just read, or NULL. */
static const char *unfinished_because(const struct paste *paste)
{
    if (paste->last_words)
        return paste->last_words;
    if (paste->gpu_list.omissions.unread)
        return pool_printf(paste->reading.report->pool,
                           "the text holds too much for one machine, and %zu GPUs or figures were "
                           "not read; give each machine its own file",
                           paste->gpu_list.omissions.unread);
    return paste->reading.gap;
}

/* Returns whether the host has anything to report. One that the text names always has. */
static bool read_host(struct paste *paste, const struct host_text *host, const char *default_name)
{
    struct reading *reading = &paste->reading;
    paste->gpu_list = (struct gpu_list){.report = reading->report};
    paste->last_words = reading->gap = NULL;
    reading->host = host->name ? host->name : default_name;
    reading->first_incident = reading->report->incident_count;
    for (size_t i = 0; i < host->output_count; i++)
        read_output(paste, host->outputs[i]);

    /* Damaged output that ends in a crash is refused for its damage, which says more. */
    bool shown = shows_something(paste);
    bool usable = shown || host->name || (paste->last_words && !reading->gap);
    const char *reason = unfinished_because(paste);
    if (usable && (reason || !shown))
        mark_unfinished(&paste->gpu_list, paste->first_tool,
                        reason ? reason : "this host printed nothing that could be read");
    gpu_list_close(&paste->gpu_list, reading->host);
    paste->repeats_left_out += paste->gpu_list.omissions.harmless;
    return usable;
}

static bool refuse(const struct paste *paste, struct error *error)
{
    if (paste->lines.end == paste->lines.first)
        return fail(error, ERROR_INPUT, "it is empty");
    if (paste->reading.cause)
        return fail(error, ERROR_INPUT, "%s", paste->reading.cause);
    if (report_json_likely(paste->lines.first, (size_t)(paste->lines.end - paste->lines.first)))
        return fail(error, ERROR_INPUT,
                    "it is a gpugauge report, and --encoding is for logs; save it as UTF-8");
    if (paste->first_tool)
        return fail(error, ERROR_INPUT,
                    "it starts as the output of %s but holds no figures: it is cut short, or has "
                    "lost its line breaks",
                    paste->first_tool);
    return fail(error, ERROR_INPUT, "it holds no output of %s",
                import_tool_names(paste->reading.report->pool));
}

static void note_omissions(const struct paste *paste, struct report *report)
{
    if (paste->reading.left_out)
        report_add_note(report, "Passed over, having no counterpart in the report: %s.",
                        paste->reading.left_out);
    if (paste->repeats_left_out)
        report_add_note(report,
                        "After %d figures of one kind, only the lowest and the highest are kept: "
                        "%zu later figures between them were left out.",
                        REPEATS_KEPT_WHOLE, paste->repeats_left_out);
    if (paste->reading.notes_left_out)
        report_add_note(report, "%zu more remarks on the text are not shown.",
                        paste->reading.notes_left_out);
}

bool import_log(struct report *report, const char *host, const char *text, size_t length,
                const char *encoding, struct error *error)
{
    struct paste paste = {.reading.report = report};
    if (!lines_read(&paste.lines, text, length, encoding, error))
        return false;

    struct pool *pool = pool_new();
    struct hosts hosts;
    bool usable = false;
    if (hosts_split(&hosts, pool, &paste.lines, is_output, error)) {
        for (size_t i = 0; i < hosts.count; i++)
            usable |= read_host(&paste, hosts.items[i], host);
        /* Hosts alone are not enough, or any text with such headings would pass for a log. */
        if (hosts.count > 1 && !paste.first_tool && !paste.saw_failure)
            usable = false;
        usable = usable || refuse(&paste, error);
    }
    note_omissions(&paste, report);
    pool_free(pool);
    free(paste.lines.first);
    return usable;
}

bool import_diagnosed(struct report *report, const char *text, size_t length, const char *encoding,
                      const char *card, struct error *error)
{
    if (!import_log(report, report->host, text, length, encoding, error) ||
        (card && !spec_assume_card(report, card, error)))
        return false;
    for (size_t i = 0; i < report->device_count; i++)
        catalogue_apply(report->devices[i]);
    diagnose(report);
    return true;
}
