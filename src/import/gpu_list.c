#include "import/gpu_list.h"

#include "model/maker.h"

struct log_gpu *gpu_list_add(struct gpu_list *list, const char *backend)
{
    if (list->count == MOST_GPUS) {
        list->omissions.unread++;
        return NULL;
    }
    struct log_gpu *gpu = &list->gpus[list->count++];
    *gpu = (struct log_gpu){report_add_device(list->report, NULL, NULL, NULL), backend,
                            .numbers = {NO_NUMBER, NO_NUMBER}, .address = NO_ADDRESS};
    return gpu;
}

struct link *gpu_list_link(struct gpu_list *list, struct log_gpu *from, const struct log_gpu *to)
{
    if (!from->links)
        from->links = pool_alloc(list->report->pool, MOST_GPUS * sizeof(*from->links));
    struct link **link = &from->links[to - list->gpus];
    if (!*link)
        *link = report_add_link(list->report, NULL, NULL, NULL);
    return *link;
}

/* Drivers differ over "NVIDIA " in front, and nvidia-smi ends a long name with "...". */
static bool names_agree(const char *a, const char *b)
{
    if (!a || !b)
        return true;
    a += text_starts(a, "NVIDIA ") ? strlen("NVIDIA ") : 0;
    b += text_starts(b, "NVIDIA ") ? strlen("NVIDIA ") : 0;
    const char *a_cut = strstr(a, "..."), *b_cut = strstr(b, "...");
    size_t a_length = a_cut ? (size_t)(a_cut - a) : SIZE_MAX;
    size_t b_length = b_cut ? (size_t)(b_cut - b) : SIZE_MAX;
    return strncasecmp(a, b, min_size(min_size(a_length, b_length), strlen(a) + 1)) == 0;
}

enum likeness { DIFFERENT, POSSIBLE, SAME_NUMBER_IN_OTHER_ORDER, SAME_NUMBER, SAME_ADDRESS };

static size_t any_number(const struct log_gpu *gpu)
{
    return gpu->numbers[gpu->numbers[BY_CUDA] != NO_NUMBER ? BY_CUDA : BY_BUS];
}

static enum likeness likeness_by_place(const struct log_gpu *a, const struct log_gpu *b)
{
    if (a->address != NO_ADDRESS && b->address != NO_ADDRESS)
        return a->address == b->address ? SAME_ADDRESS : DIFFERENT;
    for (size_t order = 0; order < NUMBERING_COUNT; order++)
        if (a->numbers[order] != NO_NUMBER && b->numbers[order] != NO_NUMBER)
            return a->numbers[order] == b->numbers[order] ? SAME_NUMBER : DIFFERENT;
    if (any_number(a) == any_number(b))
        return SAME_NUMBER_IN_OTHER_ORDER;
    return POSSIBLE;
}

/* Whether a UUID or a serial number is the same. One of the two may have been cut short. */
static enum answer same_fact(const struct log_gpu *a, const struct log_gpu *b, const char *fact)
{
    const char *of_a = facts_text(&a->device->facts, fact),
               *of_b = facts_text(&b->device->facts, fact);
    if (!of_a || !of_b)
        return ANSWER_UNKNOWN;
    return text_starts(of_a, of_b) || text_starts(of_b, of_a) ? ANSWER_YES : ANSWER_NO;
}

static bool are_two_cards(const struct log_gpu *a, const struct log_gpu *b)
{
    return same_fact(a, b, FACT_UUID) == ANSWER_NO || same_fact(a, b, FACT_SERIAL) == ANSWER_NO;
}

static bool is_within(const char *task, const char *outer)
{
    return text_starts(task, outer) && strchr("/", task[strlen(outer)]);
}

static bool share_a_uuid(const struct log_gpu *a, const struct log_gpu *b)
{
    const char *uuid = facts_text(&a->device->facts, FACT_UUID);
    return uuid && strlen(uuid) == UUID_LENGTH && !strpbrk(uuid, "xX*") &&
           text_equal(uuid, facts_text(&b->device->facts, FACT_UUID)) &&
           (a->address == b->address || a->address == NO_ADDRESS || b->address == NO_ADDRESS);
}

static enum answer made_by_amd(const struct log_gpu *gpu)
{
    const char *name = gpu->device->name;
    if (text_equal(facts_text(&gpu->device->facts, FACT_VENDOR), VENDOR_AMD) ||
        text_starts(name, "AMD") || text_starts(name, "gfx") ||
        (name && (strstr(name, "Radeon") || strstr(name, "Instinct"))))
        return ANSWER_YES;
    return name || text_starts(facts_text(&gpu->device->facts, FACT_PCI_ID), "10de")
               ? ANSWER_NO
               : ANSWER_UNKNOWN;
}

/* `a` was seen before `b`. */
static enum likeness likeness_of(const struct log_gpu *a, const struct log_gpu *b)
{
    enum likeness likeness = share_a_uuid(a, b) ? SAME_ADDRESS : likeness_by_place(a, b);
    /* Each maker's tools count their own GPUs from 0. */
    if (likeness != SAME_ADDRESS && made_by_amd(a) && made_by_amd(b) &&
        made_by_amd(a) != made_by_amd(b))
        return DIFFERENT;
    if (likeness == DIFFERENT || are_two_cards(a, b) ||
        (a->displaced && same_fact(a, b, FACT_UUID) != ANSWER_YES &&
         same_fact(a, b, FACT_SERIAL) != ANSWER_YES))
        return DIFFERENT;
    /* Each task of a job may call a different GPU "device 0". */
    if (a->task && b->task && !is_within(a->task, b->task) && !is_within(b->task, a->task) &&
        likeness != SAME_ADDRESS)
        return DIFFERENT;

    /* nvidia-smi lists the GPUs that answer, and gives only the address of one that does not. */
    const struct log_gpu *answering = a->lost ? b : a;
    if (likeness == POSSIBLE && !a->lost != !b->lost && answering->numbers[BY_BUS] != NO_NUMBER)
        return DIFFERENT;

    const char *a_name = a->device->name, *b_name = b->device->name;
    bool numbered = any_number(a) != NO_NUMBER && any_number(b) != NO_NUMBER;
    if (a->may_be_cpu != b->may_be_cpu || (likeness == POSSIBLE && numbered && !(a_name && b_name)))
        return DIFFERENT;
    return names_agree(a_name, b_name) && device_is_cpu(a->device) == device_is_cpu(b->device)
               ? likeness
               : DIFFERENT;
}

/* A list of all the GPUs with their addresses shows how nvidia-smi would number them. */
static void infer_bus_numbers(struct gpu_list *run)
{
    for (size_t i = 0; i < run->count; i++)
        if (run->count < 2 || run->gpus[i].address == NO_ADDRESS ||
            run->gpus[i].numbers[BY_CUDA] != i)
            return;
    for (size_t i = 0; i < run->count; i++) {
        run->gpus[i].numbers[BY_BUS] = 0;
        for (size_t j = 0; j < run->count; j++)
            run->gpus[i].numbers[BY_BUS] += run->gpus[j].address < run->gpus[i].address;
    }
}

/* Good matches are made first, so that a guess never takes a GPU from one. */
static void pair_up(struct gpu_list *whole, const struct gpu_list *run, struct log_gpu **partners)
{
    bool taken[MOST_GPUS] = {false};
    for (enum likeness least = SAME_ADDRESS; least >= POSSIBLE; least--) {
        for (size_t i = 0; i < run->count; i++) {
            for (size_t j = 0; !partners[i] && j < whole->count; j++) {
                if (taken[j] || likeness_of(&whole->gpus[j], &run->gpus[i]) < least)
                    continue;
                /* With no name or number to go by, it could be any of several. */
                bool nameless = !whole->gpus[j].device->name || !run->gpus[i].device->name;
                if (least == POSSIBLE && nameless && whole->count != run->count)
                    continue;
                partners[i] = &whole->gpus[j];
                taken[j] = true;
            }
        }
    }
}

static void join_gpu(struct gpu_list *whole, struct log_gpu *to, const struct log_gpu *from)
{
    struct device *device = to->device;
    const char *name = from->device->name;
    if (name && (!device->name || (strstr(device->name, "...") && !strstr(name, "..."))))
        device->name = pool_strdup(device->pool, name);
    to->may_be_cpu = from->may_be_cpu;
    if (from->address != NO_ADDRESS)
        to->address = from->address;
    if (from->bus_name && !to->bus_name)
        to->bus_name = pool_strdup(device->pool, from->bus_name);
    if (from->lost && !to->lost)
        to->lost = pool_strdup(device->pool, from->lost);
    if (text_equal(from->backend, "cuda") && any_number(from) != NO_NUMBER)
        to->backend = from->backend;
    for (size_t order = 0; order < NUMBERING_COUNT; order++)
        if (to->numbers[order] == NO_NUMBER)
            to->numbers[order] = from->numbers[order];

    if (from->task && !text_equal(to->task, from->task))
        to->task = pool_strdup(device->pool, from->task);

    merge_facts(&device->facts, &from->device->facts);
    merge_rows(&device->measurements, &from->device->measurements, &whole->omissions);

    /* What follows without a UUID is about the card that was last seen there. */
    for (struct log_gpu *gpu = whole->gpus; gpu < whole->gpus + whole->count; gpu++)
        if (from->address != NO_ADDRESS && gpu->address == from->address)
            gpu->displaced = gpu != to && (gpu->displaced || are_two_cards(gpu, to));
}

void gpu_list_join(struct gpu_list *whole, struct gpu_list *run)
{
    struct log_gpu *partners[MOST_GPUS] = {NULL};
    infer_bus_numbers(run);
    pair_up(whole, run, partners);

    whole->omissions.unread += run->omissions.unread;
    for (size_t i = 0; i < run->count; i++) {
        if (!partners[i])
            partners[i] = gpu_list_add(whole, run->gpus[i].backend);
        if (partners[i])
            join_gpu(whole, partners[i], &run->gpus[i]);
    }
    for (size_t i = 0; i < run->count; i++)
        for (size_t j = 0; run->gpus[i].links && j < run->count; j++)
            if (run->gpus[i].links[j] && partners[i] && partners[j])
                merge_links(gpu_list_link(whole, partners[i], partners[j]), run->gpus[i].links[j],
                            &whole->omissions);
}

/* Tools differ over the maker's name in front, and some give only a number. */
static bool are_unlike(const struct log_gpu *a, const struct log_gpu *b)
{
    const char *a_name = a->device->name, *b_name = b->device->name;
    return !names_agree(a_name, b_name) && !text_starts(a_name, "Device ") &&
           !text_starts(b_name, "Device ");
}

/* A GPU that is lost is missing from other tools' lists, so one more with no name is no conflict.
 */
bool gpu_list_conflicts(const struct gpu_list *whole, size_t count, const struct gpu_list *run)
{
    for (const struct log_gpu *b = run->gpus; b < run->gpus + run->count; b++) {
        bool has_like = false, has_unlike = false;
        for (const struct log_gpu *a = whole->gpus; a < whole->gpus + count; a++) {
            if (device_is_cpu(a->device) || device_is_cpu(b->device))
                continue;
            enum likeness place = likeness_by_place(a, b);
            bool differ = are_two_cards(a, b) || are_unlike(a, b);
            bool same_bus_number =
                a->numbers[BY_BUS] != NO_NUMBER && a->numbers[BY_BUS] == b->numbers[BY_BUS];
            if (same_fact(a, b, FACT_DRIVER_VERSION) == ANSWER_NO ||
                (place == SAME_ADDRESS && differ) ||
                (same_bus_number && (place == DIFFERENT || are_two_cards(a, b))))
                return true;
            has_like |= !differ;
            has_unlike |= differ;
        }
        if (has_unlike && !has_like)
            return true;
    }
    return false;
}

static bool try_id(struct gpu_list *list, struct log_gpu *gpu, size_t number)
{
    const char *id = pool_printf(list->report->pool, "%s:%zu", gpu->backend, number);
    for (size_t i = 0; i < list->count; i++)
        if (text_equal(list->gpus[i].device->id, id))
            return false;
    gpu->device->id = id;
    return true;
}

static void give_ids(struct gpu_list *list)
{
    struct log_gpu *end = list->gpus + list->count;
    for (size_t order = 0; order < NUMBERING_COUNT; order++)
        for (struct log_gpu *gpu = list->gpus; gpu < end; gpu++)
            if (!gpu->device->id && gpu->numbers[order] != NO_NUMBER)
                try_id(list, gpu, gpu->numbers[order]);

    for (struct log_gpu *gpu = list->gpus; gpu < end; gpu++) {
        if (gpu->device->id)
            continue;
        for (size_t number = 0; !try_id(list, gpu, number);)
            number++;
        if (any_number(gpu) != NO_NUMBER)
            device_add_note(gpu->device, "The text calls this device %zu, as it does another.",
                            any_number(gpu));
    }
}

void gpu_list_close(struct gpu_list *list, const char *host)
{
    give_ids(list);
    host = pool_strdup(list->report->pool, host);
    for (struct log_gpu *gpu = list->gpus; gpu < list->gpus + list->count; gpu++) {
        gpu->device->host = host;
        if (!gpu->device->name)
            gpu->device->name = gpu->bus_name;
        if (gpu->task)
            device_add_note(gpu->device, "The text shows it under task %s.", gpu->task);
        if (gpu->lost)
            report_add_incident(
                list->report,
                (struct incident){.kind = INCIDENT_LOST, .device = gpu->device, .seen = gpu->lost});
        for (size_t i = 0; gpu->links && i < list->count; i++) {
            if (!gpu->links[i])
                continue;
            gpu->links[i]->from = gpu->device->id;
            gpu->links[i]->to = list->gpus[i].device->id;
            gpu->links[i]->host = host;
        }
    }
}
