#include "measure/again.h"

#include "base/units.h"
#include "catalogue/apply.h"
#include "diagnose/diagnose.h"
#include "measure/row.h"

/* The mark is the row's verdict, which is otherwise unknown until the run has ended. */
static bool is_marked(const struct measurement *row)
{
    return row->status == STATUS_OK &&
           (row->verdict == VERDICT_WARN || row->verdict == VERDICT_FAIL);
}

static void mark_rows(struct measurements *rows, const struct measurements *judged)
{
    for (size_t i = 0; i < rows->count; i++) {
        const struct measurement *row =
            judged ? measurements_find(judged, rows->items[i]->id) : NULL;
        rows->items[i]->verdict = row && is_marked(row) ? row->verdict : VERDICT_UNKNOWN;
    }
}

void again_mark(struct report *report)
{
    again_unmark(report);
    struct report *judged = report_copy(report);
    for (size_t i = 0; i < judged->device_count; i++)
        catalogue_apply(judged->devices[i]);
    diagnose(judged);

    for (size_t i = 0; i < report->device_count; i++)
        mark_rows(&report->devices[i]->measurements, &judged->devices[i]->measurements);
    for (size_t i = 0; i < report->link_count; i++)
        mark_rows(&report->links[i]->measurements, &judged->links[i]->measurements);
    report_free(judged);
}

void again_unmark(struct report *report)
{
    for (size_t i = 0; i < report->device_count; i++)
        mark_rows(&report->devices[i]->measurements, NULL);
    for (size_t i = 0; i < report->link_count; i++)
        mark_rows(&report->links[i]->measurements, NULL);
}

bool again_wanted(const struct measurements *rows, const char *id)
{
    const struct measurement *row = measurements_find(rows, id);
    return row && is_marked(row);
}

bool again_any_wanted(const struct measurements *rows)
{
    for (size_t i = 0; i < rows->count; i++)
        if (is_marked(rows->items[i]))
            return true;
    return false;
}

bool again_concerns(const struct report *report, const struct device *device)
{
    for (size_t i = 0; i < report->link_count; i++) {
        const struct link *link = report->links[i];
        if ((text_equal(link->from, device->id) || text_equal(link->to, device->id)) &&
            again_any_wanted(&link->measurements))
            return true;
    }
    return again_any_wanted(&device->measurements);
}

/* A figure from smaller buffers may be the cache's, or may not be judged, so it clears nothing. */
static bool is_better(const struct measurement *second, const struct measurement *first)
{
    if (facts_number(&second->conditions, CONDITION_BUFFER_BYTES) <
            facts_number(&first->conditions, CONDITION_BUFFER_BYTES) ||
        facts_true(&second->conditions, CONDITION_LOWER_BOUND) >
            facts_true(&first->conditions, CONDITION_LOWER_BOUND))
        return false;
    return text_equal(first->unit, UNIT_SECONDS) ? second->value < first->value
                                                 : second->value > first->value;
}

static void keep_signs_of_faults(struct facts *kept, const struct facts *dropped)
{
    static const char *const reasons[] = {THROTTLE_POWER_BRAKE, THROTTLE_HARDWARE_SLOWDOWN,
                                          THROTTLE_HARDWARE_THERMAL, THROTTLE_THERMAL};
    for (size_t i = 0; i < ARRAY_SIZE(reasons); i++) {
        if (!facts_has_word(dropped, CONDITION_THROTTLE, reasons[i]) ||
            facts_has_word(kept, CONDITION_THROTTLE, reasons[i]))
            continue;
        if (facts_has_word(kept, CONDITION_THROTTLE, THROTTLE_NONE))
            facts_remove(kept, CONDITION_THROTTLE);
        facts_add_word(kept, CONDITION_THROTTLE, reasons[i], NULL);
    }

    double replays = known_or(facts_number(kept, CONDITION_NEW_PCIE_REPLAYS), 0) +
                     facts_number(dropped, CONDITION_NEW_PCIE_REPLAYS);
    facts_set_number(kept, CONDITION_NEW_PCIE_REPLAYS, replays, NULL);
}

static void add_failure(struct measurements *rows, const struct measurement *failed)
{
    struct measurement *row = row_add(rows, pool_printf(rows->pool, "%s@again", failed->id));
    measurement_give_up(row, STATUS_ERROR, "%s", failed->reason);
    facts_set_all(&row->conditions, &failed->conditions);
}

static void settle_row(struct measurements *rows, struct measurement *first,
                       struct measurement *second)
{
    bool newly_wrong = facts_true(&second->conditions, CONDITION_WRONG_RESULTS) &&
                       !facts_true(&first->conditions, CONDITION_WRONG_RESULTS);
    if (newly_wrong || (second->status == STATUS_ERROR && first->status == STATUS_OK))
        add_failure(rows, second);

    /* A row that the job did not get to still has its mark. */
    bool measured_twice = is_marked(first) && !is_marked(second);
    if (measured_twice) {
        bool has_figure = second->status == STATUS_OK;
        struct measurement *kept = has_figure && is_better(second, first) ? second : first;
        keep_signs_of_faults(&kept->conditions, &(kept == first ? second : first)->conditions);
        if (has_figure)
            facts_set_number(&kept->conditions, CONDITION_FIRST_VALUE, first->value, NULL);
        if (kept == second)
            return;
    }
    *second = *first;
}

static void settle_rows(struct measurements *rows, const struct measurements *seconds)
{
    for (size_t i = 0; i < seconds->count; i++) {
        struct measurement *first = measurements_find(rows, seconds->items[i]->id);
        if (first)
            settle_row(rows, first, seconds->items[i]);
    }
}

void again_settle(struct report *report, struct report *second)
{
    for (size_t i = 0; i < second->device_count; i++) {
        const struct device *device = second->devices[i];
        settle_rows(&report_find_device(report, device->id, device->host)->measurements,
                    &device->measurements);
    }
    for (size_t i = 0; i < second->link_count; i++) {
        const struct link *link = second->links[i];
        settle_rows(&report_find_link(report, link->from, link->to, link->host)->measurements,
                    &link->measurements);
    }
}
