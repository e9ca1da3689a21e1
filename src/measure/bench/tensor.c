/* The workloads of the tensor cores: random operands, and the product that they must give. */
#include "measure/bench/tensor.h"

#include "kernels/data.h"
#include "measure/bench/buffers.h"

/* Tensor cores truncate as they add, so an error grows with each addition to a growing sum. */
#define ADDITIONS_MAX (1U << 18)
#define ERROR_PER_ADDITION 0x1p-20
#define ERROR_PER_ADDITION_FP8 0x1p-11
#define ERROR_PER_ADDITION_FP64 0x1p-48

struct tensor_product {
    const struct tensor_instruction *instruction;
    size_t count;
    double *sums, *magnitudes; /* of each element of A x B: of its products, and of their sizes */
};

/* Every one of its 16 codes is a number, the largest 6. */
static double draw_fp4(unsigned index, unsigned char *operands)
{
    static const double sizes[] = {0, 0.5, 1, 1.5, 2, 3, 4, 6};
    unsigned bits = scramble(index + 1) >> 28;
    operands[index / 2] |= (unsigned char)(bits << index % 2 * 4);
    return bits & 8 ? -sizes[bits & 7] : sizes[bits & 7];
}

/* Stores a random operand, between -1 and 1 if the type is fine enough, and returns its value. */
static double draw_operand(const struct tensor_type *type, unsigned index, unsigned char *operands)
{
    if (type == &tensor_fp4)
        return draw_fp4(index, operands);

    uint64_t random = (uint64_t)scramble(2 * index + 1) << 32 | scramble(2 * index + 2);
    uint64_t bits = random;
    double value = (int8_t)random;

    if (type->exponent_bits) {
        int bias = (1 << (type->exponent_bits - 1)) - 1;
        int exponent = -1 - __builtin_ctz(scramble(~index) | 1U << 5);
        uint64_t mantissa = random >> (64 - type->mantissa_bits), negative = random & 1;
        value = ldexp(1 + ldexp((double)mantissa, -(int)type->mantissa_bits), exponent);
        value = negative ? -value : value;
        bits = (negative << type->exponent_bits | (uint64_t)(exponent + bias))
                   << type->mantissa_bits |
               mantissa;
        bits <<= type->bits - 1 - type->exponent_bits - type->mantissa_bits;
    }
    for (unsigned i = 0; i < type->bits / 8; i++)
        operands[index * (type->bits / 8) + i] = (unsigned char)(bits >> 8 * i);
    return value;
}

/* Moves the first half of a row of A to where the pattern puts it, with zeros between. */
static void spread_row(const struct tensor_type *type, double *row)
{
    unsigned slot_bits = type->bits > 8 ? 16 : 8;
    double spread[2 * TENSOR_ROW_BYTES] = {0};
    for (unsigned i = 0; i < tensor_depth(type) / 2; i++) {
        unsigned kept = i * type->bits / slot_bits;
        unsigned slot = kept / 2 * 4 + (tensor_sparse_pattern(type) >> kept % 16 * 2 & 3);
        spread[(slot * slot_bits + i * type->bits % slot_bits) / type->bits] = row[i];
    }
    memcpy(row, spread, tensor_depth(type) * sizeof(*row));
}

static bool load_operands(struct workload *workload, struct tensor_product *reference,
                          struct error *error)
{
    struct session *session = workload->session;
    const struct tensor_type *type = reference->instruction->type;
    struct tensor_team team = tensor_team_of(reference->instruction);
    size_t depth = tensor_depth(type), lines = team.rows + team.columns;
    size_t bytes = lines * TENSOR_ROW_BYTES;

    unsigned char *stored = pool_alloc(workload->pool, bytes);
    double *values = pool_alloc(workload->pool, lines * depth * sizeof(*values));
    for (size_t i = 0; i < lines * depth; i++)
        values[i] = draw_operand(type, (unsigned)i, stored);
    for (size_t row = 0; reference->instruction->sparse && row < team.rows; row++)
        spread_row(type, values + row * depth);

    reference->count = (size_t)team.rows * team.columns;
    reference->sums = pool_alloc(workload->pool, reference->count * sizeof(double));
    reference->magnitudes = pool_alloc(workload->pool, reference->count * sizeof(double));
    for (size_t i = 0; i < reference->count; i++) {
        const double *a = values + i / team.columns * depth;
        const double *b = values + (team.rows + i % team.columns) * depth;
        double sum = 0, magnitude = 0;
        for (size_t k = 0; k < depth; k++) {
            sum += a[k] * b[k];
            magnitude += fabs(a[k] * b[k]);
        }
        reference->sums[i] = sum;
        reference->magnitudes[i] = magnitude;
    }
    return session->backend->allocate(session, MEMORY_DEVICE, bytes, &workload->operands, error) &&
           buffer_write(session, &workload->operands, 0, stored, bytes, error);
}

static const struct tensor_instruction *choose(const struct workload *workload, struct error *error)
{
    const struct session *session = workload->session;
    const struct device *device = workload->device;
    const char *id = workload->request.id;
    if (facts_number(&device->facts, FACT_TENSOR_CORES) == 0 ||
        (session->capability && session->capability < 70))
        fail(error, ERROR_UNSUPPORTED, "this GPU has no tensor cores");
    else if (!session->ptx_version)
        fail(error, ERROR_UNSUPPORTED, "tensor cores are measured through CUDA only");
    /* Other chips take the instruction too, and run it on their few FP64 cores. */
    else if (text_equal(id, KIND_TENSOR_FP64) && device_find_peak(device, PEAK_TENSOR_FP16) &&
             !device_find_peak(device, PEAK_TENSOR_FP64))
        fail(error, ERROR_UNSUPPORTED, "this GPU's tensor cores lack FP64");
    else
        return tensor_choose(id, workload->request.path, session->capability, session->ptx_version,
                             error);
    return NULL;
}

static const struct program *program_of(const struct workload *workload, struct error *error)
{
    const struct tensor_instruction *instruction = choose(workload, error);
    if (!instruction)
        return NULL;

    struct program *program = pool_alloc(workload->pool, sizeof(*program));
    program->name = tensor_name(instruction, workload->pool);
    program->ptx = tensor_ptx(instruction, workload->session->capability, workload->pool);
    if (program->ptx)
        return program;
    fail(error, ERROR_NO_MEMORY, "the host has no memory left to write the kernel");
    return NULL;
}

static bool prepare(struct workload *workload, struct error *error)
{
    const struct tensor_instruction *instruction = choose(workload, error);
    if (!instruction)
        return false;

    struct launch *launch = &workload->launch;
    workload->instruction = launch->program->name;
    launch->kernel = TENSOR_KERNEL;
    launch->groups = workload->session->units;
    launch->group_size = TENSOR_GROUP_SIZE;
    recipe_add_argument(workload, ARG_BUFFER(&workload->operands));
    recipe_add_argument(workload, ARG_FLOAT(0));

    struct tensor_team team = tensor_team_of(instruction);
    size_t teams = launch_items(launch) / team.threads, elements = (size_t)team.rows * team.columns;
    size_t depth = tensor_depth(instruction->type);
    workload->lower_bound = tensor_is_lower_bound(instruction, workload->session->capability);
    workload->work_per_turn = 2.0 * TENSOR_PASSES * (double)(teams * elements * depth);
    workload->max_turns = ADDITIONS_MAX / (TENSOR_PASSES * tensor_steps(instruction));
    workload->result_bytes = sizeof(uint32_t);
    workload->period = team.threads;
    workload->detail_bytes = elements * instruction->type->accumulator_bytes;

    struct tensor_product *reference = pool_alloc(workload->pool, sizeof(*reference));
    reference->instruction = instruction;
    workload->reference = reference;
    return load_operands(workload, reference, error);
}

static bool element_is_right(const struct tensor_product *reference, const void *found, size_t i,
                             double passes)
{
    const struct tensor_type *type = reference->instruction->type;
    double wanted = reference->sums[i] * passes;
    if (!type->exponent_bits)
        return ((const uint32_t *)found)[i] == (uint32_t)(int64_t)wanted;

    bool wide = type == &tensor_fp64;
    double value = wide ? ((const double *)found)[i] : ((const float *)found)[i];
    double per_addition = wide             ? ERROR_PER_ADDITION_FP64
                          : type->restarts ? ERROR_PER_ADDITION_FP8
                                           : ERROR_PER_ADDITION;
    double additions = passes * tensor_steps(reference->instruction);
    return fabs(value - wanted) <= reference->magnitudes[i] * passes * additions * per_addition;
}

static bool is_right(const struct workload *workload)
{
    const struct tensor_product *reference = workload->reference;
    const void *detail = workload->fetched + workload->results * workload->result_bytes;
    double turns = reference->instruction->type->restarts
                       ? fmin(workload->turns, TENSOR_RESTART_TURNS)
                       : workload->turns;
    for (size_t i = 0; i < reference->count; i++)
        if (!element_is_right(reference, detail, i, turns * TENSOR_PASSES))
            return false;

    /* The first team's digests stand for all others, so they must be those of this very D. */
    const uint32_t *digests = (const void *)workload->fetched, *words = detail;
    uint32_t difference = 0;
    for (size_t i = 0; i < workload->period; i++)
        difference += digests[i];
    for (size_t i = 0; i < workload->detail_bytes / sizeof(*words); i++)
        difference -= words[i];
    return difference == 0;
}

const struct recipe tensor_recipe = {NULL, program_of, prepare, is_right, NULL};
