#include "progress.h"

#include "command/line.h"
#include "os/console.h"

#define ERASE_LINE_END "\033[K"
#define ERASE_BELOW "\033[J"

bool progress_possible(void)
{
    return console_is_terminal(stderr) && console_in_foreground(stderr);
}

static const char *back_to_start(struct pool *pool, const struct progress *progress)
{
    return progress->drawn_count > 1 ? pool_printf(pool, "\r\033[%zuA", progress->drawn_count - 1)
                                     : "\r";
}

/* In one write, and never into the last column: a wrapped line could not be taken back. */
static void draw(struct pool *pool, struct progress *progress)
{
    struct console_size size = console_size(stderr);
    const char *frame = back_to_start(pool, progress);
    progress->drawn_count = min_size(progress->line_count, size.rows);
    for (size_t i = 0; i < progress->drawn_count; i++) {
        const char *text = screen_line(pool, progress->lines[i].text, size.columns - 1);
        frame = pool_printf(pool, "%s%s%s" ERASE_LINE_END, frame, i ? "\n" : "", text);
    }
    fputs(frame, stderr);
}

/* A step of no device holds the first line only until a device takes it. */
static struct progress_line *line_of(struct progress *progress, const char *device)
{
    size_t i = 0;
    while (i < progress->line_count && *progress->lines[i].device &&
           !text_equal(progress->lines[i].device, device))
        i++;
    i = min_size(i, ARRAY_SIZE(progress->lines) - 1);
    progress->line_count = max_size(progress->line_count, i + 1);
    snprintf(progress->lines[i].device, sizeof(progress->lines[i].device), "%s", device);
    return &progress->lines[i];
}

void progress_show(const char *device, const char *step, const char *detail, double fraction,
                   void *context)
{
    struct pool *pool = pool_new();
    const char *text = device;
    if (known(fraction))
        text = pool_join(pool, text, " ", pool_printf(pool, "%3.0f%%", floor(fraction * 100)));
    text = pool_join(pool, text, "  ", step ? step : "");
    if (detail)
        text = pool_join(pool, text, "  ", detail);

    struct progress_line *line = line_of(context, device ? device : "");
    snprintf(line->text, sizeof(line->text), "%s", text);
    draw(pool, context);
    pool_free(pool);
}

void progress_erase(struct progress *progress)
{
    if (progress->drawn_count == 0)
        return;

    struct pool *pool = pool_new();
    fprintf(stderr, "%s" ERASE_BELOW, back_to_start(pool, progress));
    pool_free(pool);
    progress->line_count = progress->drawn_count = 0;
}
