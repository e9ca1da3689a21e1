#include "discover/selection.h"

#include "base/suggest.h"

static bool is_number(const char *text)
{
    size_t length = strspn(text, "0123456789");
    return length > 0 && length < 6 && !text[length];
}

static bool check_word(const char *word, struct error *error)
{
    const char *colon = strchr(word, ':');
    if (text_equal(word, "gpu") || text_equal(word, "all"))
        return true;
    if (colon && is_number(colon + 1) && (backend_of(word) || text_starts(word, PCI_DEVICE_PREFIX)))
        return true;

    struct pool *pool = pool_new();
    const char *number = strpbrk(word, "0123456789");
    if (!number || !is_number(number))
        number = "0";
    struct suggestion suggestion = {
        .typed = is_number(word) ? pool_printf(pool, "%s:%s", backends[0]->name, word) : word};
    suggestion_offer(&suggestion, "gpu");
    suggestion_offer(&suggestion, "all");
    for (size_t i = 0; backends[i]; i++)
        suggestion_offer(&suggestion, pool_printf(pool, "%s:%s", backends[i]->name, number));

    fail(error, ERROR_INPUT, "'%s' is not a device; %s", word,
         suggestion.best ? pool_printf(pool, "did you mean '%s'?", suggestion.best)
                         : "give gpu, all, or an id such as cuda:0, opencl:1 or cpu:0");
    pool_free(pool);
    return false;
}

bool selection_check(const struct run_request *request, struct error *error)
{
    for (size_t i = 0; i < request->device_count; i++)
        if (!check_word(request->devices[i], error))
            return false;
    return true;
}

bool selection_has(const struct run_request *request, const char *word)
{
    for (size_t i = 0; i < request->device_count; i++)
        if (text_equal(request->devices[i], word))
            return true;
    return false;
}

bool selection_wants_every_gpu(const struct run_request *request)
{
    return !request->device_count || selection_has(request, "gpu") || selection_has(request, "all");
}

bool selection_names(const struct run_request *request, const char *family)
{
    for (size_t i = 0; i < request->device_count; i++)
        if (device_id_is_of(request->devices[i], family))
            return true;
    return false;
}

bool is_same_hardware(const struct device *a, const struct device *b)
{
    if (backend_of(a->id) == backend_of(b->id) || device_is_cpu(a) != device_is_cpu(b))
        return false;
    if (device_is_cpu(a))
        return true;

    /* The instances of a MIG card share its address, so a UUID goes first where both have one. */
    const char *key = facts_text(&a->facts, FACT_UUID) && facts_text(&b->facts, FACT_UUID)
                          ? FACT_UUID
                          : FACT_PCI_ADDRESS;
    const char *of_a = facts_text(&a->facts, key), *of_b = facts_text(&b->facts, key);
    if (!of_a || !of_b) /* old drivers give OpenCL neither */
        return text_equal(a->name, b->name);
    /* OpenCL gives the bytes without their "GPU-" or "MIG-", so that may be a guess. */
    return strlen(of_a) > 4 && strlen(of_b) > 4 && text_equal(key, FACT_UUID)
               ? text_equal(of_a + 4, of_b + 4)
               : text_equal(of_a, of_b);
}

/* Lower is better. */
static int rank(const struct run_request *request, const struct device *device)
{
    const struct backend *backend = backend_of(device->id);
    if (request->needs == NEEDS_KERNELS && !backend_runs_kernels(device))
        return 2;
    return backend && backend->role == BACKEND_PORTABLE;
}

static bool is_best_view(const struct run_request *request, const struct report *found,
                         const struct device *device)
{
    for (size_t i = 0; i < found->device_count; i++) {
        const struct device *other = found->devices[i];
        if (is_same_hardware(device, other) && rank(request, other) < rank(request, device))
            return false;
    }
    return true;
}

/* Copies neither UUID nor address, since the other view may have been matched by its name alone. */
static void learn_from_other_view(struct device *device, const struct device *other)
{
    facts_set_text(&device->facts, FACT_ALSO_SEEN_AS, other->id, SOURCE_DERIVED);
    const struct backend *backend = backend_of(other->id);
    if (!backend || backend->role != BACKEND_NATIVE)
        return;
    for (size_t i = 0; i < other->facts.count; i++) {
        const struct fact *fact = &other->facts.items[i];
        if (!facts_find(&device->facts, fact->id) && !text_equal(fact->id, FACT_UUID) &&
            !text_equal(fact->id, FACT_PCI_ADDRESS))
            facts_set(&device->facts, fact);
    }
}

static void take(const struct report *found, const struct device *device, struct report *report)
{
    if (report_find_device(report, device->id, NULL))
        return;
    struct device *copy = report_add_device_copy(report, device);
    for (size_t i = 0; i < found->device_count; i++) {
        if (is_same_hardware(device, found->devices[i])) {
            learn_from_other_view(copy, found->devices[i]);
            break;
        }
    }
}

static void take_every(const struct run_request *request, const struct report *found, bool cpus,
                       struct report *report)
{
    for (size_t i = 0; i < found->device_count; i++) {
        const struct device *device = found->devices[i];
        if (device_is_cpu(device) == cpus && is_best_view(request, found, device))
            take(found, device, report);
    }
}

const char *selection_apply(const struct run_request *request, const struct report *found,
                            struct report *report)
{
    const char *missing = NULL;
    if (!request->device_count)
        take_every(request, found, false, report);

    for (size_t i = 0; i < request->device_count; i++) {
        const char *word = request->devices[i];
        const struct device *device = report_find_device(found, word, NULL);
        if (device)
            take(found, device, report);
        else if (!strchr(word, ':'))
            take_every(request, found, false, report);
        else if (!missing)
            missing = word;
        if (text_equal(word, "all"))
            take_every(request, found, true, report);
    }
    return missing;
}
