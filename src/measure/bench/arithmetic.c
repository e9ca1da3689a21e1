/* The workloads of the ordinary cores: multiply-adds in each type. */
#include <float.h>

#include "kernels/data.h"
#include "measure/bench/rotation.h"
#include "measure/bench/workload.h"
#include "programs.h"

#define MULTIPLY_ADDS_PER_TURN (2 * ROTATE_PAIRS * ROTATE_STEPS)
#define TURNS_MAX 8192
#define SUM_BOUND 2048 /* of the sizes of an item's values */

#define INTEGER_A 0x5BD1E995U
#define INTEGER_B 0x1B873593U

struct arithmetic {
    const struct program *program;
    const char *kernel, *instruction;
    int capability;    /* the first of NVIDIA's that has it */
    double operations; /* of one instruction */
    size_t result_bytes;
    uint32_t max_turns;
    size_t argument_count;
    struct argument arguments[3];
};

static const struct program *program_of(const struct workload *workload, struct error *error)
{
    const struct arithmetic *type = workload->recipe->variant;
    int capability = workload->session->capability;
    if (!capability || capability >= type->capability)
        return type->program;
    fail(error, ERROR_UNSUPPORTED, "%s needs compute capability %d.%d", type->instruction,
         type->capability / 10, type->capability % 10);
    return NULL;
}

static bool prepare(struct workload *workload, struct error *error)
{
    (void)error;
    const struct arithmetic *type = workload->recipe->variant;
    recipe_fill_device(workload, type->kernel);
    for (size_t i = 0; i < type->argument_count; i++)
        recipe_add_argument(workload, type->arguments[i]);
    if (workload->request.ways)
        recipe_add_argument(workload, ARG_UINT(workload->request.ways));

    workload->instruction = type->instruction;
    workload->work_per_turn =
        type->operations * MULTIPLY_ADDS_PER_TURN * (double)launch_items(&workload->launch);
    workload->max_turns = type->max_turns;
    workload->result_bytes = type->result_bytes;
    workload->period = ROTATE_PERIOD;
    return true;
}

static bool reals_are_right(const struct workload *workload)
{
    const void *results = workload->fetched;
    bool wide = workload->result_bytes == sizeof(double);
    double steps = (double)workload->turns * ROTATE_STEPS;
    /* In double precision the reference's own rounding counts too. */
    double tolerance = steps * SUM_BOUND * (wide ? 16 * DBL_EPSILON : FLT_EPSILON);
    struct rotation end = rotation_after(ROTATE_FACTOR, steps);

    for (unsigned item = 0; item < ROTATE_PERIOD; item++) {
        double found = wide ? ((const double *)results)[item] : ((const float *)results)[item];
        double wanted = 0;
        for (unsigned k = 0; k < ROTATE_PAIRS; k++)
            wanted += (end.xx + end.yx) * rotate_start(item, 2 * k) +
                      (end.xy + end.yy) * rotate_start(item, 2 * k + 1);
        if (!(fabs(found - wanted) <= tolerance))
            return false;
    }
    return true;
}

static bool halves_are_right(const struct workload *workload)
{
    const float *results = (const void *)workload->fetched;
    for (unsigned item = 0; item < ROTATE_PERIOD; item++) {
        int wanted = 0;
        for (unsigned value = 0; value < 2 * ROTATE_PAIRS; value++)
            wanted += rotate_start(item, value) + (int)workload->turns;
        if (results[item] != (float)wanted)
            return false;
    }
    return true;
}

struct wrapping_matrix {
    uint32_t xx, xy, yx, yy;
};

static struct wrapping_matrix product(struct wrapping_matrix m, struct wrapping_matrix n)
{
    return (struct wrapping_matrix){m.xx * n.xx + m.xy * n.yx, m.xx * n.xy + m.xy * n.yy,
                                    m.yx * n.xx + m.yy * n.yx, m.yx * n.xy + m.yy * n.yy};
}

static bool integers_are_right(const struct workload *workload)
{
    const uint32_t *results = (const void *)workload->fetched;
    struct wrapping_matrix end = {1, 0, 0, 1};
    struct wrapping_matrix power = {1, INTEGER_A, INTEGER_B, 1 + INTEGER_A * INTEGER_B};
    for (uint32_t steps = workload->turns * ROTATE_STEPS; steps; steps /= 2) {
        end = steps % 2 ? product(end, power) : end;
        power = product(power, power);
    }

    for (unsigned item = 0; item < ROTATE_PERIOD; item++) {
        uint32_t wanted = 0;
        for (unsigned k = 0; k < ROTATE_PAIRS; k++)
            wanted += (end.xx + end.yx) * (uint32_t)rotate_start(item, 2 * k) +
                      (end.xy + end.yy) * (uint32_t)rotate_start(item, 2 * k + 1);
        if (results[item] != wanted)
            return false;
    }
    return true;
}

static uint32_t dot_of_bytes(uint32_t a, uint32_t b)
{
    int sum = 0;
    for (unsigned shift = 0; shift < 32; shift += 8)
        sum += (int8_t)(a >> shift) * (int8_t)(b >> shift);
    return (uint32_t)sum;
}

static bool dots_are_right(const struct workload *workload)
{
    const uint32_t *results = (const void *)workload->fetched;
    uint32_t wanted = 0;
    for (unsigned k = 0; k < ROTATE_PAIRS; k++) {
        uint32_t x = scramble(2 * k + 1), y = scramble(2 * k + 2);
        for (uint32_t steps = workload->turns * ROTATE_STEPS; steps; steps--) {
            x += dot_of_bytes(y, INTEGER_A);
            y += dot_of_bytes(x, INTEGER_B);
        }
        wanted += x + y;
    }

    for (unsigned item = 0; item < ROTATE_PERIOD; item++)
        if (results[item] != wanted)
            return false;
    return true;
}

/* clang-format off */
#define REALS 2, {{.real = ROTATE_FACTOR}, {.real = -ROTATE_FACTOR}}
#define INTEGERS 2, {{.integer = INTEGER_A}, {.integer = INTEGER_B}}
/* The pairs (-1, -1), (173, -173) and (174, -174). */
#define HALVES 3, {{.integer = 0xBC00BC00}, {.integer = 0xD9685968}, {.integer = 0xD9705970}}

static const struct arithmetic
    fp32 =      {&compute_program, "compute_fp32",     "fma.f32",    0, 2, 4, TURNS_MAX, REALS},
    divergent = {&access_program,  "access_divergent", "fma.f32",    0, 2, 4, TURNS_MAX, REALS},
    fp64 =      {&compute_program, "compute_fp64",     "fma.f64",    0, 2, 8, TURNS_MAX, 0, {{0}}},
    fp16 =      {&fp16_program,    "compute_fp16",     "fma.f16x2", 53, 4, 4, HALF_TURNS_MAX, HALVES},
    int32 =     {&int32_program,   "compute_int32",    "mad.s32",    0, 2, 4, TURNS_MAX, INTEGERS},
    int8 =      {&int8_program,    "compute_int8",     "dp4a",      61, 8, 4, TURNS_MAX, INTEGERS};
/* clang-format on */

const struct recipe arithmetic_recipes[] = {
    {KIND_COMPUTE_FP32, program_of, prepare, reals_are_right, &fp32},
    {KIND_COMPUTE_FP64, program_of, prepare, reals_are_right, &fp64},
    {KIND_COMPUTE_FP16, program_of, prepare, halves_are_right, &fp16},
    {KIND_COMPUTE_INT32, program_of, prepare, integers_are_right, &int32},
    {KIND_COMPUTE_INT8, program_of, prepare, dots_are_right, &int8},
    {KIND_PATTERN_DIVERGENCE, program_of, prepare, reals_are_right, &divergent},
    {0},
};
