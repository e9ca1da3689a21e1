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
    bool shared; /* it is made to be sent to others */
};

static void write_json(const struct report *report, FILE *stream)
{
    report_write_json(report, stream, true);
}

static const struct format formats[] = {
    {"text", {".txt"}, draw_text, .medium = MEDIUM_TERMINAL},
    {"json", {".json"}, .write = write_json},
    {"csv", {".csv"}, .write = write_csv},
    {"markdown", {".md", ".markdown"}, draw_markdown, MEDIUM_POST, .shared = true},
    {"prometheus", {".prom"}, .write = write_prometheus},
    {"html", {".html", ".htm"}, draw_html, MEDIUM_DOCUMENT, .shared = true},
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
    struct report *copy = options->anonymous                     ? anonymous_copy(report, false)
                          : format->shared && !options->identify ? shareable_copy(report)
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
