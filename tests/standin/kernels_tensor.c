/* Plays the tensor kernel, whose type and path it reads from the module's text. */
#include "kernels_memory.h"
#include "measure/bench/tensor.h"

#define ROWS_MAX 64
#define COLUMNS_MAX 256

static const struct operand {
    const char *mark, *rate;
    unsigned bytes, exponent_bits;
} operands[] = {
    {".bf16", "tensor.bf16", 2, 8}, {".tf32", "tensor.tf32", 4, 8}, {".e4m3", "tensor.fp8", 1, 4},
    {".s8", "tensor.int8", 1, 0},   {".f64", "tensor.fp64", 8, 11}, {".f16", "tensor.fp16", 2, 5},
};

/* A x B for the operands that were seen last, since a load launches the same many times over. */
static struct product {
    const struct operand *type;
    unsigned rows, columns, threads;
    unsigned char operands[(ROWS_MAX + COLUMNS_MAX) * TENSOR_ROW_BYTES];
    double sums[ROWS_MAX * COLUMNS_MAX];
} product;

static double decode(const struct operand *type, const unsigned char *stored)
{
    uint64_t bits = 0;
    memcpy(&bits, stored, type->bytes);
    if (!type->exponent_bits)
        return (int8_t)bits;

    int mantissa_bits = (int)(8 * type->bytes - 1 - type->exponent_bits);
    int exponent = (int)(bits >> mantissa_bits & ((1U << type->exponent_bits) - 1));
    double mantissa = ldexp((double)(bits & ((1ULL << mantissa_bits) - 1)), -mantissa_bits);
    double size = ldexp(1 + mantissa, exponent + 1 - (1 << (type->exponent_bits - 1)));
    return bits >> (8 * type->bytes - 1) ? -size : size;
}

static void multiply(void)
{
    static double values[sizeof(product.operands)];
    size_t depth = TENSOR_ROW_BYTES / product.type->bytes;
    for (size_t i = 0; i < (product.rows + product.columns) * depth; i++)
        values[i] = decode(product.type, product.operands + i * product.type->bytes);

    for (size_t i = 0; i < (size_t)product.rows * product.columns; i++) {
        const double *a = values + i / product.columns * depth;
        const double *b = values + (product.rows + i % product.columns) * depth;
        product.sums[i] = 0;
        for (size_t k = 0; k < depth; k++)
            product.sums[i] += a[k] * b[k];
    }
}

static void load(struct kernel_run *run)
{
    static unsigned char found[sizeof(product.operands)];
    const struct operand *type = operands;
    while (!strstr(run->ptx, type->mark))
        type++;
    bool wide = strstr(run->ptx, "wgmma");
    product.rows = wide ? ROWS_MAX : 32;
    product.columns = wide ? COLUMNS_MAX : 32;
    product.threads = wide ? 128 : 32;

    size_t bytes = (size_t)(product.rows + product.columns) * TENSOR_ROW_BYTES;
    drv_address address = kernel_buffer(run, 3, bytes);
    if (!run->strayed)
        memory_read(address, found, bytes);
    if (type != product.type || memcmp(found, product.operands, bytes) != 0) {
        product.type = type;
        memcpy(product.operands, found, bytes);
        multiply();
    }
}

static void play_tensor(struct kernel_run *run)
{
    static uint32_t words[2 * ROWS_MAX * COLUMNS_MAX];
    load(run);
    const struct operand *type = product.type;
    double turns = kernel_uint(run, 2);
    double passes =
        TENSOR_PASSES * (type->exponent_bits == 4 ? fmin(turns, TENSOR_RESTART_TURNS) : turns);
    size_t elements = (size_t)product.rows * product.columns, count = 0;

    for (size_t i = 0; i < elements; i++) {
        double value = product.sums[i] * passes;
        if (type->bytes == sizeof(double)) {
            memcpy(&words[count], &value, sizeof(value));
            count += 2;
        } else {
            words[count++] =
                type->exponent_bits ? float_bits((float)value) : (uint32_t)(int64_t)value;
        }
    }
    uint32_t digests[128] = {0};
    for (size_t i = 0; i < count; i++)
        digests[i & (product.threads - 1)] += words[i];

    size_t items = run->groups * run->group_size, teams = items / product.threads;
    drv_address out = kernel_buffer(run, 0, (items + count) * WORD_BYTES);
    kernel_repeat(run, digests, product.threads * WORD_BYTES, items * WORD_BYTES);
    if (!run->strayed)
        memory_write(out + items * WORD_BYTES, words, count * WORD_BYTES);

    size_t products = teams * elements * TENSOR_ROW_BYTES / type->bytes;
    kernel_compute(run, type->rate, 2 * TENSOR_PASSES * turns * (double)products);
    kernel_leave_timing(run, 1);
}

const struct kernel_model tensor_kernels[] = {{TENSOR_KERNEL, play_tensor}, {0}};
