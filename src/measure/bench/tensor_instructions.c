/* Which tensor instructions there are, and which of them a chip gets. */
#include "measure/bench/tensor.h"

#include "model/kinds.h"

const struct tensor_type tensor_fp16 = {"FP16", "f16", "f32", 16, 4, 5, 10, false},
                         tensor_bf16 = {"BF16", "bf16", "f32", 16, 4, 8, 7, false},
                         tensor_tf32 = {"TF32", "tf32", "f32", 32, 4, 8, 10, false},
                         tensor_fp8 = {"FP8", "e4m3", "f32", 8, 4, 4, 3, true},
                         tensor_fp4 = {"FP4", "e2m1", "f32", 4, 4, 2, 1, false},
                         tensor_int8 = {"INT8", "s8", "s32", 8, 4, 0, 7, false},
                         tensor_fp64 = {"FP64", "f64", "f64", 64, 8, 11, 52, false};

#define DENSE(name) KIND_TENSOR_##name, false
#define SPARSE(name) KIND_TENSOR_SPARSE_##name, true

/* clang-format off */
const struct tensor_instruction tensor_instructions[] = {
    /* type        row           path              m    n    k   sm  PTX */
    {&tensor_fp16, DENSE(FP16),  TENSOR_TCGEN05, 128, 192,  16, 100, 86},
    {&tensor_bf16, DENSE(BF16),  TENSOR_TCGEN05, 128, 192,  16, 100, 86},
    {&tensor_tf32, DENSE(TF32),  TENSOR_TCGEN05, 128, 192,   8, 100, 86},
    {&tensor_fp8,  DENSE(FP8),   TENSOR_TCGEN05, 128, 192,  32, 100, 86},
    {&tensor_int8, DENSE(INT8),  TENSOR_TCGEN05, 128, 192,  32, 100, 86},
    {&tensor_fp4,  DENSE(FP4),   TENSOR_TCGEN05, 128, 192,  64, 100, 88},
    {&tensor_fp16, SPARSE(FP16), TENSOR_TCGEN05, 128, 192,  32, 100, 86},
    {&tensor_bf16, SPARSE(BF16), TENSOR_TCGEN05, 128, 192,  32, 100, 86},
    {&tensor_tf32, SPARSE(TF32), TENSOR_TCGEN05, 128, 192,  16, 100, 86},
    {&tensor_fp8,  SPARSE(FP8),  TENSOR_TCGEN05, 128, 192,  64, 100, 86},
    {&tensor_int8, SPARSE(INT8), TENSOR_TCGEN05, 128, 192,  64, 100, 86},
    {&tensor_fp4,  SPARSE(FP4),  TENSOR_TCGEN05, 128, 192, 128, 100, 88},
    {&tensor_fp16, DENSE(FP16),  TENSOR_WGMMA,    64, 256,  16,  90, 80},
    {&tensor_bf16, DENSE(BF16),  TENSOR_WGMMA,    64, 256,  16,  90, 80},
    {&tensor_tf32, DENSE(TF32),  TENSOR_WGMMA,    64, 256,   8,  90, 80},
    {&tensor_fp8,  DENSE(FP8),   TENSOR_WGMMA,    64, 256,  32,  90, 80},
    {&tensor_int8, DENSE(INT8),  TENSOR_WGMMA,    64, 256,  32,  90, 80},
    {&tensor_fp16, SPARSE(FP16), TENSOR_WGMMA,    64, 256,  32,  90, 82},
    {&tensor_bf16, SPARSE(BF16), TENSOR_WGMMA,    64, 256,  32,  90, 82},
    {&tensor_tf32, SPARSE(TF32), TENSOR_WGMMA,    64, 256,  16,  90, 82},
    {&tensor_fp8,  SPARSE(FP8),  TENSOR_WGMMA,    64, 256,  64,  90, 82},
    {&tensor_int8, SPARSE(INT8), TENSOR_WGMMA,    64, 256,  64,  90, 82},
    {&tensor_fp4,  DENSE(FP4),   TENSOR_MMA,      16,   8,  64, 120, 87},
    {&tensor_fp4,  SPARSE(FP4),  TENSOR_MMA,      16,   8, 128, 120, 87},
    {&tensor_fp64, DENSE(FP64),  TENSOR_MMA,      16,   8,   8,  90, 78},
    {&tensor_fp8,  DENSE(FP8),   TENSOR_MMA,      16,   8,  32,  89, 84},
    {&tensor_fp8,  SPARSE(FP8),  TENSOR_MMA,      16,   8,  64,  89, 84},
    {&tensor_fp16, DENSE(FP16),  TENSOR_MMA,      16,   8,  16,  80, 70},
    {&tensor_bf16, DENSE(BF16),  TENSOR_MMA,      16,   8,  16,  80, 70},
    {&tensor_tf32, DENSE(TF32),  TENSOR_MMA,      16,   8,   8,  80, 70},
    {&tensor_int8, DENSE(INT8),  TENSOR_MMA,      16,   8,  32,  80, 70},
    {&tensor_fp16, SPARSE(FP16), TENSOR_MMA,      16,   8,  32,  80, 71},
    {&tensor_bf16, SPARSE(BF16), TENSOR_MMA,      16,   8,  32,  80, 71},
    {&tensor_tf32, SPARSE(TF32), TENSOR_MMA,      16,   8,  16,  80, 71},
    {&tensor_int8, SPARSE(INT8), TENSOR_MMA,      16,   8,  64,  80, 71},
    {&tensor_fp64, DENSE(FP64),  TENSOR_MMA,       8,   8,   4,  80, 70},
    {&tensor_fp16, DENSE(FP16),  TENSOR_MMA,      16,   8,   8,  75, 65},
    {&tensor_int8, DENSE(INT8),  TENSOR_MMA,       8,   8,  16,  75, 65},
    {&tensor_int8, DENSE(INT8),  TENSOR_WMMA,     16,  16,  16,  72, 63},
    {&tensor_fp16, DENSE(FP16),  TENSOR_WMMA,     16,  16,  16,  70, 60},
};
/* clang-format on */

const size_t tensor_instruction_count = ARRAY_SIZE(tensor_instructions);

bool tensor_is_untried(const struct tensor_instruction *instruction)
{
    return instruction->capability >= 100;
}

bool tensor_runs_on(const struct tensor_instruction *instruction, int capability)
{
    if (instruction->path == TENSOR_TCGEN05)
        return capability == 100 || capability == 110 ||
               (capability == 103 && instruction->type != &tensor_int8);
    if (instruction->path == TENSOR_WGMMA)
        return capability == instruction->capability;
    if (instruction->type == &tensor_fp4)
        return capability == 120 || capability == 121;
    /* Elsewhere the compiler builds it of FP16 products, and computes equal ones only once. */
    if (instruction->type == &tensor_fp8)
        return capability == instruction->capability || capability / 10 == 12;
    return capability >= instruction->capability;
}

static bool is_on_path(const struct tensor_instruction *instruction, enum tensor_path path)
{
    if (path == TENSOR_BEST || path == TENSOR_UNTRIED)
        return tensor_is_untried(instruction) == (path == TENSOR_UNTRIED);
    return instruction->path == path;
}

const struct tensor_instruction *tensor_choose(const char *id, enum tensor_path path,
                                               int capability, int ptx_version, struct error *error)
{
    const struct tensor_instruction *any = NULL;
    bool chip_has_type = false, chip_has_instruction = false;
    for (size_t i = 0; i < tensor_instruction_count; i++) {
        const struct tensor_instruction *instruction = &tensor_instructions[i];
        if (!text_equal(instruction->id, id))
            continue;
        any = instruction;
        chip_has_type |= capability >= instruction->capability;
        if (!tensor_runs_on(instruction, capability) || !is_on_path(instruction, path))
            continue;
        if (ptx_version >= instruction->ptx_version)
            return instruction;
        chip_has_instruction = true;
    }
    fail(error, ERROR_UNSUPPORTED,
         chip_has_instruction ? "the driver is too old for %s%s; update it"
         : chip_has_type      ? "gpugauge has no proven kernel for this chip's %s%s instruction"
                              : "this GPU's tensor cores lack %s%s",
         any && any->sparse ? "sparse " : "", any ? any->type->name : id);
    return NULL;
}

bool tensor_is_lower_bound(const struct tensor_instruction *instruction, int capability)
{
    /*
     * One SM's shared memory cannot feed a sparse product, which takes a pair of them. And 10.3 has
     * a longer K for FP4.
     */
    if (instruction->path == TENSOR_TCGEN05)
        return instruction->sparse || (instruction->type == &tensor_fp4 && capability == 103);
    if (tensor_is_untried(instruction))
        return false;
    if (instruction != tensor_choose(instruction->id, TENSOR_BEST, capability, INT32_MAX, NULL))
        return true;

    /* Data-centre Blackwell has tcgen05, and of later chips nothing is known. */
    int generation = capability / 10;
    return generation > 12 ||
           (generation > 9 && generation < 12 && instruction->type != &tensor_fp64);
}

bool workload_has_untried(const struct device *device, const char *id)
{
    return backend_of(device->id) == &cuda_backend &&
           tensor_choose(id, TENSOR_UNTRIED, device_capability(device), INT32_MAX, NULL);
}

const char *workload_main_tensor(const struct device *device)
{
    return device_capability(device) >= 80 ? KIND_TENSOR_BF16 : KIND_TENSOR_FP16;
}

struct tensor_team tensor_team_of(const struct tensor_instruction *instruction)
{
    if (instruction->path == TENSOR_TCGEN05)
        return (struct tensor_team){TENSOR_GROUP_SIZE, instruction->m, instruction->n};
    /* A warp needs several independent tiles in flight. A warpgroup's one is wide enough. */
    return instruction->path == TENSOR_WGMMA
               ? (struct tensor_team){4 * TENSOR_WARP, instruction->m, instruction->n}
               : (struct tensor_team){TENSOR_WARP, 32, 32};
}

const char *tensor_name(const struct tensor_instruction *instruction, struct pool *pool)
{
    static const char *const paths[][2] = {[TENSOR_TCGEN05] = {"tcgen05", "tcgen05.sp"},
                                           [TENSOR_WGMMA] = {"wgmma", "wgmma.sp"},
                                           [TENSOR_MMA] = {"mma.sync", "mma.sp"},
                                           [TENSOR_WMMA] = {"wmma"}};
    return pool_printf(pool, "%s.m%un%uk%u.%s", paths[instruction->path][instruction->sparse],
                       instruction->m, instruction->n, instruction->k, instruction->type->operand);
}
