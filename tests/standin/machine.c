#include "machine.h"

#include <stdio.h>
#include <stdlib.h>

#include "system.h"

static json_t *description;
static struct machine_state *state;
static char log_path[4096];

__attribute__((constructor)) static void load(void)
{
    const char *folder = getenv("GPUGAUGE_STANDIN");
    if (!folder)
        folder = "$GPUGAUGE_STANDIN";

    char path[sizeof(log_path)];
    snprintf(path, sizeof(path), "%s/state", folder);
    state = system_map_file(path, sizeof(*state));
    snprintf(path, sizeof(path), "%s/machine.json", folder);
    description = json_load_file(path, 0, NULL);
    if (!description || gpu_count() > MAX_GPUS)
        abort();
    snprintf(log_path, sizeof(log_path), "%s/calls", folder);
}

const json_t *machine(void)
{
    return description;
}

struct machine_state *machine_state(void)
{
    return state;
}

bool machine_lacks(const char *symbol)
{
    const json_t *missing = json_object_get(description, "missing");
    for (size_t i = 0; i < json_array_size(missing); i++)
        if (text_equal(json_string_value(json_array_get(missing, i)), symbol))
            return true;
    return false;
}

int gpu_count(void)
{
    return (int)json_array_size(json_object_get(description, "gpus"));
}

const json_t *gpu_value(int gpu, const char *key)
{
    const json_t *card = json_array_get(json_object_get(description, "gpus"), (size_t)gpu);
    const json_t *value = NULL;
    if (card && state->contexts[gpu] > 0 && state->opened[gpu] == 1)
        value = json_object_get(json_object_get(card, "first"), key);
    if (card && !value && state->contexts[gpu] > 0)
        value = json_object_get(json_object_get(card, "under_load"), key);
    if (card && !value && state->opened[gpu])
        value = json_object_get(json_object_get(card, "later"), key);
    if (!value)
        value = json_object_get(card, key);
    return json_is_null(value) ? NULL : value;
}

double gpu_number(int gpu, const char *key)
{
    const json_t *value = gpu_value(gpu, key);
    if (json_is_boolean(value))
        return json_is_true(value);
    return json_is_number(value) ? json_number_value(value) : UNKNOWN;
}

const char *gpu_text(int gpu, const char *key)
{
    return json_string_value(gpu_value(gpu, key));
}

const json_t *pair_value(int from, int to, const char *key)
{
    const json_t *row = json_array_get(json_object_get(description, "pairs"), (size_t)from);
    const json_t *pair = json_array_get(row, (size_t)to);
    const json_t *value = json_object_get(json_object_get(pair, "first"), key);
    if (!value || state->opened[from] != 1)
        value = json_object_get(pair, key);
    return json_is_null(value) ? NULL : value;
}

void machine_log(int gpu, const char *format, ...)
{
    char text[200];
    int start = snprintf(text, sizeof(text), "%d ", gpu);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + start, sizeof(text) - (size_t)start, format, arguments);
    va_end(arguments);
    system_log(log_path, text);
}

static bool strikes(size_t index, const json_t *fault, const char *call, int gpu)
{
    const json_t *only_gpu = json_object_get(fault, "gpu");
    const json_t *times = json_object_get(fault, "times");
    if (fnmatch(json_string_value(json_object_get(fault, "call")), call, 0) != 0 ||
        (json_is_integer(only_gpu) && json_integer_value(only_gpu) != gpu))
        return false;

    json_int_t struck =
        state->fault_matches[index]++ - json_integer_value(json_object_get(fault, "after"));
    return struck >= 0 && (!json_is_integer(times) || struck < json_integer_value(times));
}

static void chatter(void)
{
    puts("NVRM: a line from the driver");
    fflush(stdout);
}

static void strike(const json_t *effect, int gpu, struct injection *injection)
{
    const char *word = json_string_value(effect);
    machine_log(gpu, "fault");
    if (json_is_integer(effect))
        injection->status = (unsigned)json_integer_value(effect);
    else if (json_is_real(effect))
        system_sleep_s(json_real_value(effect));
    else if (text_equal(word, "hang"))
        system_hang();
    else if (text_equal(word, "crash"))
        system_crash();
    else if (text_equal(word, "kill"))
        system_kill();
    else if (text_equal(word, "chatter"))
        chatter();
    else if (text_equal(word, "lose") && gpu != NO_GPU)
        state->lost[gpu] = true;
    else if (text_equal(word, "skip"))
        injection->skip = true;
    else if (text_equal(word, "corrupt"))
        injection->corrupt = true;
    else
        abort();
}

struct injection machine_enter(const char *call, int gpu)
{
    struct injection injection = {0};
    const json_t *faults = json_object_get(description, "faults");
    machine_log(gpu, "%s", call);
    for (size_t i = 0; i < min_size(json_array_size(faults), MAX_FAULTS); i++) {
        const json_t *fault = json_array_get(faults, i);
        if (strikes(i, fault, call, gpu))
            strike(json_object_get(fault, "effect"), gpu, &injection);
    }
    return injection;
}
