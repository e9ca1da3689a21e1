/* Made-up timelines with known rates and noise, from the records to each kernel's estimate. */
#include "check.h"

#include "profile/names.h"
#include "profile/sweep.h"

#define SAMPLE_S 200e-6
#define HIGHEST 4e12

struct planted {
    double seconds, rate, gap_s;
};

struct rig {
    struct tally tally;
    struct gpu_tally gpu;
    struct work_tally works[64];
    uint64_t seed;
};

/* Even from -1 to 1. */
static double wobble(struct rig *rig)
{
    rig->seed = rig->seed * 6364136223846793005U + 1442695040888963407U;
    return (double)(rig->seed >> 11) * 0x1p-52 - 1;
}

/* Runs the kernels in turn, and samples them. Returns the time of the end. */
static double play(struct rig *rig, const struct planted *kernels, size_t count, size_t rounds,
                   double jitter, double noise)
{
    rig->tally = (struct tally){pool_new(), .gpus = {&rig->gpu}, .gpu_count = 1};
    struct sweep *sweep = sweep_new(&rig->tally);
    double now_s = 0, bytes = 0, sample = 0;
    for (size_t launch = 0; launch < rounds * count; launch++) {
        size_t i = launch % count;
        double start_s = now_s + kernels[i].gap_s;
        now_s = start_s + kernels[i].seconds * (1 + jitter * wobble(rig));
        rig->works[i].gpu = &rig->gpu;
        rig->works[i].cause = TIME_KERNELS;
        sweep_add_work(sweep, &rig->works[i], i, NO_CALL, start_s, now_s);
        for (;; sample++) {
            double from_s = sample * SAMPLE_S, to_s = (sample + 1) * SAMPLE_S;
            bytes += kernels[i].rate * fmax(fmin(now_s, to_s) - fmax(start_s, from_s), 0);
            if (to_s > now_s)
                break;
            float amounts[COUNTER_COUNT] = {(float)(bytes * (1 + noise * wobble(rig)))};
            sweep_add_sample(sweep, &rig->gpu, amounts, from_s, to_s);
            bytes = 0;
        }
    }
    sweep_finish(sweep, now_s);
    assert_true(fit_solve(rig->gpu.fit, COUNTER_MEMORY, HIGHEST));
    return now_s;
}

static struct estimate estimate_of(const struct rig *rig, size_t column)
{
    return fit_estimate(rig->gpu.fit, &(struct fit_term){column, 1}, 1);
}

static void short_kernels_are_told_apart(void **state)
{
    (void)state;
    const struct planted kernels[] = {
        {25e-6, 3.9e12, 2e-6}, {31e-6, 0.2e12, 2e-6}, {700e-6, 2e12, 0}, {40e-6, 0, 9e-6}};
    struct rig rig = {0};
    play(&rig, kernels, ARRAY_SIZE(kernels), 500, 0.05, 0.05);
    for (size_t i = 0; i < ARRAY_SIZE(kernels); i++) {
        struct estimate found = estimate_of(&rig, i);
        assert_true(found.rate >= 0 && found.error < 0.08 * HIGHEST);
        assert_true(fabs(found.rate - kernels[i].rate) <= found.error);
    }
    assert_true(fabs(estimate_of(&rig, 2).rate / 2e12 - 1) < 0.005);
    pool_free(rig.tally.pool);
}

/* Four of each in every sample: only their sum can be known, however long it runs. */
static void kernels_in_step_with_the_samples_get_no_rate(void **state)
{
    (void)state;
    const struct planted kernels[] = {{25e-6, 3e12, 0}, {25e-6, 1e12, 0}};
    struct rig rig = {0};
    play(&rig, kernels, 2, 20000, 0, 0);
    assert_true(estimate_of(&rig, 0).error > HIGHEST / 2);
    struct estimate both = fit_estimate(rig.gpu.fit, (struct fit_term[]){{0, 1}, {1, 1}}, 2);
    assert_true(fabs(both.rate - 2e12) < both.error && both.error < 0.02 * HIGHEST);
    assert_false(known(estimate_of(&rig, 2).rate)); /* it was never sampled */
    pool_free(rig.tally.pool);
}

static void the_errors_cover_the_truth(void **state)
{
    (void)state;
    size_t covered = 0, sure = 0;
    for (uint64_t seed = 1; seed <= 4; seed++) {
        struct rig rig = {.seed = seed};
        struct planted kernels[50];
        for (size_t i = 0; i < ARRAY_SIZE(kernels); i++)
            kernels[i] =
                (struct planted){50e-6 * pow(10, wobble(&rig)), HIGHEST * fabs(wobble(&rig)), 3e-6};
        play(&rig, kernels, ARRAY_SIZE(kernels), 60, 0.03, 0.1);
        for (size_t i = 0; i < ARRAY_SIZE(kernels); i++) {
            struct estimate found = estimate_of(&rig, i);
            covered += fabs(found.rate - kernels[i].rate) <= found.error;
            sure += found.error < 0.1 * HIGHEST;
        }
        pool_free(rig.tally.pool);
    }
    assert_in_range(covered, 180, 200);
    assert_in_range(sure, 80, 190);
}

static void a_run_longer_than_the_sweep_holds_still_adds_up(void **state)
{
    (void)state;
    const struct planted kernels[] = {{3e-6, 1e12, 7e-6}, {90e-6, 3e12, 300e-6}};
    struct rig rig = {0};
    double wall_s = play(&rig, kernels, 2, 120000, 0, 0), timeline_s = 0;
    for (size_t i = 0; i < TALLY_STEPS; i++)
        timeline_s += rig.tally.steps[i].kernels_s;
    assert_true(fabs(rig.tally.cause_s[TIME_KERNELS] - wall_s * 93 / 400) < 1e-4);
    assert_true(fabs(rig.tally.cause_s[TIME_WAITING_FOR_HOST] - wall_s * 300 / 400) < 1e-4);
    assert_true(fabs(timeline_s - rig.tally.cause_s[TIME_KERNELS]) < 1e-4);
    pool_free(rig.tally.pool);
}

static void names_are_short_and_say_what_is_done(void **state)
{
    (void)state;
    static const char *const pairs[][2] = {
        {"saxpy(int, float, float*, float*)", "saxpy"},
        {"void ns::(anonymous namespace)::scale<float, 4>(float*)", "scale<float, 4>"},
        {"triton_poi_fused_add_0", "triton_poi_fused_add_0"},
        {"void at::native::elementwise_kernel<128, 2, "
         "at::native::gpu_kernel_impl_nocast<at::native::"
         "BinaryFunctor<float, float, float, at::native::binary_internal::MulFunctor<float> > "
         ">(int)>(int)",
         "elementwise_kernel<MulFunctor>"},
        {"std::enable_if<!(false), void>::type internal::gemvx::kernel<int, 6>(Params<int>)",
         "gemvx::kernel<int, 6>"},
        {"void cutlass::Kernel2<cutlass_80_simt_sgemm_256x128_8x4_nn_align1>(Params)",
         "Kernel2<cutlass_80_simt_sgemm_256x128_8x4_nn_align1>"},
        {">>(", ">>("},
        {"", "[no name]"},
    };
    struct pool *pool = pool_new();
    for (size_t i = 0; i < ARRAY_SIZE(pairs); i++)
        assert_string_equal(kernel_short_name(pool, pairs[i][0]), pairs[i][1]);
    pool_free(pool);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(short_kernels_are_told_apart),
        cmocka_unit_test(kernels_in_step_with_the_samples_get_no_rate),
        cmocka_unit_test(the_errors_cover_the_truth),
        cmocka_unit_test(a_run_longer_than_the_sweep_holds_still_adds_up),
        cmocka_unit_test(names_are_short_and_say_what_is_done),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
