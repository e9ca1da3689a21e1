/* Plays the tensor kernel, whose type and path it reads from the module's text. */
#include <stdlib.h>

#include "kernels_memory.h"
#include "measure/bench/tensor.h"

#define ROWS_MAX 128
#define COLUMNS_MAX 256

static const struct operand {
    const char *mark, *rate;
    unsigned bits, exponent_bits;
    const char *tcgen05_mark; /* there the type is in the kind and in a descriptor */
} operands[] = {
    {".e2m1", "tensor.fp8", 4, 2, "kind::mxf4"},
    {".bf16", "tensor.bf16", 16, 8, "shape, 0x830049"},
    {".tf32", "tensor.tf32", 32, 8, "kind::tf32"},
    {".e4m3", "tensor.fp8", 8, 4, "kind::f8f6f4"},
    {".s8", "tensor.int8", 8, 0, "kind::i8"},
    {".f64", "tensor.fp64", 64, 11, "kind::f64"},
    {".f16", "tensor.fp16", 16, 5, "kind::f16"},
};

/* A x B for the operands that were seen last, since a load launches the same many times over. */
static struct product {
    const struct operand *type;
    unsigned rows, columns, threads;
    unsigned long pattern; /* of a sparse A, or 0 */
    unsigned char operands[(ROWS_MAX + COLUMNS_MAX) * TENSOR_ROW_BYTES];
    double sums[ROWS_MAX * COLUMNS_MAX];
} product;

static double decode(const struct operand *type, size_t index)
{
    uint64_t bits = 0;
    memcpy(&bits, product.operands + index * type->bits / 8, (type->bits + 7) / 8);
    if (!type->exponent_bits)
        return (int8_t)bits;
    if (type->bits == 4)
        bits = bits >> index % 2 * 4 & 15;

    int mantissa_bits = (int)(type->bits - 1 - type->exponent_bits);
    int exponent = (int)(bits >> mantissa_bits & ((1U << type->exponent_bits) - 1));
    double mantissa = ldexp((double)(bits & ((1ULL << mantissa_bits) - 1)), -mantissa_bits);
    double size = ldexp(exponent ? 1 + mantissa : 2 * mantissa,
                        exponent + 1 - (1 << (type->exponent_bits - 1)));
    return bits >> (type->bits - 1) ? -size : size;
}

/* The element of B that the kth stored value of A meets, as the PTX manual has it for each type. */
static size_t partner_of(size_t k)
{
    if (!product.pattern)
        return k;
    if (product.type->bits == 32)
        return 2 * k + ((product.pattern >> k % 8 * 4 & 15) == 0xE);
    if (product.type->bits == 4)
        return k / 4 * 8 + (product.pattern >> k / 2 % 16 * 2 & 3) * 2 + k % 2;
    return k / 2 * 4 + (product.pattern >> k % 16 * 2 & 3);
}

static void multiply(void)
{
    static double values[2 * sizeof(product.operands)];
    size_t depth = 8 * TENSOR_ROW_BYTES / product.type->bits;
    for (size_t i = 0; i < (product.rows + product.columns) * depth; i++)
        values[i] = decode(product.type, i);

    for (size_t i = 0; i < (size_t)product.rows * product.columns; i++) {
        const double *a = values + i / product.columns * depth;
        const double *b = values + (product.rows + i % product.columns) * depth;
        product.sums[i] = 0;
        for (size_t k = 0; k < (product.pattern ? depth / 2 : depth); k++)
            product.sums[i] += a[k] * b[partner_of(k)];
    }
}

static void load(struct kernel_run *run)
{
    static unsigned char found[sizeof(product.operands)];
    const struct operand *type = operands;
    bool tcgen05 = strstr(run->ptx, "tcgen05"), wide = strstr(run->ptx, "wgmma");
    while (!strstr(run->ptx, tcgen05 ? type->tcgen05_mark : type->mark))
        type++;
    unsigned rows = tcgen05 ? ROWS_MAX : wide ? 64 : 32;
    unsigned long pattern =
        strstr(run->ptx, "mma.sp") || strstr(run->ptx, "async.sp")
            ? strtoul(strstr(run->ptx, "pattern, 0x") + strlen("pattern, "), NULL, 16)
            : 0;
    if (rows != product.rows || pattern != product.pattern)
        product.type = NULL;
    product.rows = rows;
    product.columns = tcgen05 ? 192 : wide ? COLUMNS_MAX : 32;
    product.threads = tcgen05 ? TENSOR_GROUP_SIZE : wide ? 128 : 32;
    product.pattern = pattern;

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
        if (type->bits == 64) {
            memcpy(&words[count], &value, sizeof(value));
            count += 2;
        } else {
            words[count++] =
                type->exponent_bits ? float_bits((float)value) : (uint32_t)(int64_t)value;
        }
    }
    uint32_t digests[TENSOR_GROUP_SIZE] = {0};
    for (size_t i = 0; i < count; i++)
        digests[i & (product.threads - 1)] += words[i];

    size_t items = run->groups * run->group_size, teams = items / product.threads;
    drv_address out = kernel_buffer(run, 0, (items + count) * WORD_BYTES);
    kernel_repeat(run, digests, product.threads * WORD_BYTES, items * WORD_BYTES);
    if (!run->strayed)
        memory_write(out + items * WORD_BYTES, words, count * WORD_BYTES);

    /* A chip's rates are those of its proven instruction, and FP4's twice FP8's. */
    size_t products = teams * elements * 8 * TENSOR_ROW_BYTES / type->bits;
    double speed_up = (product.pattern ? 2 : 1) * (type->bits == 4 ? 2 : 1) *
                      (product.threads == TENSOR_GROUP_SIZE ? 4 : 1);
    kernel_compute(run, type->rate, 2 * TENSOR_PASSES * turns * (double)products / speed_up);
    kernel_leave_timing(run, 1);
}

const struct kernel_model tensor_kernels[] = {{TENSOR_KERNEL, play_tensor}, {0}};
