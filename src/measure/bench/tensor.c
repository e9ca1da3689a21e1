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

static bool is_native(const struct tensor_instruction *instruction, int capability)
{
    if (instruction->path == TENSOR_WGMMA)
        return capability == instruction->capability;
    /* Elsewhere the compiler builds it of FP16 products, and computes equal ones only once. */
    if (instruction->type == &tensor_fp8)
        return capability == instruction->capability || capability / 10 == 12;
    return capability >= instruction->capability;
}

const struct tensor_instruction *tensor_choose(const struct tensor_type *type,
                                               enum tensor_path path, int capability,
                                               int ptx_version, struct error *error)
{
    bool chip_has_type = false, chip_has_instruction = false;
    for (size_t i = 0; i < tensor_instruction_count; i++) {
        const struct tensor_instruction *instruction = &tensor_instructions[i];
        if (instruction->type != type)
            continue;
        chip_has_type |= capability >= instruction->capability;
        if (!is_native(instruction, capability) ||
            (path != TENSOR_BEST && instruction->path != path))
            continue;
        if (ptx_version >= instruction->ptx_version)
            return instruction;
        chip_has_instruction = true;
    }
    fail(error, ERROR_UNSUPPORTED,
         chip_has_instruction ? "the driver is too old for %s; update it"
         : chip_has_type      ? "gpugauge has no kernel for this chip's own %s instruction"
                              : "this GPU's tensor cores lack %s",
         type->name);
    return NULL;
}

bool tensor_is_lower_bound(const struct tensor_instruction *instruction, int capability)
{
    int generation = capability / 10;
    if (instruction != tensor_choose(instruction->type, TENSOR_BEST, capability, INT32_MAX, NULL))
        return true;
    /* Data-centre Blackwell has tcgen05, and of later chips nothing is known. */
    return generation > 12 ||
           (generation > 9 && generation < 12 && instruction->type != &tensor_fp64);
}

const char *workload_main_tensor(const struct device *device)
{
    return device_capability(device) >= 80 ? KIND_TENSOR_BF16 : KIND_TENSOR_FP16;
}

/* Stores a random operand, between -1 and 1 unless it is an integer, and returns its value. */
static double draw_operand(const struct tensor_type *type, unsigned index, unsigned char *stored)
{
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
        bits <<= 8 * type->bytes - 1 - type->exponent_bits - type->mantissa_bits;
    }
    for (unsigned i = 0; i < type->bytes; i++)
        stored[i] = (unsigned char)(bits >> 8 * i);
    return value;
}

static bool load_operands(struct workload *workload, struct tensor_product *reference,
                          struct error *error)
{
    struct session *session = workload->session;
    const struct tensor_type *type = reference->instruction->type;
    struct tensor_team team = tensor_team_of(reference->instruction);
    size_t depth = TENSOR_ROW_BYTES / type->bytes, count = (team.rows + team.columns) * depth;

    unsigned char *stored = pool_alloc(workload->pool, count * type->bytes);
    double *values = pool_alloc(workload->pool, count * sizeof(*values));
    for (size_t i = 0; i < count; i++)
        values[i] = draw_operand(type, (unsigned)i, stored + i * type->bytes);

    reference->count = (size_t)team.rows * team.columns;
    reference->sums = pool_alloc(workload->pool, reference->count * sizeof(double));
    reference->magnitudes = pool_alloc(workload->pool, reference->count * sizeof(double));
    for (size_t i = 0; i < reference->count; i++) {
        const double *a = values + i / team.columns * depth;
        const double *b = values + (team.rows + i % team.columns) * depth;
        for (size_t k = 0; k < depth; k++) {
            reference->sums[i] += a[k] * b[k];
            reference->magnitudes[i] += fabs(a[k] * b[k]);
        }
    }
    return session->backend->allocate(session, MEMORY_DEVICE, count * type->bytes,
                                      &workload->operands, error) &&
           buffer_write(session, &workload->operands, 0, stored, count * type->bytes, error);
}

static unsigned additions_per_pass(const struct tensor_instruction *instruction)
{
    return TENSOR_ROW_BYTES / (instruction->k * instruction->type->bytes);
}

static const struct tensor_instruction *choose(const struct workload *workload, struct error *error)
{
    const struct session *session = workload->session;
    const struct device *device = workload->device;
    const struct tensor_type *type = workload->recipe->variant;
    if (facts_number(&device->facts, FACT_TENSOR_CORES) == 0 ||
        (session->capability && session->capability < 70))
        fail(error, ERROR_UNSUPPORTED, "this GPU has no tensor cores");
    else if (!session->ptx_version)
        fail(error, ERROR_UNSUPPORTED, "tensor cores are measured through CUDA only");
    /* Other chips take the instruction too, and run it on their few FP64 cores. */
    else if (type == &tensor_fp64 && device_find_peak(device, PEAK_TENSOR_FP16) &&
             !device_find_peak(device, PEAK_TENSOR_FP64))
        fail(error, ERROR_UNSUPPORTED, "this GPU's tensor cores lack FP64");
    else
        return tensor_choose(type, workload->request.path, session->capability,
                             session->ptx_version, error);
    return NULL;
}

static bool prepare(struct workload *workload, struct error *error)
{
    const struct tensor_instruction *instruction = choose(workload, error);
    if (!instruction)
        return false;

    struct program *program = pool_alloc(workload->pool, sizeof(*program));
    program->name = workload->instruction = tensor_name(instruction, workload->pool);
    program->ptx = tensor_ptx(instruction, workload->pool);
    if (!program->ptx)
        return fail(error, ERROR_NO_MEMORY, "the host has no memory left to write the kernel");

    struct launch *launch = &workload->launch;
    launch->program = program;
    launch->kernel = TENSOR_KERNEL;
    launch->groups = workload->session->units;
    launch->group_size = TENSOR_GROUP_SIZE;
    recipe_add_argument(workload, ARG_BUFFER(&workload->operands));
    recipe_add_argument(workload, ARG_FLOAT(0));

    struct tensor_team team = tensor_team_of(instruction);
    size_t teams = launch_items(launch) / team.threads, elements = (size_t)team.rows * team.columns;
    size_t depth = TENSOR_ROW_BYTES / instruction->type->bytes;
    workload->lower_bound = tensor_is_lower_bound(instruction, workload->session->capability);
    workload->work_per_turn = 2.0 * TENSOR_PASSES * (double)(teams * elements * depth);
    workload->max_turns = ADDITIONS_MAX / (TENSOR_PASSES * additions_per_pass(instruction));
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
    double additions = passes * additions_per_pass(reference->instruction);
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

const struct recipe tensor_recipes[] = {
    {KIND_TENSOR_FP16, prepare, is_right, &tensor_fp16},
    {KIND_TENSOR_BF16, prepare, is_right, &tensor_bf16},
    {KIND_TENSOR_TF32, prepare, is_right, &tensor_tf32},
    {KIND_TENSOR_FP8, prepare, is_right, &tensor_fp8},
    {KIND_TENSOR_INT8, prepare, is_right, &tensor_int8},
    {KIND_TENSOR_FP64, prepare, is_right, &tensor_fp64},
    {0},
};
