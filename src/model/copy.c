/* Deep copies of a report and its parts. */
#include "model/members.h"

static void *record_copy(const struct record *record, const void *from, struct pool *pool);

static void copy_member(const struct member *member, void *to, const void *from, struct pool *pool)
{
    size_t at = member->offset;
    switch (member->type) {
    case MEMBER_POOL:
        break;
    case MEMBER_ID:
    case MEMBER_TEXT:
        MEMBER_AT(const char *, to, at) = pool_strdup(pool, MEMBER_AT(const char *, from, at));
        break;
    case MEMBER_NUMBER:
        MEMBER_AT(double, to, at) = MEMBER_AT(double, from, at);
        break;
    case MEMBER_FLAG:
        MEMBER_AT(bool, to, at) = MEMBER_AT(bool, from, at);
        break;
    case MEMBER_CHOICE:
    case MEMBER_ANSWER:
        MEMBER_AT(unsigned, to, at) = MEMBER_AT(unsigned, from, at);
        break;
    case MEMBER_FACTS:
    case MEMBER_CONDITIONS:
    case MEMBER_OTHER_KEYS:
        facts_set_all(&MEMBER_AT(struct facts, to, at), &MEMBER_AT(struct facts, from, at));
        break;
    case MEMBER_RECORD:
        if (MEMBER_AT(void *, from, at))
            MEMBER_AT(void *, to, at) =
                record_copy(member->record, MEMBER_AT(void *, from, at), pool);
        break;
    case MEMBER_TEXTS:
    case MEMBER_NUMBERS:
    case MEMBER_LIST:
    case MEMBER_MAP: {
        struct member item = member_in_slot(member);
        for (size_t i = 0; i < member_length(member, from); i++)
            copy_member(&item, member_add_slot(member, to, pool), member_slot(member, from, i),
                        pool);
        break;
    }
    }
}

static void *record_copy(const struct record *record, const void *from, struct pool *pool)
{
    void *to = record_new(record, pool);
    FOR_EACH_MEMBER (member, record)
        copy_member(member, to, from, pool);
    return to;
}

struct report *report_copy(const struct report *report)
{
    return record_copy(&report_record, report, pool_new());
}

struct device *report_add_device_copy(struct report *report, const struct device *device)
{
    struct device *copy = record_copy(&device_record, device, report->pool);
    POOL_PUSH(report->pool, report->devices, report->device_count, copy);
    return copy;
}

static void merge_measurements(struct measurements *list, const struct measurements *part)
{
    for (size_t i = 0; i < part->count; i++) {
        const struct measurement *copy =
            record_copy(&measurement_record, part->items[i], list->pool);
        *measurements_add(list, copy->id) = *copy;
    }
}

static bool has_note(const char *const *notes, size_t count, const char *note)
{
    for (size_t i = 0; i < count; i++)
        if (text_equal(notes[i], note))
            return true;
    return false;
}

static void merge_device(struct report *report, const struct device *part)
{
    struct device *device = report_find_device(report, part->id, part->host);
    if (!device) {
        report_add_device_copy(report, part);
        return;
    }

    if (!device->name)
        device->name = pool_strdup(device->pool, part->name);
    facts_set_all(&device->facts, &part->facts);
    merge_measurements(&device->measurements, &part->measurements);
    for (size_t i = 0; i < part->peak_count; i++) {
        const struct peak *copy = record_copy(&peak_record, part->peaks[i], device->pool);
        *device_set_peak(device, copy->id, copy->value, NULL, NULL, "%s", "") = *copy;
    }
    for (size_t i = 0; i < part->note_count; i++)
        if (!has_note(device->notes, device->note_count, part->notes[i]))
            device_add_note(device, "%s", part->notes[i]);
}

static void merge_link(struct report *report, const struct link *part)
{
    struct link *link = report_find_link(report, part->from, part->to, part->host);
    if (!link)
        link = report_add_link(report, part->from, part->to, part->host);

    if (part->path)
        link->path = pool_strdup(report->pool, part->path);
    if (part->same_board != ANSWER_UNKNOWN)
        link->same_board = part->same_board;
    if (part->peer_access != ANSWER_UNKNOWN)
        link->peer_access = part->peer_access;
    if (part->atomics != ANSWER_UNKNOWN)
        link->atomics = part->atomics;
    facts_set_all(&link->facts, &part->facts);
    merge_measurements(&link->measurements, &part->measurements);
}

void report_merge(struct report *report, const struct report *part)
{
    struct pool *pool = report->pool;

    facts_set_all(&report->facts, &part->facts);
    report->partial |= part->partial;
    if (!report->incomplete)
        report->incomplete = pool_strdup(pool, part->incomplete);

    for (size_t i = 0; i < part->device_count; i++)
        merge_device(report, part->devices[i]);
    for (size_t i = 0; i < part->link_count; i++)
        merge_link(report, part->links[i]);
    for (size_t i = 0; i < part->finding_count; i++)
        POOL_PUSH(pool, report->findings, report->finding_count,
                  record_copy(&finding_record, part->findings[i], pool));
    for (size_t i = 0; i < part->check_count; i++)
        POOL_PUSH(pool, report->checks, report->check_count,
                  record_copy(&check_record, part->checks[i], pool));
    for (size_t i = 0; i < part->node_count; i++)
        POOL_PUSH(pool, report->nodes, report->node_count,
                  record_copy(&node_record, part->nodes[i], pool));
    for (size_t i = 0; i < part->note_count; i++)
        if (!has_note(report->notes, report->note_count, part->notes[i]))
            report_add_note(report, "%s", part->notes[i]);
    for (size_t i = 0; i < part->file_count; i++)
        report_quote_file(report, part->files[i]);
}

void report_append(struct report *report, const struct report *part)
{
    struct report rest = *part;
    rest.device_count = rest.link_count = 0;
    report_merge(report, &rest);

    for (size_t i = 0; i < part->device_count; i++)
        report_add_device_copy(report, part->devices[i]);
    for (size_t i = 0; i < part->link_count; i++)
        POOL_PUSH(report->pool, report->links, report->link_count,
                  record_copy(&link_record, part->links[i], report->pool));
}
