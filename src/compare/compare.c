/* `compare`: the columns. */
#include "compare/compare.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "catalogue/apply.h"
#include "catalogue/names.h"
#include "diagnose/diagnose.h"

#define MAX_NAME_WORDS 9
#define MAX_COLUMNS 64
#define MAX_BOARDS 100000

/* Takes "2x", "2 x" or "2×" off the front. "2080x" and "7900 xtx" have no count. */
static const char *after_count(const char *name, long *count)
{
    char *end;
    name += strspn(name, " ");
    *count = isdigit((unsigned char)*name) ? strtol(name, &end, 10) : -1;
    if (*count >= 0) {
        end += strspn(end, " ");
        bool times = *end == 'x' || *end == 'X';
        const char *rest = times ? end + 1 : text_starts(end, "×") ? end + strlen("×") : NULL;
        if (rest && *rest && (*rest == ' ' || *count < 100))
            return rest + strspn(rest, " ");
    }
    *count = 1;
    return name;
}

/* "2x" and "rtx" are only the start of a name. */
static bool needs_more(const char *word)
{
    long count;
    char padded[NAME_BYTES];
    snprintf(padded, sizeof(padded), "%s ", word);
    return !*after_count(padded, &count) || name_is_only_brands(word);
}

size_t compare_name_length(const char *const *words, size_t count)
{
    size_t length = 1;
    while (length < count && needs_more(words[length - 1]))
        length++;

    /* One word that fits nothing may be half of "8 GB", but two end the name. */
    char name[4 * NAME_BYTES] = "";
    for (size_t i = 0; i < min_size(count, MAX_NAME_WORDS) && i < length + 2; i++) {
        /* In `1070 gtx 1080` the brand opens the next name, but not in `titan rtx 3090`. */
        long boards;
        bool opens_next = i >= length && i + 1 < count && name_is_only_brands(words[i]) &&
                          card_from_typed(after_count(name, &boards), NULL);
        size_t used = strlen(name);
        snprintf(name + used, sizeof(name) - used, "%s ", words[i]);
        if (i >= length && !opens_next && next_card_fitting(after_count(name, &boards), NULL))
            length = i + 1;
    }
    return length;
}

bool compare_add_card(struct report *report, const char *name, struct error *error)
{
    long count;
    const struct card *card = card_from_typed(after_count(name, &count), error);
    if (!card)
        return false;
    if (count < 1 || count > MAX_BOARDS)
        return fail(error, ERROR_INPUT, "'%.60s': the number of boards must be from 1 to %d", name,
                    MAX_BOARDS);

    struct device *device = describe_typed_card(report, card, name);
    facts_set_number(&device->facts, FACT_BOARDS, (double)count, SOURCE_USER);
    facts_set_text(&device->facts, FACT_COLUMN,
                   count > 1 ? pool_printf(report->pool, "%ldx %s", count, card->name) : card->name,
                   SOURCE_USER);
    if (card->note)
        device_add_note(device, "%s", card->note);
    return true;
}

/* A comparison has no verdict, but equal figures must not hide that one side is at fault. */
static void note_alarms(struct report *report, const struct report *from, const char *label)
{
    const char *ids = NULL;
    for (size_t i = 0; i < from->finding_count; i++) {
        const struct finding *finding = from->findings[i];
        if (finding->severity != SEVERITY_INFO && !(ids && strstr(ids, finding->id)))
            ids = pool_join(report->pool, ids, ", ", finding->id);
    }
    if (ids)
        report_add_note(
            report, "%s %s: %s.", label,
            from->verdict == VERDICT_FAIL ? "fails on its own" : "has warnings of its own", ids);
}

bool compare_add_report(struct report *report, const struct report *from, const char *label,
                        struct error *error)
{
    if (from->device_count == 0)
        return fail(error, ERROR_INPUT, "%s: it describes no device", label);

    for (size_t i = 0; i < from->device_count; i++) {
        const struct device *original = from->devices[i];
        bool taken = report_find_device(report, original->id, original->host) != NULL;
        struct device *device = report_add_device_copy(report, original);
        if (taken)
            device->id = device_id_numbered(report->pool, original->id, report->device_count);
        facts_set_text(&device->facts, FACT_COLUMN,
                       from->device_count > 1
                           ? pool_printf(report->pool, "%s %s", label, original->id)
                           : label,
                       SOURCE_USER);
    }
    note_alarms(report, from, label);
    return true;
}

double column_gpu_count(const struct device *column)
{
    double boards = facts_number(&column->facts, FACT_BOARDS);
    return known_or(boards * facts_number(&column->facts, FACT_GPUS_PER_BOARD), 1);
}

static bool is_same_gpu(const struct device *a, const struct device *b)
{
    const char *uuid = facts_text(&a->facts, FACT_UUID);
    const char *other_uuid = facts_text(&b->facts, FACT_UUID);
    if (uuid && other_uuid)
        return text_equal(uuid, other_uuid);
    if (!text_equal(a->host, b->host) || !text_equal(a->name, b->name))
        return false;

    const char *address = facts_text(&a->facts, FACT_PCI_ADDRESS);
    const char *other_address = facts_text(&b->facts, FACT_PCI_ADDRESS);
    if (address && other_address)
        return text_equal(address, other_address);
    return device_ids_alike(a->id, b->id);
}

size_t column_baseline(const struct report *report, size_t column)
{
    size_t first = 0;
    while (first < column && !is_same_gpu(report->devices[first], report->devices[column]))
        first++;
    return first;
}

const char *column_heading(const struct report *report, size_t column)
{
    return facts_text(&report->devices[column]->facts, FACT_COLUMN);
}

/* Folders only lengthen the headings, unless they are what tells two files apart. */
void compare_drop_folders(struct report *report)
{
    for (size_t i = 0; i < report->device_count; i++)
        for (size_t j = 0; j < i; j++)
            if (text_equal(basename(column_heading(report, i)),
                           basename(column_heading(report, j))) &&
                !text_equal(column_heading(report, i), column_heading(report, j)))
                return;
    for (size_t i = 0; i < report->device_count; i++)
        facts_set_text(&report->devices[i]->facts, FACT_COLUMN, basename(column_heading(report, i)),
                       SOURCE_USER);
}

bool compare_finish(struct report *report, struct error *error)
{
    if (report->device_count < 2)
        return fail(error, ERROR_INPUT,
                    "a comparison needs two or more cards, devices, reports or logs, as in "
                    "'gpugauge compare 1070 5060'");
    if (report->device_count > MAX_COLUMNS)
        return fail(error, ERROR_INPUT,
                    "%zu GPUs are too many to put side by side; 'gpugauge fleet' takes any number",
                    report->device_count);
    compare_drop_folders(report);
    compare_add_rows(report);
    compare_add_conclusion(report);
    diagnose_boards(report);
    return true;
}
