#include "import/reader.h"

#include <stdio.h>

#include "base/text.h"
#include "base/units.h"

#define MOST_ROWS 50000 /* of one run; every test on every pair of 64 GPUs gives fewer */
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

const char *reading_quote(struct reading *reading, struct span text)
{
    return shortened(reading->pool, text, QUOTE_MOST_BYTES);
}

struct gpu *reading_new_gpu(struct reading *reading, size_t number)
{
    struct gpu *gpu = gpu_list_add(&reading->run, "cuda");
    if (gpu) {
        gpu->numbers[reading->reader->numbering] = number;
        gpu->task = reading->task;
    }
    return gpu;
}

struct gpu *reading_gpu(struct reading *reading, size_t number)
{
    for (size_t i = reading->run.count; i-- > 0;)
        if (reading->run.gpus[i].numbers[reading->reader->numbering] == number)
            return &reading->run.gpus[i];
    return reading_new_gpu(reading, number);
}

struct gpu *reading_named_gpu(struct reading *reading, size_t number, struct span name)
{
    struct gpu *gpu = reading_gpu(reading, number);
    if (gpu && gpu->device->name) {
        if (span_is(name, gpu->device->name))
            return gpu;
        gpu = reading_new_gpu(reading, number);
    }
    gpu_set_name(gpu, name);
    return gpu;
}

struct link *reading_link(struct reading *reading, struct gpu *from, struct gpu *to)
{
    return from && to && from != to ? gpu_list_link(&reading->run, from, to) : NULL;
}

void gpu_set_name(struct gpu *gpu, struct span name)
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

void gpu_set_address(struct gpu *gpu, size_t domain, size_t bus, size_t slot)
{
    if (!gpu || bus > 0xFF || slot > 0x1F)
        return;
    gpu->address = (uint64_t)domain << 16 | bus << 8 | slot;
    facts_set_text(&gpu->device->facts, FACT_PCI_ADDRESS,
                   pool_printf(gpu->device->pool, "%04zx:%02zx:%02zx.0", domain, bus, slot),
                   SOURCE_LOG);
}

bool gpu_scan_address(struct gpu *gpu, const char *text)
{
    size_t domain, bus, slot;
    if (!scan(text, "%x:%x:%x", &domain, &bus, &slot))
        return false;
    gpu_set_address(gpu, domain, bus, slot);
    return true;
}

void gpu_set_number(struct gpu *gpu, const char *fact, double number)
{
    if (gpu && known(number) && number >= 0)
        merge_fact(&gpu->device->facts,
                   &(struct fact){fact, FACT_IS_NUMBER, number, NULL, SOURCE_LOG});
}

void gpu_add_to_number(struct gpu *gpu, const char *fact, double number)
{
    if (gpu)
        gpu_set_number(gpu, fact, number + known_or(facts_number(&gpu->device->facts, fact), 0));
}

void gpu_set_text(struct gpu *gpu, const char *fact, const char *text)
{
    if (gpu)
        merge_fact(&gpu->device->facts, &(struct fact){fact, FACT_IS_TEXT, 0, text, SOURCE_LOG});
}

void gpu_set_flag(struct gpu *gpu, const char *fact, bool flag)
{
    if (gpu)
        merge_fact(&gpu->device->facts, &(struct fact){fact, FACT_IS_FLAG, flag, NULL, SOURCE_LOG});
}

void gpu_make_cpu(struct gpu *gpu)
{
    if (!gpu)
        return;
    gpu->backend = "cpu";
    facts_set_text(&gpu->device->facts, FACT_KIND, "cpu", SOURCE_LOG);
}

static double impossible_from(const char *unit)
{
    if (text_equal(unit, UNIT_SECONDS))
        return IMPOSSIBLE_LATENCY_S;
    return text_equal(unit, UNIT_BYTES_PER_S) ? IMPOSSIBLE_BYTES_PER_S : IMPOSSIBLE_OPS_PER_S;
}

bool reading_has_figures(const struct reading *reading)
{
    const struct gpu_list *run = &reading->run;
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

struct measurement *reading_add(struct reading *reading, struct measurements *rows, const char *id,
                                double value)
{
    if (reading->spare_row) {
        reading->run.omissions.unread++;
        return reading->spare_row;
    }

    struct measurements alone = {.pool = rows->pool};
    struct measurement *row = measurements_add(&alone, id);
    row->tool = reading->reader->tool;
    row_set_figure(row, value);
    if (++reading->row_count <= MOST_ROWS)
        POOL_PUSH(rows->pool, rows->items, rows->count, row);
    else
        reading->spare_row = row;
    reading->run.omissions.unread += reading->spare_row != NULL;
    return row;
}

bool reading_cut_short(struct reading *reading, const char *figure)
{
    if (!reading->on_last_line)
        return false;
    size_t digits = strspn(figure, "0123456789,");
    if (figure[digits + (figure[digits] == '.')] || memchr(figure, ',', digits))
        return false;
    reading_reject(reading, "the text ends in the middle of a figure");
    return true;
}

void reading_note(struct reading *reading, const char *format, ...)
{
    struct report *report = reading->report;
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
        reading->notes_left_out++;
}

void reading_reject(struct reading *reading, const char *why_format, ...)
{
    if (reading->cause && reading->gap && reading->report->note_count >= MOST_NOTES) {
        reading->notes_left_out++;
        return;
    }

    va_list arguments;
    va_start(arguments, why_format);
    const char *why = pool_vprintf(reading->pool, why_format, arguments);
    va_end(arguments);

    reading_note(reading, "Line %zu was not used: %s.", reading->line_number, why);
    const char *cause =
        pool_printf(reading->report->pool, "line %zu: %s", reading->line_number, why);
    if (!reading->cause)
        reading->cause = cause;
    if (!reading->gap && !reading->on_last_line)
        reading->gap = cause;
}

void reading_break_off(struct reading *reading, const char *message)
{
    if (reading->last_words)
        return;
    reading->last_words = reading_quote(reading, span_of(message));
    reading_note(reading, "Line %zu: %s failed: %s.", reading->line_number,
                 reading->reader ? reading->reader->tool : "a program", reading->last_words);
}

void reading_leave_out(struct reading *reading, struct span what)
{
    const char *list = reading->left_out;
    if (list && memmem(list, strlen(list), what.text, min_size(what.length, QUOTE_MOST_BYTES)))
        return;
    if (list && strlen(list) > LEFT_OUT_MOST_BYTES)
        reading->notes_left_out++;
    else
        reading->left_out =
            pool_join(reading->report->pool, list, "; ", reading_quote(reading, what));
}

void reading_fail(struct reading *reading, struct incident incident)
{
    struct report *report = reading->report;
    for (size_t i = reading->first_incident; i < report->incident_count; i++)
        if (report->incidents[i].kind == incident.kind)
            return;
    incident.host = pool_strdup(report->pool, reading->host);
    incident.seen = pool_strdup(report->pool, incident.seen);
    report_add_incident(report, incident);
}
