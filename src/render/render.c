#include "render/render.h"

#include "model/json.h"
#include "model/report_types.h"
#include "os/locale.h"
#include "render/formats.h"

struct format {
    const char *name;
    const char *extensions[2];
    format_writer *write;
    bool shared; /* it is made to be sent to others */
};

static void write_json(const struct report *report, const struct render_options *options,
                       FILE *stream)
{
    (void)options;
    report_write_json(report, stream, true);
}

static const struct format formats[] = {
    {"text", {".txt"}, write_text, .shared = false},
    {"json", {".json"}, write_json, .shared = false},
    {"csv", {".csv"}, write_csv, .shared = false},
    {"markdown", {".md", ".markdown"}, write_markdown, .shared = true},
    {"prometheus", {".prom"}, write_prometheus, .shared = false},
    {"html", {".html", ".htm"}, write_html, .shared = true},
    {"nodelist", {".nodelist"}, write_nodelist, .shared = false},
};

const struct format *format_by_name(const char *name)
{
    for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
        if (text_equal(formats[i].name, name))
            return &formats[i];
    return NULL;
}

const struct format *format_by_extension(const char *path)
{
    const char *extension = strrchr(path, '.');
    for (size_t i = 0; extension && i < ARRAY_SIZE(formats); i++)
        for (size_t j = 0; j < ARRAY_SIZE(formats[i].extensions); j++)
            if (formats[i].extensions[j] && strcasecmp(formats[i].extensions[j], extension) == 0)
                return &formats[i];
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
    struct report *copy = options->anonymous                     ? anonymous_copy(report)
                          : format->shared && !options->identify ? shareable_copy(report)
                                                                 : NULL;
    if (report_type(report)->view == VIEW_BANDWIDTH_TEST &&
        (format->write == write_text || format->write == write_csv))
        write_bandwidth_test(report, format->write == write_csv, stream);
    else
        format->write(copy ? copy : report, options, stream);
    report_free(copy);
    c_locale_leave(locale);
    return fflush(stream) == 0 && !ferror(stream);
}
