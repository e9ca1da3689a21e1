#include "render/render.h"

#include "model/json.h"
#include "model/report_types.h"
#include "os/locale.h"
#include "render/formats.h"

struct format {
    const char *name;
    const char *extensions[2];
    page_drawer *draw; /* a format draws the page of its medium, or else writes the report itself */
    enum medium medium;
    report_writer *write;
};

static void write_json(const struct report *report, FILE *stream)
{
    report_write_json(report, stream, true);
}

static const struct format formats[] = {
    {"text", {".txt"}, draw_text, .medium = MEDIUM_TERMINAL},
    {"json", {".json"}, .write = write_json},
    {"csv", {".csv"}, .write = write_csv},
    {"markdown", {".md", ".markdown"}, draw_markdown, .medium = MEDIUM_POST},
    {"prometheus", {".prom"}, .write = write_prometheus},
    {"html", {".html", ".htm"}, draw_html, .medium = MEDIUM_DOCUMENT},
    {"nodelist", {".nodelist"}, .write = write_nodelist},
};

const struct format *format_by_name(const char *name)
{
    for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
        if (text_equal(formats[i].name, name))
            return &formats[i];
    return NULL;
}

const char *format_of_path(const char *path)
{
    const char *extension = strrchr(path, '.');
    for (size_t i = 0; extension && i < ARRAY_SIZE(formats); i++)
        for (size_t j = 0; j < ARRAY_SIZE(formats[i].extensions); j++)
            if (formats[i].extensions[j] && strcasecmp(formats[i].extensions[j], extension) == 0)
                return formats[i].name;
    return NULL;
}

const char *format_name_at(size_t index)
{
    return index < ARRAY_SIZE(formats) ? formats[index].name : NULL;
}

bool render(const struct report *report, const struct format *format,
            const struct render_options *options, FILE *stream)
{
    /* A program that links the library may have chosen a locale with a decimal comma. */
    void *locale = c_locale_enter();
    bool for_others = format->medium != MEDIUM_TERMINAL && !options->identify;
    struct report *copy = options->anonymous ? anonymous_copy(report, false)
                          : for_others       ? shareable_copy(report)
                                             : NULL;
    if (report_type(report)->view == VIEW_BANDWIDTH_TEST &&
        (format->draw == draw_text || format->write == write_csv)) {
        write_bandwidth_test(report, format->write == write_csv, stream);
    } else if (format->draw) {
        struct page *page = layout_report(copy ? copy : report, options, format->medium);
        format->draw(page, stream);
        pool_free(page->pool);
    } else {
        format->write(copy ? copy : report, stream);
    }
    report_free(copy);
    c_locale_leave(locale);
    return fflush(stream) == 0 && !ferror(stream);
}
