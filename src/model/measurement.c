#include "model/measurement.h"

#include "model/members.h"

struct measurement *measurements_find(const struct measurements *list, const char *id)
{
    for (size_t i = 0; i < list->count; i++)
        if (text_equal(list->items[i]->id, id))
            return list->items[i];
    return NULL;
}

struct measurement *measurements_add(struct measurements *list, const char *id)
{
    struct measurement *empty = record_new(&measurement_record, list->pool);
    empty->id = pool_strdup(list->pool, id);
    empty->status = STATUS_SKIPPED;
    empty->reason = "not measured";
    empty->unit = measurement_kind(id)->unit;
    empty->counts = measurement_kind(id)->counts;

    struct measurement *old = measurements_find(list, id);
    if (old)
        *old = *empty;
    else
        POOL_PUSH(list->pool, list->items, list->count, empty);
    return old ? old : empty;
}

double measurements_value(const struct measurements *list, const char *id)
{
    const struct measurement *measurement = measurements_find(list, id);
    return measurement && measurement->status == STATUS_OK ? measurement->value : UNKNOWN;
}

void measurement_succeed(struct measurement *measurement, double value)
{
    measurement->status = STATUS_OK;
    measurement->reason = NULL;
    measurement->value = value;
}

void measurement_give_up(struct measurement *measurement, enum status status,
                         const char *reason_format, ...)
{
    va_list arguments;
    va_start(arguments, reason_format);
    measurement->reason = pool_vprintf(measurement->pool, reason_format, arguments);
    va_end(arguments);

    measurement->status = status;
    measurement->value = measurement->spread = measurement->sustained = UNKNOWN;
}

struct point *measurement_add_point(struct measurement *measurement, double x, double value)
{
    struct pool *pool = measurement->pool;
    struct point *point = pool_alloc(pool, sizeof(*point));
    *point = (struct point){x, value, {.pool = pool}};
    POOL_PUSH(pool, measurement->series, measurement->point_count, point);
    return point;
}

struct gap_step *measurement_add_gap(struct measurement *measurement, const char *cause,
                                     double loss, enum basis basis, const char *evidence)
{
    struct pool *pool = measurement->pool;
    struct gap_step *step = pool_alloc(pool, sizeof(*step));
    *step = (struct gap_step){pool_strdup(pool, cause), loss, basis, pool_strdup(pool, evidence)};
    POOL_PUSH(pool, measurement->gap, measurement->gap_count, step);
    return step;
}
