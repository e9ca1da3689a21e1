/* Plays the kernels of memory.cl and stream.cl. */
#include <stdlib.h>

#include "kernels_memory.h"

static float as_float(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof(value));
    return value;
}

uint32_t float_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof(bits));
    return bits;
}

float pattern_float(uint32_t seed, size_t word)
{
    return as_float(pattern_word(seed, (unsigned)(word / 4), word % 4));
}

static uint32_t mixture_word(const struct formula *formula, size_t index)
{
    float value = pattern_float(formula->seeds[0], index) * formula->weights[0];
    if (formula->weights[1] != 0)
        value += pattern_float(formula->seeds[1], index) * formula->weights[1];
    return float_bits(value);
}

static struct formula mixture(uint32_t seed_a, float weight_a, uint32_t seed_b, float weight_b)
{
    return (struct formula){mixture_word, {seed_a, seed_b}, {weight_a, weight_b}};
}

struct formula pattern_formula(uint32_t seed)
{
    return mixture(seed, 1, 0, 0);
}

uint32_t seed_at(drv_address address, size_t bytes)
{
    struct formula formula = memory_formula(address, bytes);
    bool plain = formula.word == mixture_word && formula.weights[0] == 1 && formula.weights[1] == 0;
    return plain ? formula.seeds[0] : 0xBAD5EED;
}

uint32_t beacons_in(size_t vectors)
{
    return (uint32_t)((vectors + BEACON_PERIOD - 1) / BEACON_PERIOD);
}

uint32_t differences(drv_address address, size_t bytes, struct formula wanted)
{
    enum { SAMPLES = 16 };
    uint32_t count = 0;
    for (size_t start = 0; start < bytes;) {
        size_t run_bytes = memory_run_bytes(address + start, bytes - start);
        for (size_t i = 0; i <= SAMPLES; i++) {
            size_t index = (start + (i < SAMPLES ? run_bytes * i / SAMPLES : run_bytes - 1)) / 4;
            uint32_t found;
            memory_read(address + index * WORD_BYTES, &found, sizeof(found));
            count += found != wanted.word(&wanted, index);
        }
        start += run_bytes;
    }
    return count;
}

/* A grid that is too small leaves the rest untouched. */
static size_t bytes_covered(const struct kernel_run *run, int count_argument)
{
    const char *suffix = strstr(run->name, "_x");
    size_t bytes_each = strstr(run->name, "_words")
                            ? STREAM_WORDS * WORD_BYTES
                            : VECTOR_BYTES * (suffix ? strtoul(suffix + 2, NULL, 10) : 1);
    return min_size((size_t)kernel_uint(run, count_argument) * VECTOR_BYTES,
                    run->groups * run->group_size * bytes_each);
}

static void play_write(struct kernel_run *run)
{
    size_t bytes = bytes_covered(run, 1);
    drv_address out = kernel_output(run, 0, bytes);
    if (!run->strayed)
        memory_fill(out, bytes, pattern_formula(kernel_uint(run, 2)));
    kernel_move(run, "write", (double)bytes);
}

void check_vectors(struct kernel_run *run, size_t bytes, struct formula wanted)
{
    drv_address in = kernel_buffer(run, 0, bytes);
    if (!run->strayed)
        kernel_add_to_tally(run, 1, beacons_in(bytes / VECTOR_BYTES),
                            differences(in, bytes, wanted));
}

static void play_read(struct kernel_run *run)
{
    check_vectors(run, bytes_covered(run, 2), pattern_formula(kernel_uint(run, 3)));
    kernel_move(run, "read", (double)bytes_covered(run, 2));
}

static void play_verify(struct kernel_run *run)
{
    check_vectors(run, bytes_covered(run, 2),
                  mixture(kernel_uint(run, 3), kernel_float(run, 5), kernel_uint(run, 4),
                          kernel_float(run, 6)));
    kernel_move(run, "read", (double)bytes_covered(run, 2));
}

static void play_copy(struct kernel_run *run)
{
    size_t bytes = bytes_covered(run, 3);
    drv_address out = kernel_output(run, 0, bytes), in = kernel_buffer(run, 1, bytes);
    if (!run->strayed)
        memory_copy(out, in, bytes);
    kernel_move(run, "mixed", 2 * (double)bytes);
}

static void combine(struct kernel_run *run, float weight_a, float weight_b)
{
    size_t bytes = bytes_covered(run, 3);
    drv_address out = kernel_output(run, 0, bytes), a = kernel_buffer(run, 1, bytes);
    drv_address b = weight_b != 0 ? kernel_buffer(run, 2, bytes) : a;
    if (!run->strayed)
        memory_fill(out, bytes, mixture(seed_at(a, bytes), weight_a, seed_at(b, bytes), weight_b));
    kernel_move(run, "mixed", (weight_b != 0 ? 3 : 2) * (double)bytes);
}

static void play_scale(struct kernel_run *run)
{
    combine(run, kernel_float(run, 4), 0);
}

static void play_add(struct kernel_run *run)
{
    combine(run, 1, 1);
}

static void play_triad(struct kernel_run *run)
{
    combine(run, 1, kernel_float(run, 4));
}

/* Not the sum, which would take seconds, but one of its products. */
static uint32_t group_sum_word(const struct formula *formula, size_t group)
{
    return float_bits(pattern_float(formula->seeds[0], group) *
                      pattern_float(formula->seeds[1], group) * 1e6F);
}

static void leave_sums(struct kernel_run *run, uint32_t seed_a, uint32_t seed_b)
{
    size_t share = run->group_size * 2 * kernel_uint(run, 4);
    size_t bytes = min_size(run->groups, (kernel_uint(run, 3) + share - 1) / share) * sizeof(float);
    drv_address sums = kernel_output(run, 0, bytes);
    if (!run->strayed)
        memory_fill(sums, bytes, (struct formula){group_sum_word, {seed_a, seed_b}, {0}});
}

static void play_dot(struct kernel_run *run)
{
    size_t bytes = (size_t)kernel_uint(run, 3) * VECTOR_BYTES;
    drv_address a = kernel_buffer(run, 1, bytes), b = kernel_buffer(run, 2, bytes);
    if (!run->strayed)
        leave_sums(run, seed_at(a, bytes), seed_at(b, bytes));
    kernel_move(run, "read", 2 * (double)bytes);
}

static void play_dot_expected(struct kernel_run *run)
{
    leave_sums(run, kernel_uint(run, 1), kernel_uint(run, 2));
}

const struct kernel_model memory_kernels[] = {
    {"memory_write_x?", play_write},
    {"memory_read_x?", play_read},
    {"memory_verify", play_verify},
    {"memory_copy_*", play_copy},
    {"memory_scale_*", play_scale},
    {"memory_add_*", play_add},
    {"memory_triad_*", play_triad},
    {"memory_dot", play_dot},
    {"memory_dot_expected", play_dot_expected},
    {0},
};
