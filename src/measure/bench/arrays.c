#include "measure/bench/arrays.h"

#include "measure/bench/buffers.h"

#define GROUP_SIZE 256
#define ARRAY_BYTES_LEAST MIB
#define PASS_S 2e-3 /* long enough that starting and draining a kernel do not show */
#define CACHE_MULTIPLE 16
#define CACHE_MULTIPLE_CPU 4 /* STREAM's rule */
#define UNKNOWN_DEVICE_BYTES (512 * MIB)
#define CPU_BYTES_LEAST (128 * MIB)
#define HOST_ARRAY_BYTES_MAX (256 * MIB) /* unless the cache demands more */
#define WARM_UP_SAMPLES 12
#define END_VECTORS 256

struct launch launch_over(const struct session *session, const struct program *program,
                          const char *kernel, size_t items)
{
    size_t group_size = min_size(GROUP_SIZE, session->max_group_size);
    return (struct launch){.program = program,
                           .kernel = kernel,
                           .groups = (items + group_size - 1) / group_size,
                           .group_size = group_size};
}

void launch_set_arguments(struct launch *launch, struct launch with)
{
    memcpy(launch->arguments, with.arguments, sizeof(launch->arguments));
    launch->argument_count = with.argument_count;
}

static struct launch filling(const struct session *session, const struct buffer *buffer,
                             enum seed seed)
{
    size_t vectors = buffer->bytes / VECTOR_BYTES;
    struct launch launch = launch_over(session, &memory_program, "memory_write_x1", vectors);
    SET_ARGUMENTS(&launch, ARG_BUFFER(buffer), ARG_UINT(vectors), ARG_UINT(seed));
    return launch;
}

bool pattern_fill(struct bench *bench, const struct buffer *buffer, enum seed seed,
                  struct error *error)
{
    struct launch launch = filling(bench->session, buffer, seed);
    return bench->session->backend->launch(bench->session, &launch, error);
}

static float pattern_value(enum seed seed, size_t word)
{
    union {
        uint32_t bits;
        float value;
    } pun = {pattern_word(seed, (unsigned)(word / 4), word % 4)};
    return pun.value;
}

static bool check_on_host(struct session *session, const struct buffer *buffer, size_t first_word,
                          struct mixture mixture, struct error *error)
{
    float found[4 * END_VECTORS] = {0};
    if (buffer->host)
        memcpy(found, (const float *)buffer->host + first_word, sizeof(found));
    else if (!buffer_read(session, buffer, first_word * sizeof(float), found, sizeof(found), error))
        return false;

    for (size_t i = 0; i < ARRAY_SIZE(found); i++)
        if (found[i] != pattern_value(mixture.first, first_word + i) * mixture.first_weight +
                            pattern_value(mixture.second, first_word + i) * mixture.second_weight)
            return fail(error, ERROR_WRONG_RESULTS, "the host found wrong data at byte %zu",
                        (first_word + i) * sizeof(float));
    return true;
}

bool pattern_check(struct bench *bench, const struct buffer *buffer, struct mixture mixture,
                   struct error *error)
{
    struct session *session = bench->session;
    size_t vectors = buffer->bytes / VECTOR_BYTES;
    struct launch launch = launch_over(session, &memory_program, "memory_verify", vectors);
    SET_ARGUMENTS(&launch, ARG_BUFFER(buffer), ARG_BUFFER(&bench->tally), ARG_UINT(vectors),
                  ARG_UINT(mixture.first), ARG_UINT(mixture.second),
                  ARG_FLOAT(mixture.first_weight), ARG_FLOAT(mixture.second_weight));
    return tally_clear(bench, error) && session->backend->launch(session, &launch, error) &&
           tally_check(bench, beacons_within(vectors), error) &&
           check_on_host(session, buffer, 0, mixture, error) &&
           check_on_host(session, buffer, 4 * (vectors - END_VECTORS), mixture, error);
}

bool pattern_measure(struct bench *bench, struct work *work, const struct buffer *output,
                     struct mixture due, unsigned arrays, struct measurement *row,
                     struct error *error)
{
    return pattern_fill(bench, output, SEED_SPOILT, error) &&
           bench_sample(bench, work, row, error) && pattern_check(bench, output, due, error) &&
           succeed_with_rate(row, output->bytes, arrays, work->timing.run_s);
}

size_t arrays_size(const struct bench *bench, size_t free_bytes)
{
    const struct session *session = bench->session;
    double peak = device_peak(bench->device, PEAK_MEMORY);
    size_t wanted = session->is_cpu ? CPU_BYTES_LEAST
                    : known(peak)   ? (size_t)(peak * PASS_S)
                                    : UNKNOWN_DEVICE_BYTES;
    if (session->memory_is_hosts)
        wanted = min_size(wanted, HOST_ARRAY_BYTES_MAX);
    wanted = max_size(wanted, session->cache_bytes *
                                  (session->is_cpu ? CACHE_MULTIPLE_CPU : CACHE_MULTIPLE));

    /* A quarter of the GPU's memory stays free for the other benchmarks, and half of the host's. */
    size_t room = free_bytes / (session->memory_is_hosts ? 6 : 4);
    room = min_size(room, min_size(session->max_buffer_bytes, bench->effort.array_bytes_max));
    return max_size(min_size((size_t)1 << bits_for(wanted), power_of_two_within(room)),
                    ARRAY_BYTES_LEAST);
}

static void release_all(struct session *session, struct arrays *arrays)
{
    buffer_release(session, &arrays->a);
    buffer_release(session, &arrays->b);
    buffer_release(session, &arrays->c);
}

/* Some drivers take the memory only when it is first written. */
static bool allocate_and_fill(struct bench *bench, struct arrays *arrays, struct error *error)
{
    struct session *session = bench->session;
    const struct backend *backend = session->backend;
    arrays->vectors = arrays->bytes / VECTOR_BYTES;
    return backend->allocate(session, MEMORY_DEVICE, arrays->bytes, &arrays->a, error) &&
           backend->allocate(session, MEMORY_DEVICE, arrays->bytes, &arrays->b, error) &&
           backend->allocate(session, MEMORY_DEVICE, arrays->bytes, &arrays->c, error) &&
           pattern_fill(bench, &arrays->a, SEED_A, error) &&
           pattern_fill(bench, &arrays->b, SEED_B, error) &&
           pattern_fill(bench, &arrays->c, SEED_SPOILT, error) && backend->finish(session, error);
}

static bool create(struct bench *bench, struct arrays *arrays, struct error *error)
{
    struct session *session = bench->session;
    size_t free_bytes;
    if (!session->backend->free_bytes(session, &free_bytes, error))
        return false;

    for (arrays->bytes = arrays_size(bench, free_bytes); !allocate_and_fill(bench, arrays, error);
         arrays->bytes /= 2) {
        release_all(session, arrays);
        if (error->kind != ERROR_NO_MEMORY || arrays->bytes == ARRAY_BYTES_LEAST)
            return false;
    }

    struct launch launch = filling(session, &arrays->c, SEED_SPOILT);
    struct work work = work_of_launch(session, &launch);
    return bench_warm_up(bench, &work, WARM_UP_SAMPLES,
                         (double)arrays->bytes / device_peak(bench->device, PEAK_MEMORY), error);
}

bool arrays_prepare(struct bench *bench, struct error *error)
{
    if (!bench->arrays) {
        struct error failure = {0};
        bench->arrays = pool_alloc(bench->pool, sizeof(*bench->arrays));
        if (!create(bench, bench->arrays, &failure))
            bench->arrays->failure = failure;
    }
    return bench->arrays->failure.kind == ERROR_NONE || fail_as(error, &bench->arrays->failure);
}

void arrays_release(struct bench *bench)
{
    if (bench->arrays)
        release_all(bench->session, bench->arrays);
    bench->arrays = NULL;
}
