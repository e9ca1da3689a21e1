/* The PTX that drivers are given: its version, which instruction a chip gets, and ptxas's word. */
#include "check.h"

#include <stdio.h>
#include <stdlib.h>

#include "measure/bench/tensor.h"
#include "programs.h"

static const struct program *const programs[] = {ALL_PROGRAMS};

static void versions_are_those_that_old_drivers_take(void **state)
{
    (void)state;
    assert_contains(fp16_program.ptx, ".version 4.2\n.target sm_53");
    assert_contains(int8_program.ptx, ".version 5.0\n.target sm_61");
    for (size_t i = 0; i < ARRAY_SIZE(programs); i++) {
        if (programs[i] == &fp16_program || programs[i] == &int8_program)
            continue;
        assert_contains(programs[i]->ptx, ".version 3.2\n.target sm_30");
        assert_contains(programs[i]->ptx_fermi, ".version 3.2\n.target sm_20");
    }
}

static void each_chip_gets_its_full_rate_instruction(void **state)
{
    (void)state;
    static const struct {
        const char *id;
        int capability, ptx_version;
        const char *said;
        bool lower_bound;
    } cases[] = {
        {"tensor.fp16", 70, 61, "wmma.m16n16k16.f16", false},
        {"tensor.int8", 70, 90, "lack INT8", false},
        {"tensor.int8", 72, 65, "wmma.m16n16k16.s8", false},
        {"tensor.fp16", 75, 90, "mma.sync.m16n8k8.f16", false},
        {"tensor.fp16", 75, 63, "wmma.m16n16k16.f16", true},
        {"tensor.bf16", 75, 90, "lack BF16", false},
        {"tensor.fp64", 80, 70, "mma.sync.m8n8k4.f64", false},
        {"tensor.fp8", 86, 90, "lack FP8", false},
        {"tensor.fp8", 89, 80, "too old", false},
        {"tensor.fp8", 89, 84, "mma.sync.m16n8k32.e4m3", false},
        {"tensor.bf16", 90, 80, "wgmma.m64n256k16.bf16", false},
        {"tensor.bf16", 90, 78, "mma.sync.m16n8k16.bf16", true},
        {"tensor.fp64", 90, 80, "mma.sync.m16n8k8.f64", false},
        {"tensor.bf16", 100, 90, "mma.sync.m16n8k16.bf16", true},
        {"tensor.fp8", 100, 90, "no proven kernel", false},
        {"tensor.fp8", 120, 90, "mma.sync.m16n8k32.e4m3", false},
        {"tensor.bf16", 120, 90, "mma.sync.m16n8k16.bf16", false},
        {"tensor.fp4", 90, 90, "lack FP4", false},
        {"tensor.fp4", 120, 90, "no proven kernel", false},
        {"tensor.sparse.fp16", 75, 90, "lack sparse FP16", false},
        {"tensor.sparse.fp16", 80, 70, "too old", false},
        {"tensor.sparse.fp16", 86, 71, "mma.sp.m16n8k32.f16", false},
        {"tensor.sparse.fp8", 90, 82, "wgmma.sp.m64n256k64.e4m3", false},
        {"tensor.sparse.int8", 100, 90, "mma.sp.m16n8k64.s8", true},
        {"tensor.bf16", 130, 90, "mma.sync.m16n8k16.bf16", true},
    };
    struct pool *pool = pool_new();
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct error error;
        const struct tensor_instruction *chosen = tensor_choose(
            cases[i].id, TENSOR_BEST, cases[i].capability, cases[i].ptx_version, &error);
        assert_contains(chosen ? tensor_name(chosen, pool) : error.message, cases[i].said);
        assert_int_equal(chosen && tensor_is_lower_bound(chosen, cases[i].capability),
                         cases[i].lower_bound);
    }
    pool_free(pool);
}

static bool assembles(struct pool *pool, const char *ptx, const char *target, const char *options)
{
    /* NOLINTNEXTLINE(cert-env33-c): the command is made of constants. */
    FILE *assembler = popen(
        pool_printf(pool,
                    "{ ptxas -arch=%s -o /dev/null /dev/stdin %s; } || { cat >/dev/null; false; }",
                    target, options),
        "w");
    assert_non_null(assembler);
    assert_true(fputs(ptx, assembler) >= 0);
    return pclose(assembler) == 0;
}

/* For the oldest target at which this ptxas, if there is one, takes the module's header. */
static bool assemble(struct pool *pool, const char *ptx)
{
    static const char *const targets[] = {"sm_37",   "sm_53",   "sm_61",   "sm_70",   "sm_72",
                                          "sm_75",   "sm_80",   "sm_89",   "sm_90",   "sm_90a",
                                          "sm_100a", "sm_103a", "sm_110a", "sm_120a", "sm_121a"};
    const char *header = pool_strndup(pool, ptx, (size_t)(strstr(ptx, ".address_size") - ptx));
    header = pool_printf(pool, "%s.address_size 64\n.entry empty { ret; }\n", header);
    for (size_t i = 0; i < ARRAY_SIZE(targets); i++) {
        if (strstr(header, "a\n") && !strstr(header, targets[i]))
            continue;
        if (assembles(pool, header, targets[i], "2>/dev/null")) {
            assert_true(assembles(pool, ptx, targets[i], "--warn-on-spills -Werror"));
            return true;
        }
    }
    return false;
}

static void every_module_assembles(void **state)
{
    (void)state;
    struct pool *pool = pool_new();
    size_t assembled = 0;
    for (size_t i = 0; i < ARRAY_SIZE(programs); i++) {
        assembled += assemble(pool, programs[i]->ptx);
        assembled += programs[i]->ptx_fermi && assemble(pool, programs[i]->ptx_fermi);
    }
    /* Blackwell's modules differ by chip in their header alone, so they take the chips in turn. */
    static const int blackwells[] = {100, 103, 110, 120, 121};
    for (size_t i = 0; i < tensor_instruction_count; i++) {
        const struct tensor_instruction *instruction = &tensor_instructions[i];
        int capability = instruction->capability, other = blackwells[i % ARRAY_SIZE(blackwells)];
        bool varies = instruction->sparse || tensor_is_untried(instruction);
        if (varies && tensor_runs_on(instruction, other))
            capability = other;
        assembled += assemble(pool, tensor_ptx(instruction, capability, pool));
    }
    pool_free(pool);
    print_message("%zu modules assembled\n", assembled);
    if (!assembled)
        skip();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(versions_are_those_that_old_drivers_take),
        cmocka_unit_test(each_chip_gets_its_full_rate_instruction),
        cmocka_unit_test(every_module_assembles),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
