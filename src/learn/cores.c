/* The readings of the lessons about what happens inside an SM, and of the exercise. */
#include "learn/readings.h"
#include "model/maker.h"

#define FLOP_MEANS                                                                                 \
    "A FLOP is one addition or multiplication, a GFLOP a billion, and a TFLOP a trillion."
#define TRIAD_FLOP_PER_BYTE (2.0 / 12)

/* Older reports do not state it, and Intel's compiler chooses a width for each kernel. */
static double warp_threads(const struct study *study)
{
    const char *architecture = facts_text(&study->gpu->facts, FACT_ARCHITECTURE);
    if (known(study_fact(study, FACT_WARP_SIZE)))
        return study_fact(study, FACT_WARP_SIZE);
    if (gpu_made_by(study->gpu, VENDOR_NVIDIA) || text_starts(architecture, "RDNA"))
        return 32;
    return text_starts(architecture, "CDNA") || text_starts(architecture, "GCN") ? 64 : UNKNOWN;
}

static void say_layout(struct study *study)
{
    double units = study_fact(study, FACT_SM_COUNT),
           threads = study_fact(study, FACT_THREADS_PER_SM);
    say(study, "This GPU has %s SM%s.", as_count(study, units), units == 1 ? "" : "s");
    say(study, "Each has %s cores for arithmetic, which makes %s.",
        as_count(study, study_fact(study, FACT_CORES_PER_SM)),
        as_count(study, study_fact(study, FACT_CORES)));
    say(study, "A warp is %s threads.", as_count(study, warp_threads(study)));
    say(study, "Each SM can hold %s threads, so the chip holds %s at once.",
        as_count(study, threads), as_count(study, threads * units));
}

void warps_on_paper(struct study *study)
{
    say_layout(study);
    say(study, "At their peak the cores do %s. " FLOP_MEANS,
        as_quantity(study, study_peak(study, PEAK_FP32), UNIT_FLOPS));
}

void warps_measured(struct study *study)
{
    struct outline threads = study_outline(study, KIND_PATTERN_OCCUPANCY);
    say_layout(study);
    say(study, "Together the cores did %s. " FLOP_MEANS,
        as_quantity(study, study_value(study, KIND_COMPUTE_FP32), UNIT_FLOPS));
    say(study, "With %s threads on each SM, reading ran at %s of its best rate.",
        as_count(study, threads.first.x),
        as_share(study, threads.first.value / threads.best.value));
    if (threads.near_best.x > threads.first.x)
        say(study, "It took %s on each, or %s threads in all, to pass %s.",
            as_count(study, threads.near_best.x),
            as_count(study, threads.near_best.x * study_fact(study, FACT_SM_COUNT)),
            as_share(study, NEAR_BEST));
}

/* For a series whose x is the number of turns that the idea predicts. */
static void say_whether_turns_show(struct study *study, const struct outline *ways, const char *who)
{
    double slowdown = ways->first.value / ways->last.value;
    if (fabs(slowdown / ways->last.x - 1) < 0.2)
        say(study, "So the work took %s times as long: %s do take turns.",
            as_factor(study, slowdown), who);
    else if (slowdown > 1.2)
        say(study, "So the work took %s times as long, where taking turns alone would make it %s.",
            as_factor(study, slowdown), as_count(study, ways->last.x));
    else if (known(slowdown))
        say(study, "So this run does not show the cost that the text describes.");
}

void banks_on_paper(struct study *study)
{
    double peak = study_peak(study, PEAK_SHARED);
    say(study, "Each SM has %s of shared memory.",
        as_quantity(study, study_fact(study, FACT_SHARED_BYTES_PER_SM), UNIT_BYTES));
    say(study, "Together the SMs can read their shared memory at %s, %s the main memory.",
        as_rate(study, peak), as_speed_against(study, peak, study_peak(study, PEAK_MEMORY)));
}

void banks_measured(struct study *study)
{
    struct outline ways = study_outline(study, KIND_PATTERN_BANKS);
    say(study, "Each SM has %s of shared memory.",
        as_quantity(study, study_fact(study, FACT_SHARED_BYTES_PER_SM), UNIT_BYTES));
    say(study, "With neighbouring words, all SMs together read %s.",
        as_rate(study, ways.first.value));
    say(study, "That is %s the main memory at its peak.",
        as_speed_against(study, ways.first.value, study_peak(study, PEAK_MEMORY)));
    say(study, "With words %s apart they read %s, and %s apart, %s.",
        as_count(study, ways.second.x), as_rate(study, ways.second.value),
        as_count(study, ways.last.x), as_rate(study, ways.last.value));
    say_whether_turns_show(study, &ways, "threads in one bank");
}

void divergence_on_paper(struct study *study)
{
    double peak = study_peak(study, PEAK_FP32), threads = warp_threads(study);
    say(study, "Two equally long paths in every warp would cut the peak of %s to %s.",
        as_quantity(study, peak, UNIT_FLOPS), as_quantity(study, peak / 2, UNIT_FLOPS));
    say(study, "A path for each of its %s threads would leave %s.", as_count(study, threads),
        as_quantity(study, peak / threads, UNIT_FLOPS));
}

void divergence_measured(struct study *study)
{
    struct outline ways = study_outline(study, KIND_PATTERN_DIVERGENCE);
    say(study, "On one path the cores did %s, on %s paths %s, and on %s paths %s.",
        as_quantity(study, ways.first.value, UNIT_FLOPS), as_count(study, ways.second.x),
        as_quantity(study, ways.second.value, UNIT_FLOPS), as_count(study, ways.last.x),
        as_quantity(study, ways.last.value, UNIT_FLOPS));
    say_whether_turns_show(study, &ways, "the paths");
}

static void say_ridge(struct study *study, double flop_per_byte)
{
    say(study,
        "The ridge is at %s FLOP per byte: to keep the cores busy, a kernel needs at least %s "
        "operations "
        "for each 4-byte number that it reads or writes.",
        as_factor(study, flop_per_byte), as_count(study, flop_per_byte * WORD_BYTES));
    if (flop_per_byte > TRIAD_FLOP_PER_BYTE)
        say(study,
            "`c = a + 2 * b` does 2 operations for 12 bytes, so it can use %s of their speed.",
            as_share(study, TRIAD_FLOP_PER_BYTE / flop_per_byte));
}

void roofline_on_paper(struct study *study)
{
    double roof = study_peak(study, PEAK_FP32), slope = study_peak(study, PEAK_MEMORY);
    say(study, "The roof is %s, and the slope is the memory's %s.",
        as_quantity(study, roof, UNIT_FLOPS), as_rate(study, slope));
    say_ridge(study, roof / slope);
}

void roofline_measured(struct study *study)
{
    struct outline curve = study_outline(study, KIND_ROOFLINE_FP32);
    say(study, "At %s FLOP per byte the kernel did %s, while it moved %s.",
        as_factor(study, curve.first.x), as_quantity(study, curve.first.value, UNIT_FLOPS),
        as_rate(study, curve.first.value / curve.first.x));
    if (curve.second.value / curve.second.x > 0.95 * curve.first.value / curve.first.x)
        say(study, "Twice the arithmetic took hardly any longer.");
    say(study, "The highest point is %s.", as_quantity(study, curve.best.value, UNIT_FLOPS));
    say_ridge(study, study_condition(study, KIND_ROOFLINE_FP32, CONDITION_RIDGE));
}

static void say_tensor_on_paper(struct study *study)
{
    double peak = study_peak(study, PEAK_TENSOR_FP16);
    if (study_fact(study, FACT_TENSOR_CORES) == 0)
        say(study,
            "This GPU has no tensor cores, so it multiplies matrices on its ordinary cores.");
    if (device_capability(study->gpu) && device_capability(study->gpu) < 70)
        say(study, "The code above does not build for it.");
    say(study, "On paper, its tensor cores do %s in FP16, %s the ordinary cores in FP32.",
        as_quantity(study, peak, UNIT_FLOPS),
        as_speed_against(study, peak, study_peak(study, PEAK_FP32)));
}

static void say_precisions(struct study *study, double fp64, double fp32, double fp16)
{
    say(study, "On the ordinary cores, FP64 is %s FP32.", as_speed_against(study, fp64, fp32));
    say(study, "FP16 there is %s FP32%s.", as_speed_against(study, fp16, fp32),
        fp16 < fp32 / 2 ? ", so store in FP16 if you like, but compute in FP32" : "");
}

void tensor_on_paper(struct study *study)
{
    say_tensor_on_paper(study);
    say_precisions(study, study_peak(study, PEAK_FP64), study_peak(study, PEAK_FP32),
                   study_peak(study, PEAK_FP16));
}

void tensor_measured(struct study *study)
{
    double fp32 = study_value(study, KIND_COMPUTE_FP32),
           tensor = study_value(study, KIND_TENSOR_FP16);
    if (!known(tensor))
        say_tensor_on_paper(study);
    say(study, "The tensor cores did %s in FP16, %s the ordinary cores in FP32.",
        as_quantity(study, tensor, UNIT_FLOPS), as_speed_against(study, tensor, fp32));
    if (study_condition(study, KIND_TENSOR_FP16, CONDITION_LOWER_BOUND) > 0)
        say(study, "They can do more, with an instruction that this experiment could not use.");
    say(study, "In FP8 they were %s in FP16.",
        as_speed_against(study, study_value(study, KIND_TENSOR_FP8), tensor));
    say_precisions(study, study_value(study, KIND_COMPUTE_FP64), fp32,
                   study_value(study, KIND_COMPUTE_FP16));
}

const char *exercise_commands(struct pool *pool, const struct device *gpu)
{
    int capability = gpu ? device_capability(gpu) : 0;
    return pool_printf(pool,
                       "nvcc -O2 -arch=%s examples/heat.cu -o heat\n"
                       "gpugauge profile -- ./heat\n"
                       "gpugauge profile -- ./heat cured",
                       capability ? pool_printf(pool, "sm_%d", capability) : "native");
}

void exercise_on_paper(struct study *study)
{
    const char *last_cuda = facts_text(&study->gpu->facts, FACT_LAST_CUDA);
    if (!gpu_made_by(study->gpu, VENDOR_NVIDIA))
        say(study, "These commands need an NVIDIA GPU.");
    if (gpu_made_by(study->gpu, VENDOR_AMD))
        say(study,
            "For this one, translate the program with ROCm's `hipify-perl` and build it with "
            "`hipcc`. It prints its own time.");
    if (last_cuda && !text_equal(last_cuda, "current"))
        say(study, "Take `nvcc` from CUDA %s: later toolkits cannot build for this GPU.",
            last_cuda);
}
