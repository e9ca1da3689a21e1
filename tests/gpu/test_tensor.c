/* Every tensor instruction that the device takes, those meant for older cards too. */
#include "gpu/rig.h"

#include "measure/bench/sampler.h"
#include "measure/bench/tensor.h"

/* Plays the oldest chip that has the instruction, so that it is the one chosen. */
static bool runs_and_is_right(const struct tensor_instruction *instruction)
{
    struct pool *pool = rig.report->pool;
    struct session *session = rig.session;
    struct workload_request request = {instruction->id, 5e-3, .path = instruction->path};
    struct error error = {0};
    int capability = session->capability;
    if (!tensor_is_untried(instruction))
        session->capability = instruction->capability;
    struct workload *workload = workload_open(session, rig.device, &request, pool, &error);
    session->capability = capability;

    double run_s = UNKNOWN, clock_hz = UNKNOWN;
    struct work work = work_of_launch(session, workload ? &workload->launch : NULL);
    bool right = workload && time_runs(&work, 2, &run_s, &error) &&
                 workload_clock(workload, &clock_hz, &error) && workload_check(workload, &error);
    bool emulated = instruction->type == &tensor_fp8 && !tensor_runs_on(instruction, capability);
    if (right && emulated) {
        print_message("%-28s right, but emulated on this chip\n", workload->instruction);
    } else if (right) {
        assert_string_equal(workload->instruction, tensor_name(instruction, pool));
        print_message("%-28s %7.1f TOP/s at %.0f MHz\n", workload->instruction,
                      workload->work / run_s / 1e12, clock_hz / 1e6);
    } else {
        print_message("%-28s %s\n", tensor_name(instruction, pool), error.message);
    }
    workload_close(workload);
    return right || error.kind == ERROR_UNSUPPORTED;
}

static void every_instruction_matches_the_reference(void **state)
{
    (void)state;
    size_t wrong = 0;
    if (rig.session->capability < 70)
        skip();
    for (size_t i = 0; i < tensor_instruction_count; i++) {
        const struct tensor_instruction *instruction = &tensor_instructions[i];
        int capability = rig.session->capability;
        if (tensor_runs_on(instruction, capability) ||
            (instruction->type == &tensor_fp8 && instruction->capability == 89 && capability > 89))
            wrong += !runs_and_is_right(instruction);
    }
    assert_int_equal(wrong, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_instruction_matches_the_reference)};
    return cmocka_run_group_tests(tests, rig_open, rig_close);
}
