#include "import/reader.h"

#include "base/text.h"
#include "base/units.h"

#define MOST_ROWS 50000 /* of one run; every test on every pair of 72 GPUs gives fewer */
#define MOST_NOTES 20
#define QUOTE_MOST_BYTES 160
#define NAME_MOST_BYTES 96
#define LEFT_OUT_MOST_BYTES 600

/* A thousand times what any device reaches, and a second for any latency. */
#define IMPOSSIBLE_BYTES_PER_S 1e17
#define IMPOSSIBLE_OPS_PER_S 1e19
#define IMPOSSIBLE_LATENCY_S 1.0

/* What the OpenCL and SYCL drivers of CPUs call their devices. */
static const char *const cpu_marks[] = {"CPU",      "-Core Processor", "pthread", "cpu-",
                                        "Core(TM)", "Xeon(R)",         "EPYC",    "llvmpipe"};

static const char *shortened(struct pool *pool, struct span text, size_t most_bytes)
{
    size_t length = min_size(text.length, most_bytes);
    while (length && length < text.length && (text.text[length] & 0xC0) == 0x80)
        length--;
    while (length && text.text[length - 1] == ' ')
        length--;
    return text_printable(pool, pool_strndup(pool, text.text, length));
}

const char *parser_quote(struct parser *parser, struct span text)
{
    return shortened(parser->pool, text, QUOTE_MOST_BYTES);
}

void gather_json(struct parser *parser, const char *line)
{
    struct gathered_json *state = parser->state;
    if (!state->length && *line != '{') /* the brace was on the line before */
        POOL_PUSH(parser->pool, state->text, state->length, '{');
    for (; *line; line++)
        POOL_PUSH(parser->pool, state->text, state->length, *line);
}

struct log_gpu *parser_new_gpu(struct parser *parser, size_t number)
{
    struct log_gpu *gpu = gpu_list_add(&parser->run, "cuda");
    if (gpu) {
        gpu->numbers[parser->reader->numbering] = number;
        gpu->task = parser->task;
    }
    return gpu;
}

struct log_gpu *parser_gpu(struct parser *parser, size_t number)
{
    for (size_t i = parser->run.count; i-- > 0;)
        if (parser->run.gpus[i].numbers[parser->reader->numbering] == number)
            return &parser->run.gpus[i];
    return parser_new_gpu(parser, number);
}

struct log_gpu *parser_named_gpu(struct parser *parser, size_t number, struct span name)
{
    struct log_gpu *gpu = parser_gpu(parser, number);
    if (gpu && gpu->device->name) {
        if (span_is(name, gpu->device->name))
            return gpu;
        gpu = parser_new_gpu(parser, number);
    }
    gpu_set_name(gpu, name);
    return gpu;
}

struct link *parser_link(struct parser *parser, struct log_gpu *from, struct log_gpu *to)
{
    return from && to && from != to ? gpu_list_link(&parser->run, from, to) : NULL;
}

void gpu_set_name(struct log_gpu *gpu, struct span name)
{
    if (!gpu || !name.length)
        return;
    struct device *device = gpu->device;
    device->name = shortened(device->pool, name, NAME_MOST_BYTES);

    for (size_t i = 0; i < ARRAY_SIZE(cpu_marks); i++)
        if (strstr(device->name, cpu_marks[i]))
            gpu_make_cpu(gpu);

    const char *slice = strstr(device->name, " MIG ");
    if (slice)
        facts_set_text(&device->facts, FACT_MIG_PROFILE, slice + strlen(" MIG "), SOURCE_LOG);
}

void gpu_set_address(struct log_gpu *gpu, size_t domain, size_t bus, size_t slot)
{
    if (!gpu || bus > 0xFF || slot > 0x1F)
        return;
    gpu->address = (uint64_t)domain << 16 | bus << 8 | slot;
    facts_set_text(&gpu->device->facts, FACT_PCI_ADDRESS,
                   pool_printf(gpu->device->pool, "%04zx:%02zx:%02zx.0", domain, bus, slot),
                   SOURCE_LOG);
}

bool gpu_scan_address(struct log_gpu *gpu, const char *text)
{
    size_t domain, bus, slot;
    if (!scan(text, "%x:%x:%x", &domain, &bus, &slot))
        return false;
    gpu_set_address(gpu, domain, bus, slot);
    return true;
}

void gpu_set_number(struct log_gpu *gpu, const char *fact, double number)
{
    if (gpu && known(number) && number >= 0)
        merge_fact(&gpu->device->facts,
                   &(struct fact){fact, FACT_IS_NUMBER, number, NULL, SOURCE_LOG});
}

void gpu_add_to_number(struct log_gpu *gpu, const char *fact, double number)
{
    if (gpu)
        gpu_set_number(gpu, fact, number + known_or(facts_number(&gpu->device->facts, fact), 0));
}

void gpu_set_text(struct log_gpu *gpu, const char *fact, const char *text)
{
    if (gpu)
        merge_fact(&gpu->device->facts, &(struct fact){fact, FACT_IS_TEXT, 0, text, SOURCE_LOG});
}

void gpu_set_flag(struct log_gpu *gpu, const char *fact, bool flag)
{
    if (gpu)
        merge_fact(&gpu->device->facts, &(struct fact){fact, FACT_IS_FLAG, flag, NULL, SOURCE_LOG});
}

void gpu_set_driver_model(struct log_gpu *gpu, struct span word)
{
    static const char *const models[] = {"WDDM", "TCC", "MCDM"};
    for (size_t i = 0; i < ARRAY_SIZE(models); i++)
        if (span_is(word, models[i]))
            gpu_set_text(gpu, FACT_DRIVER_MODEL, models[i]);
}

void gpu_set_capability(struct log_gpu *gpu, size_t major, size_t minor)
{
    gpu_set_text(gpu, FACT_COMPUTE_CAPABILITY,
                 pool_printf(gpu->device->pool, "%zu.%zu", major, minor));
}

void gpu_make_cpu(struct log_gpu *gpu)
{
    gpu->backend = "cpu";
    facts_set_text(&gpu->device->facts, FACT_KIND, "cpu", SOURCE_LOG);
}

static double impossible_from(const char *unit)
{
    if (text_equal(unit, UNIT_SECONDS))
        return IMPOSSIBLE_LATENCY_S;
    return text_equal(unit, UNIT_BYTES_PER_S) ? IMPOSSIBLE_BYTES_PER_S : IMPOSSIBLE_OPS_PER_S;
}

bool parser_has_figures(const struct parser *parser)
{
    const struct gpu_list *run = &parser->run;
    return run->count && (run->gpus[0].device->measurements.count || run->gpus[0].links);
}

void row_set_figure(struct measurement *row, double value)
{
    if (value > 0 && value < impossible_from(row->unit))
        measurement_succeed(row, value);
    else if (known(value))
        measurement_give_up(row, STATUS_ERROR, "%s printed an impossible figure, %g %s", row->tool,
                            value, row->unit);
    else
        measurement_give_up(row, STATUS_ERROR,
                            "%s printed an impossible figure, not a finite number", row->tool);
}

void row_set_printed(struct measurement *row, double number, const char *unit)
{
    if (row->status == STATUS_OK)
        facts_set_text(&row->conditions, CONDITION_PRINTED,
                       pool_printf(row->pool, "%s %s", grouped(number, 4).text, unit), NULL);
}

struct measurement *parser_add(struct parser *parser, struct measurements *rows, const char *id,
                               double value)
{
    if (++parser->row_count > MOST_ROWS) {
        if (!parser->spare_row)
            parser->spare_row = measurements_add(&(struct measurements){.pool = rows->pool}, id);
        parser->run.omissions.unread++;
        return parser->spare_row;
    }
    struct measurement *row = measurements_add(&(struct measurements){.pool = rows->pool}, id);
    row->tool = parser->reader->tool;
    row_set_figure(row, value);
    POOL_PUSH(rows->pool, rows->items, rows->count, row);
    return row;
}

bool parser_cut_short(struct parser *parser, const char *figure)
{
    if (!parser->on_last_line)
        return false;
    size_t digits = strspn(figure, "0123456789,");
    if (figure[digits + (figure[digits] == '.')] || memchr(figure, ',', digits))
        return false;
    parser_reject(parser, "the text ends in the middle of a figure");
    return true;
}

void parser_note(struct parser *parser, const char *format, ...)
{
    struct report *report = parser->report;
    char note[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note, sizeof(note), format, arguments);
    va_end(arguments);

    for (size_t i = 0; i < report->note_count; i++)
        if (text_equal(report->notes[i], note))
            return;
    if (report->note_count < MOST_NOTES)
        report_add_note(report, "%s", note);
    else
        parser->notes_left_out++;
}

void parser_reject(struct parser *parser, const char *why_format, ...)
{
    if (parser->cause && parser->gap && parser->report->note_count >= MOST_NOTES) {
        parser->notes_left_out++;
        return;
    }

    va_list arguments;
    va_start(arguments, why_format);
    const char *why = pool_vprintf(parser->pool, why_format, arguments);
    va_end(arguments);

    parser_note(parser, "Line %zu was not used: %s.", parser->line_number, why);
    const char *cause = pool_printf(parser->report->pool, "line %zu: %s", parser->line_number, why);
    if (!parser->cause)
        parser->cause = cause;
    if (!parser->gap && !parser->on_last_line)
        parser->gap = cause;
}

void parser_break_off(struct parser *parser, const char *message)
{
    if (parser->fatal_error)
        return;
    parser->fatal_error = parser_quote(parser, span_of(message));
    parser_note(parser, "Line %zu: %s failed: %s.", parser->line_number,
                parser->reader ? parser->reader->tool : "a program", parser->fatal_error);
}

void parser_leave_out(struct parser *parser, struct span what)
{
    const char *list = parser->left_out;
    if (list && memmem(list, strlen(list), what.text, min_size(what.length, QUOTE_MOST_BYTES)))
        return;
    if (list && strlen(list) > LEFT_OUT_MOST_BYTES)
        parser->notes_left_out++;
    else
        parser->left_out = pool_join(parser->report->pool, list, "; ", parser_quote(parser, what));
}

void parser_fail(struct parser *parser, struct incident incident)
{
    struct report *report = parser->report;
    for (size_t i = parser->first_incident; i < report->incident_count; i++)
        if (report->incidents[i].kind == incident.kind)
            return;
    incident.host = pool_strdup(report->pool, parser->host);
    incident.seen = pool_strdup(report->pool, incident.seen);
    report_add_incident(report, incident);
}
