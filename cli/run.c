/* Running a request as a program should: with progress, and open to signals. */
#include "cli.h"
#include "measure/watch.h"
#include "os/child.h"
#include "os/console.h"

#define ERASE_LINE_END "\033[K"
#define ERASE_BELOW "\033[J"

/* A line for each device at work, redrawn in place. */
static struct progress_line {
    char device[32];
    char text[256];
} lines[64];
static FILE *screen;
static bool appended;
static size_t line_count, drawn_count;

static const char *back_to_start(struct pool *pool)
{
    return drawn_count > 1 ? pool_printf(pool, "\r\033[%zuA", drawn_count - 1) : "\r";
}

/* In one write, and never into the last column: a wrapped line could not be taken back. */
static void draw(struct pool *pool)
{
    struct console_size size = console_size(screen);
    const char *frame = back_to_start(pool);
    drawn_count = min_size(line_count, size.rows);
    for (size_t i = 0; i < drawn_count; i++) {
        const char *text = screen_line(pool, lines[i].text, size.columns - 1);
        frame = pool_printf(pool, "%s%s%s" ERASE_LINE_END, frame, i ? "\n" : "", text);
    }
    fputs(frame, screen);
    fflush(screen);
}

/* A step of no device holds the first line only until a device takes it. */
static struct progress_line *line_of(const char *device)
{
    size_t i = 0;
    while (i < line_count && *lines[i].device && !text_equal(lines[i].device, device))
        i++;
    i = min_size(i, ARRAY_SIZE(lines) - 1);
    line_count = max_size(line_count, i + 1);
    snprintf(lines[i].device, sizeof(lines[i].device), "%s", device);
    return &lines[i];
}

static void progress_show(const char *device, const char *step, const char *detail, double fraction,
                          void *context)
{
    (void)context;
    struct pool *pool = pool_new();
    const char *text = device;
    if (known(fraction))
        text = pool_join(pool, text, " ", pool_printf(pool, "%3.0f%%", floor(fraction * 100)));
    text = pool_join(pool, text, "  ", step ? step : "");
    if (detail)
        text = pool_join(pool, text, "  ", detail);

    struct progress_line *line = line_of(device ? device : "");
    snprintf(line->text, sizeof(line->text), "%s", text);
    draw(pool);
    pool_free(pool);
}

static void samples_redraw(const char *device, const char *step, const char *detail,
                           double fraction, void *context)
{
    (void)device, (void)fraction, (void)context;
    if (!text_equal(step, WATCH_STEP))
        return;
    struct pool *pool = pool_new();
    char *rest = pool_strdup(pool, detail);
    for (line_count = 0; rest && line_count < ARRAY_SIZE(lines); line_count++)
        snprintf(lines[line_count].text, sizeof(lines[0].text), "%s", strsep(&rest, "\n"));
    draw(pool);
    pool_free(pool);
}

/* The headings come again only if they change. A reader that has gone ends the run. */
static void samples_append(const char *device, const char *step, const char *detail,
                           double fraction, void *request)
{
    static char headings[sizeof(lines[0].text)];
    (void)device, (void)fraction;
    if (!text_equal(step, WATCH_STEP))
        return;
    const char *rows = detail;
    for (int i = 0; i < WATCH_HEADING_LINES; i++)
        rows += strcspn(rows, "\n") + 1;
    fprintf(screen, "%s\n", *headings && text_starts(detail, headings) ? rows : detail);
    snprintf(headings, sizeof(headings), "%.*s", (int)(rows - detail), detail);
    if (fflush(screen) != 0)
        gg_request_cancel(request);
    appended = true;
}

static void progress_erase(void)
{
    if (appended)
        fputc('\n', screen);
    if (drawn_count == 0)
        return;

    struct pool *pool = pool_new();
    fprintf(screen, "%s" ERASE_BELOW, back_to_start(pool));
    fflush(screen);
    pool_free(pool);
    line_count = drawn_count = 0;
}

static gg_request *_Atomic running;

void cli_complain(const char *format, ...)
{
    struct pool *pool = pool_new();
    va_list arguments;
    va_start(arguments, format);
    char *rest = pool_vprintf(pool, format, arguments);
    va_end(arguments);

    for (const char *prefix = "gpugauge: "; rest; prefix = "")
        fprintf(stderr, "%s%s\n", prefix, screen_line(pool, strsep(&rest, "\n"), SIZE_MAX));
    fflush(stderr);
    pool_free(pool);
}

static void cancel_running(int signal_number)
{
    (void)signal_number;
    gg_request *request = atomic_load(&running);
    if (request)
        gg_request_cancel(request);
}

static void follow(gg_request *request, FILE *stream)
{
    screen = stream;
    bool redraws = console_is_terminal(stream) && console_in_foreground(stream);
    if (request->command->shows_samples)
        gg_request_on_progress(request, redraws ? samples_redraw : samples_append, request);
    else if (redraws)
        gg_request_on_progress(request, progress_show, NULL);
}

gg_report *cli_run(gg_request *request, FILE *progress)
{
    if (request->command->uses_devices) {
        if (progress)
            follow(request, progress);
        atomic_store(&running, request);
        /* It stays until the exit: srun and timeout(1) can deliver a signal twice. */
        if (request->command->runs_program)
            child_relay_signals();
        else
            console_on_interrupt(cancel_running);
    }

    gg_report *report;
    gg_status status = gg_run(request, &report);
    atomic_store(&running, NULL);
    progress_erase();
    if (status != GG_OK)
        cli_complain("%s", gg_request_error(request));
    return report;
}
