/* Takes figures from a report, and puts them into sentences in the words of the GPU's maker. */
#include "learn/readings.h"
#include "model/maker.h"

#define ALIKE 0.1 /* rates within this share of each other teach no difference */

static int capability_rank(const struct device *device)
{
    if (device_is_cpu(device))
        return 0;
    return 1 + !facts_true(&device->facts, FACT_INTEGRATED) + 2 * !device_is_bus_only(device);
}

const struct device *lessons_gpu(const struct report *report)
{
    const struct device *best = NULL;
    for (size_t i = 0; i < report->device_count; i++)
        if (capability_rank(report->devices[i]) > (best ? capability_rank(best) : 0))
            best = report->devices[i];
    return best;
}

const char *lesson_wording(struct pool *pool, const struct device *gpu, const char *text)
{
    /* NVIDIA's word, AMD's, and Intel's or else OpenCL's. */
    static const char *const words[][3] = {{"warp", "wavefront", "sub-group"},
                                           {"tensor core", "matrix core", "matrix engine"},
                                           {"Tensor core", "Matrix core", "Matrix engine"}};
    if (!text || !gpu || gpu_made_by(gpu, VENDOR_NVIDIA))
        return text;
    size_t own = gpu_made_by(gpu, VENDOR_AMD) ? 1 : 2;
    for (size_t i = 0; i < ARRAY_SIZE(words); i++)
        for (const char *at; (at = strstr(text, words[i][0]));)
            text = pool_printf(pool, "%.*s%s%s", (int)(at - text), text, words[i][own],
                               at + strlen(words[i][0]));
    return gpu_wording(pool, gpu, text);
}

void say(struct study *study, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *sentence = pool_vprintf(study->pool, format, arguments);
    va_end(arguments);
    if (!study->lacks_figure)
        study->said = pool_join(study->pool, study->said, " ",
                                lesson_wording(study->pool, study->gpu, sentence));
    study->lacks_figure = false;
}

static const char *figure(struct study *study, double value, struct quantity_text text)
{
    study->lacks_figure |= !known(value) || value <= 0;
    return pool_strdup(study->pool, text.text);
}

const char *as_quantity(struct study *study, double value, const char *unit)
{
    return figure(study, value, quantity_in(value, unit, study->units));
}

const char *as_rate(struct study *study, double bytes_per_s)
{
    return as_quantity(study, bytes_per_s, UNIT_BYTES_PER_S);
}

const char *as_factor(struct study *study, double factor)
{
    return figure(study, factor, grouped(factor, factor < 1 ? 2 : factor < 10));
}

const char *as_share(struct study *study, double fraction)
{
    return pool_printf(study->pool, "%s%%", as_factor(study, 100 * fraction));
}

const char *as_count(struct study *study, double count)
{
    return figure(study, count, grouped(count, 0));
}

const char *as_speed_against(struct study *study, double rate, double other_rate)
{
    double ratio = rate / other_rate;
    if (fabs(ratio - 1) < ALIKE)
        return "about as fast as";
    return ratio > 1 ? pool_printf(study->pool, "%s times as fast as", as_factor(study, ratio))
                     : pool_printf(study->pool, "%s as fast as", as_share(study, ratio));
}

const struct measurement *study_row(const struct study *study, const char *id)
{
    const struct measurement *row = measurements_find(&study->gpu->measurements, id);
    return row || !study->link ? row : measurements_find(&study->link->measurements, id);
}

static const struct measurement *measured_row(const struct study *study, const char *id)
{
    const struct measurement *row = study_row(study, id);
    return row && row->status == STATUS_OK ? row : NULL;
}

double study_value(const struct study *study, const char *id)
{
    const struct measurement *row = measured_row(study, id);
    return row ? row->value : UNKNOWN;
}

double study_condition(const struct study *study, const char *id, const char *condition)
{
    const struct measurement *row = measured_row(study, id);
    return row ? facts_number(&row->conditions, condition) : UNKNOWN;
}

double study_fact(const struct study *study, const char *id)
{
    return facts_number(&study->gpu->facts, id);
}

double study_peak(const struct study *study, const char *id)
{
    return device_peak(study->gpu, id);
}

struct outline study_outline(const struct study *study, const char *id)
{
    const struct point none = {.x = UNKNOWN, .value = UNKNOWN};
    const struct measurement *row = measured_row(study, id);
    if (!row || row->point_count < 2)
        return (struct outline){none, none, none, none, none};

    struct point *const *series = row->series;
    struct outline outline = {*series[0], *series[1], *series[row->point_count - 1], *series[0],
                              none};
    for (size_t i = 0; i < row->point_count; i++)
        if (series[i]->value > outline.best.value)
            outline.best = *series[i];
    for (size_t i = row->point_count; i-- > 0;)
        if (series[i]->value >= NEAR_BEST * outline.best.value)
            outline.near_best = *series[i];
    return outline;
}
