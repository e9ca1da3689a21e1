#include "import/import.h"

#include <stdlib.h>

#include "catalogue/apply.h"
#include "diagnose/diagnose.h"
#include "import/bug_report.h"
#include "import/hosts.h"
#include "import/journal.h"
#include "import/kernel/join.h"
#include "import/reader.h"
#include "import/unread.h"
#include "model/json.h"

#define SHORTEST_CLAIMED_LINE 6
#define UNREAD_LEAST_FIGURES 3 /* lines, in a run that gave nothing */

/* A line goes to the first that claims it. */
/* clang-format off */
#define READERS(X) \
    X(device_query) X(bandwidth_test) X(nvbandwidth) X(nvbandwidth_json) X(p2p) X(llama_bench) \
    X(collect_env) X(nccl_text) X(nccl_json) X(stream) X(clpeak) X(smi_table) X(smi_query) \
    X(smi_topo) X(smi_list) X(smi_csv) X(dcgmi_table) X(dcgmi_json) X(gpu_burn) X(rocm_smi) \
    X(amd_smi) X(rocm_bandwidth) X(kernel_log) X(bug_report) X(lspci)
/* clang-format on */

#define DECLARE(name) extern const struct log_reader name##_reader;
#define ADDRESS(name) &name##_reader,
READERS(DECLARE)
static const struct log_reader *const readers[] = {READERS(ADDRESS) NULL};

struct paste {
    struct lines lines;
    struct gpu_list gpu_list;      /* of the host being read */
    struct kernel_log *kernel_log; /* likewise */
    struct parser parser;
    const char *first_tool;
    const char *fatal_error; /* of one of this host's runs that showed no GPU */
    size_t repeats_left_out;
    bool has_one_host, in_device_list, saw_failure, saw_kernel_line;

    const char *unread;               /* the first line of this host that was not understood */
    struct line_cursor doubtful;      /* the first of this run that looks like evidence */
    struct line_cursor first_figures; /* the first of this run with a figure */
    size_t figure_lines;

    /* Where several files are read as one machine, what those before the present one showed. */
    uint64_t tools, earlier_tools; /* a bit for each reader */
    size_t earlier_gpus;
    bool conflicts;
};

_Static_assert(ARRAY_SIZE(readers) <= 64, "each reader has a bit");

static uint64_t bit_of(const struct log_reader *reader)
{
    size_t index = 0;
    while (readers[index] != reader)
        index++;
    return reader ? UINT64_C(1) << index : 0;
}

/* The row goes to the first GPU. If the text shows none, a nameless one is added for it. */
static void mark_unfinished(struct gpu_list *gpu_list, const char *tool, const char *reason)
{
    struct log_gpu *gpu = gpu_list->count ? gpu_list->gpus : gpu_list_add(gpu_list, "cuda");
    if (measurements_find(&gpu->device->measurements, KIND_LOG_REST))
        return;
    struct measurement *row = measurements_add(&gpu->device->measurements, KIND_LOG_REST);
    row->tool = tool ? tool : "another tool";
    measurement_give_up(row, STATUS_ERROR, "%s", reason);
}

static bool shows_a_gpu(const struct gpu_list *list)
{
    for (const struct log_gpu *gpu = list->gpus; gpu < list->gpus + list->count; gpu++)
        if (gpu->device->measurements.count || gpu->links || gpu->lost || gpu->device->facts.count)
            return true;
    return false;
}

static void watch_for_unread(struct paste *paste, struct line_cursor place, bool claimed)
{
    if (paste->unread || claimed)
        return;
    if (!paste->doubtful.line && looks_like_evidence(place.line))
        paste->doubtful = place;
    if (paste->parser.reader && paste->figure_lines < UNREAD_LEAST_FIGURES &&
        looks_like_figures(place.line) && paste->figure_lines++ == 0)
        paste->first_figures = place;
}

/* Where the tool's failure is recorded, the lines around it only tell more of the same. */
static void keep_unread(struct paste *paste)
{
    struct parser *parser = &paste->parser;
    struct line_cursor place = paste->doubtful;
    if (!place.line && paste->figure_lines == UNREAD_LEAST_FIGURES && !parser->gap &&
        parser->reader && parser->reader->starts && !shows_a_gpu(&parser->run) &&
        parser->report->incident_count == parser->first_incident)
        place = paste->first_figures;
    if (place.line && !paste->unread && !parser->fatal_error && !parser->follows_failure)
        paste->unread = pool_printf(parser->report->pool, "Line %zu: %s", place.line_number,
                                    parser_quote(parser, span_of(place.line)));
    paste->doubtful.line = NULL;
    paste->figure_lines = 0;
}

static void end_run(struct paste *paste)
{
    struct parser *parser = &paste->parser;
    if (parser->reader && parser->reader->finish)
        parser->reader->finish(parser);
    if (parser->reader && parser->run.count && parser->run.count < parser->gpus_announced)
        parser_note(parser, "%.*s found %zu GPUs, and the text shows %zu.",
                    (int)strcspn(parser->reader->tool, " "), parser->reader->tool,
                    parser->gpus_announced, parser->run.count);
    if (parser->fatal_error && parser->reader && parser->run.count)
        mark_unfinished(&parser->run, parser->reader->tool, parser->fatal_error);
    else if (parser->fatal_error && !paste->fatal_error)
        paste->fatal_error = pool_strdup(parser->report->pool, parser->fatal_error);

    for (size_t i = 0; i < parser->run.count; i++) {
        struct facts *facts = &parser->run.gpus[i].device->facts;
        facts_set_text(facts, FACT_DRIVER_VERSION, parser->driver_version, SOURCE_LOG);
        facts_set_text(facts, FACT_CUDA_VERSION, parser->cuda_version, SOURCE_LOG);
    }
    keep_unread(paste);
    paste->tools |= bit_of(parser->reader);
    paste->conflicts |= gpu_list_conflicts(&paste->gpu_list, paste->earlier_gpus, &parser->run);
    gpu_list_join(&paste->gpu_list, &parser->run);
    report_free(parser->run.report);
}

/* With no `reader`, for text that is no tool's. */
static void begin_run(struct paste *paste, const struct log_reader *reader)
{
    struct parser *parser = &paste->parser;
    parser->reader = reader;
    parser->run.report = report_new("explain");
    parser->run.count = parser->row_count = parser->gpus_announced = 0;
    parser->run.omissions = (struct omissions){0};
    parser->follows_failure = false;
    parser->spare_row = NULL;
    parser->pool = parser->run.report->pool;
    parser->state = reader ? pool_alloc(parser->pool, reader->state_bytes) : NULL;
    parser->driver_version = parser->cuda_version = parser->fatal_error = NULL;
    if (reader && !paste->first_tool)
        paste->first_tool = reader->tool;
}

static void next_run(struct paste *paste, const struct log_reader *reader)
{
    end_run(paste);
    begin_run(paste, reader);
}

static enum claim claim_of(const struct log_reader *reader, const char *line)
{
    if (scan_any(line, reader->starts))
        return CLAIM_START;
    if (scan_any(line, reader->marks))
        return CLAIM_LINE;
    return reader->claim ? reader->claim(line) : CLAIM_NONE;
}

static const struct log_reader *reader_of_line(const struct log_reader *present, const char *line,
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
static const struct log_reader *owner_of_device_list(struct line_cursor place)
{
    while (place.line && lists_device(place.line))
        place = place_after(place);

    enum claim claim = CLAIM_NONE;
    const struct log_reader *reader = place.line ? reader_of_line(NULL, place.line, &claim) : NULL;
    return reader && reader->lists_devices && claim == CLAIM_LINE ? reader : NULL;
}

/* Returns whether a reader claims the line. */
static bool choose_reader(struct paste *paste, struct line_cursor place)
{
    const char *line = place.line;
    const struct log_reader *present = paste->parser.reader, *reader;
    bool was_in_list = paste->in_device_list, starts_anew;
    paste->in_device_list = lists_device(line);
    if (paste->in_device_list) {
        reader = was_in_list ? NULL : owner_of_device_list(place);
        starts_anew = paste->parser.run.count > 0;
    } else {
        enum claim claim = CLAIM_NONE;
        reader = reader_of_line(present, line, &claim);
        starts_anew = claim == CLAIM_START;
    }

    if (reader && (reader != present || starts_anew))
        next_run(paste, reader);
    return reader;
}

static bool is_long_enough(const char *line)
{
    return strnlen(line, SHORTEST_CLAIMED_LINE) == SHORTEST_CLAIMED_LINE;
}

static bool is_output(const char *line)
{
    enum claim claim;
    return is_long_enough(line) &&
           (is_failure(line) || kernel_log_claims(line) || reader_of_line(NULL, line, &claim));
}

/* As dmesg prints it, to the microsecond. */
static bool is_uptime(const char *text)
{
    struct span fraction;
    return scan(text, "[ %u.%s]", &(size_t){0}, &fraction) && fraction.length == strlen("000000");
}

static void read_output(struct paste *paste, const struct task_output *output)
{
    struct parser *parser = &paste->parser;
    parser->task = output->task;
    paste->in_device_list = false;
    begin_run(paste, NULL);
    for (struct line_cursor place = place_at_start(output->first), next; place.line; place = next) {
        next = place_after(place);
        parser->line_number = place.line_number;
        parser->stamp = place.stamp;
        parser->on_last_line = !next.line;
        paste->saw_kernel_line |= is_uptime(place.stamp.length ? place.stamp.text : place.line);
        if (kernel_log_read(paste->kernel_log, place.stamp, place.line)) {
            paste->tools |= bit_of(&kernel_log_reader);
            continue;
        }
        if (is_long_enough(place.line)) {
            bool is_own = parser->reader && scan_any(place.line, parser->reader->own_failures);
            if (!is_own && failure_read(parser, &paste->gpu_list, place.line)) {
                next_run(paste, NULL);
                parser->follows_failure = paste->saw_failure = true;
                continue;
            }
            watch_for_unread(paste, place, choose_reader(paste, place));
        }
        if (parser->reader)
            parser->reader->read(parser, place.line);
    }
    kernel_log_end_source(paste->kernel_log);
    end_run(paste);
}

static bool shows_something(const struct paste *paste)
{
    return shows_a_gpu(&paste->gpu_list) || paste->parser.shows_machine ||
           paste->parser.report->incident_count > paste->parser.first_incident;
}

/* Why the report may lack a fault of the host just read, or NULL. */
static const char *unfinished_because(const struct paste *paste)
{
    if (paste->fatal_error)
        return paste->fatal_error;
    if (paste->gpu_list.omissions.unread)
        return pool_printf(paste->parser.report->pool,
                           "the text holds too much for one machine, and %zu GPUs or figures were "
                           "not read; give each machine its own file",
                           paste->gpu_list.omissions.unread);
    return paste->parser.gap;
}

static void begin_host(struct paste *paste, const char *name)
{
    struct parser *parser = &paste->parser;
    paste->gpu_list = (struct gpu_list){.report = parser->report};
    paste->fatal_error = paste->unread = parser->gap = NULL;
    parser->host = name;
    parser->shows_machine = false;
    parser->first_incident = parser->report->incident_count;
}

static void read_host(struct paste *paste, const struct host_text *host)
{
    for (size_t i = 0; i < host->output_count; i++)
        read_output(paste, host->outputs[i]);
}

/* Returns whether the host has anything to report. One that the text names always has. */
static bool end_host(struct paste *paste, bool is_named)
{
    struct parser *parser = &paste->parser;
    bool has_other_ranks =
        parser->rank_hosts &&
        rank_hosts_claim(parser->rank_hosts, parser->host, paste->has_one_host, &paste->gpu_list);
    if (kernel_log_join_paste(paste->kernel_log, &paste->gpu_list, parser->host) &&
        !paste->first_tool)
        paste->first_tool = kernel_log_reader.tool;
    paste->kernel_log = kernel_log_new(paste->kernel_log->pool);

    /* Damaged output that ends in a crash is refused for its damage, which says more. */
    bool shown = shows_something(paste) || (paste->unread && !paste->first_tool);
    bool usable = shown || is_named || (paste->fatal_error && !parser->gap);
    const char *reason = unfinished_because(paste);
    usable |= has_other_ranks && reason;
    if (usable && (reason || !shown))
        mark_unfinished(&paste->gpu_list, paste->first_tool,
                        reason ? reason : "this host printed nothing that could be read");
    if ((usable || has_other_ranks) && paste->unread)
        parser_fail(parser, (struct incident){.kind = INCIDENT_UNREAD, .seen = paste->unread});
    gpu_list_close(&paste->gpu_list, parser->host);
    paste->repeats_left_out += paste->gpu_list.omissions.harmless;
    return usable;
}

static bool refuse(const struct paste *paste, struct error *error)
{
    if (paste->lines.end == paste->lines.first)
        return fail(error, ERROR_INPUT, "it is empty");
    if (paste->parser.cause)
        return fail(error, ERROR_INPUT, "%s", paste->parser.cause);
    if (report_json_likely(paste->lines.first, (size_t)(paste->lines.end - paste->lines.first)))
        return fail(error, ERROR_INPUT,
                    "it is a gpugauge report, and --encoding is for logs; save it as UTF-8");
    if (paste->first_tool)
        return fail(error, ERROR_INPUT,
                    "it starts as the output of %s but holds no figures: it is cut short, or has "
                    "lost its line breaks",
                    paste->first_tool);
    if (paste->saw_kernel_line)
        return fail(error, ERROR_INPUT,
                    "it is a kernel log with no message of NVIDIA's or AMD's driver, so it says "
                    "nothing of a GPU; 'journalctl -k -b' gives the whole of this boot's");
    return fail(error, ERROR_INPUT, "it holds no output of %s",
                import_tool_names(paste->parser.report->pool));
}

static void note_omissions(const struct paste *paste, struct report *report)
{
    if (paste->parser.left_out)
        report_add_note(report, "Passed over, having no counterpart in the report: %s.",
                        paste->parser.left_out);
    if (paste->repeats_left_out)
        report_add_note(report,
                        "After %d figures of one kind, only the lowest and the highest are kept: "
                        "%zu later figures between them were left out.",
                        REPEATS_KEPT_WHOLE, paste->repeats_left_out);
    if (paste->parser.notes_left_out)
        report_add_note(report, "%zu more remarks on the text are not shown.",
                        paste->parser.notes_left_out);
}

static bool read_lines(struct paste *paste, const char *text, size_t length, const char *encoding,
                       struct error *error)
{
    struct pool *pool = pool_new();
    const char *journal = journal_as_text(pool, text, &length);
    text = journal ? journal : text;
    char *plain = encoding ? NULL : system_log_as_text(text, length);
    bool is_text = lines_read(&paste->lines, plain ? plain : text, length, encoding, error);
    free(plain);
    pool_free(pool);
    if (is_text)
        bug_report_sift(&paste->lines, paste->kernel_log);
    return is_text;
}

/* A file may be named after one of the hosts in it, which its other lines need not be from. */
static const char *unlabelled_host(struct pool *pool, const struct host_texts *hosts,
                                   const char *host)
{
    for (size_t i = 0; i < hosts->count; i++)
        if (text_equal(hosts->items[i]->name, host))
            return pool_printf(pool, "%s (unlabelled)", host);
    return host;
}

bool import_log(struct report *report, const char *host, const char *text, size_t length,
                const char *encoding, struct error *error)
{
    struct paste paste = {.parser.report = report};
    struct pool *pool = pool_new();
    paste.kernel_log = kernel_log_new(pool);
    if (!read_lines(&paste, text, length, encoding, error)) {
        pool_free(pool);
        return false;
    }

    struct host_texts hosts;
    bool usable = false;
    if (hosts_split(&hosts, pool, &paste.lines, is_output, error)) {
        paste.has_one_host = hosts.count == 1;
        paste.parser.rank_hosts = rank_hosts_new();
        for (size_t i = 0; i < hosts.count; i++) {
            const char *name = hosts.items[i]->name;
            begin_host(&paste, name ? name : unlabelled_host(pool, &hosts, host));
            read_host(&paste, hosts.items[i]);
            usable |= end_host(&paste, name);
        }
        usable |= rank_hosts_close(paste.parser.rank_hosts, report);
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

static bool conclude(struct report *report, const char *card, struct error *error)
{
    if (card && !spec_assume_card(report, card, error))
        return false;
    for (size_t i = 0; i < report->device_count; i++)
        catalogue_apply(report->devices[i]);
    diagnose(report);
    return true;
}

bool import_diagnosed(struct report *report, const char *text, size_t length, const char *encoding,
                      const char *card, struct error *error)
{
    return import_log(report, report->host, text, length, encoding, error) &&
           conclude(report, card, error);
}

struct machine_logs {
    struct paste paste;
    const char *named_host; /* by the texts themselves */
};

struct machine_logs *machine_logs_begin(struct report *report)
{
    struct machine_logs *logs = pool_alloc(report->pool, sizeof(*logs));
    logs->paste.parser.report = report;
    logs->paste.kernel_log = kernel_log_new(report->pool);
    begin_host(&logs->paste, report->host);
    return logs;
}

/* One text may give a host's name with its domain, and another without. */
static bool take_host_name(struct machine_logs *logs, const char *name)
{
    if (!logs->named_host)
        logs->named_host = pool_strdup(logs->paste.parser.report->pool, name);
    size_t length = name ? strcspn(name, ".") : 0;
    return !name || (length == strcspn(logs->named_host, ".") &&
                     strncasecmp(name, logs->named_host, length) == 0);
}

bool machine_logs_add(struct machine_logs *logs, const char *text, size_t length,
                      const char *encoding)
{
    struct paste *paste = &logs->paste;
    if (!read_lines(paste, text, length, encoding, NULL))
        return false;

    struct pool *pool = pool_new();
    struct host_texts hosts;
    bool is_one = hosts_split(&hosts, pool, &paste->lines, is_output, NULL) && hosts.count == 1 &&
                  take_host_name(logs, hosts.lone_name);
    if (is_one) {
        struct report *others = report_new("explain");
        paste->parser.rank_hosts = rank_hosts_new();
        read_host(paste, hosts.items[0]);
        rank_hosts_claim(paste->parser.rank_hosts, NULL, true, &paste->gpu_list);
        is_one = !rank_hosts_close(paste->parser.rank_hosts, others);
        paste->parser.rank_hosts = NULL;
        report_free(others);
    }
    pool_free(pool);
    free(paste->lines.first);

    is_one = is_one && !paste->conflicts && !(paste->tools & paste->earlier_tools);
    paste->earlier_tools |= paste->tools;
    paste->tools = 0;
    paste->earlier_gpus = paste->gpu_list.count;
    return is_one;
}

bool machine_logs_end(struct machine_logs *logs, const char *card, struct error *error)
{
    struct report *report = logs->paste.parser.report;
    end_host(&logs->paste, true);
    note_omissions(&logs->paste, report);
    return conclude(report, card, error);
}

const char *import_tool_at(size_t index, const char **about)
{
    for (size_t i = 0; readers[i]; i++) {
        *about = readers[i]->about;
        if (*about && index-- == 0)
            return readers[i]->listed_as ? readers[i]->listed_as : readers[i]->tool;
    }
    return NULL;
}

const char *import_tool_names(struct pool *pool)
{
    const char *names = NULL, *name, *about;
    for (size_t i = 0; (name = import_tool_at(i, &about)); i++)
        names = pool_join(pool, names, import_tool_at(i + 1, &about) ? ", " : " or ", name);
    return names;
}
