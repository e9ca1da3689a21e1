/*
 * The tensor kernel of data-centre Blackwell, after the PTX manual's chapter on tcgen05. One thread
 * issues the products of its whole SM. A and B lie in shared memory, and D in tensor memory, where
 * a row is a lane and a warp reaches the quarter of the lanes that has its own number.
 */
#include "measure/bench/tensor_ptx.h"

#define LANES 128
#define COLUMNS 256 /* of tensor memory: D, and then a batch each of scales and of the pattern */
#define BATCH 32    /* columns that one load or store moves */
#define PATIENCE_NS 1000000000

#define BARRIER                                                                                    \
    "tcgen05.fence::before_thread_sync;\nbar.sync 0;\ntcgen05.fence::after_thread_sync;\n"

struct operand_kind {
    const struct tensor_type *type;
    const char *kind;
    uint32_t format;
};

static const struct operand_kind *kind_of(const struct tensor_type *type)
{
    static const struct operand_kind kinds[] = {
        {&tensor_fp16, "f16", 0},   {&tensor_bf16, "f16", 1}, {&tensor_tf32, "tf32", 2},
        {&tensor_fp8, "f8f6f4", 0}, {&tensor_int8, "i8", 1},  {&tensor_fp4, "mxf4.block_scale", 1}};
    const struct operand_kind *kind = kinds;
    while (kind->type != type)
        kind++;
    return kind;
}

static uint32_t instruction_descriptor(const struct tensor_instruction *instruction)
{
    const uint32_t sums_in_f32 = 1 << 4, sums_in_s32 = 2 << 4, scales_are_ue8m0 = 1 << 23;
    const struct tensor_type *type = instruction->type;
    uint32_t format = kind_of(type)->format;
    return (uint32_t)instruction->sparse << 2 | format << 7 | format << 10 |
           instruction->n / 8 << 17 | instruction->m / 16 << 24 |
           (type == &tensor_fp4    ? scales_are_ue8m0
            : type == &tensor_int8 ? sums_in_s32
                                   : sums_in_f32);
}

/* Each cell of a batch gets the same word, so that the layout of scales and pattern cannot matter.
 */
static void emit_tensor_memory(const struct ptx_kernel *kernel)
{
    EMIT(kernel,
         ".shared .align 8 .b64 done;\n.shared .align 4 .b32 granted;\n"
         ".reg .b32 memory, own, half, d<%d>;\n.reg .pred first_warp;\n"
         "setp.eq.u32 p, thread, 0;\n@p mbarrier.init.shared::cta.b64 [done], 1;\n"
         "fence.proxy.async.shared::cta;\nbar.warp.sync -1;\n"
         "setp.lt.u32 first_warp, thread, %d;\n@!first_warp bra.uni GRANTED;\n"
         "tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [granted], %d;\n"
         "tcgen05.relinquish_alloc_permit.cta_group::1.sync.aligned;\n"
         "GRANTED:\n" BARRIER "ld.shared.b32 memory, [granted];\n",
         BATCH, TENSOR_WARP, COLUMNS);
    EMIT(kernel,
         "and.b32 t0, thread, %d;\nshl.b32 t0, t0, 16;\nadd.u32 own, memory, t0;\n"
         "div.u32 half, thread, %d;\nsetp.eq.u32 p, half, 0;\nselp.b32 t1, scales, pattern, p;\n"
         "mad.lo.u32 t0, half, %d, own;\nadd.u32 t0, t0, %u;\n"
         "tcgen05.st.sync.aligned.32x32b.x%d.b32 [t0], {t1",
         LANES - TENSOR_WARP, LANES, BATCH, kernel->team.columns, BATCH);
    for (unsigned i = 1; i < BATCH; i++)
        EMIT(kernel, ", t1");
    EMIT(kernel, "};\ntcgen05.wait::st.sync.aligned;\n" BARRIER);
}

static void emit_descriptors(const struct ptx_kernel *kernel)
{
    const unsigned long long version = 1ULL << 46, swizzle_128 = 2ULL << 61;
    const unsigned long long layout = version | swizzle_128 | DESCRIPTOR_STRIDES;
    unsigned b_bytes = kernel->team.rows * TENSOR_ROW_BYTES, scales = kernel->team.columns;
    EMIT(kernel,
         ".reg .b64 a<%u>, b<%u>;\n.reg .b32 shape, a_scales, b_scales, a_pattern;\n"
         "mov.b32 shape, 0x%x;\nadd.u32 a_scales, memory, %u;\nadd.u32 b_scales, memory, %u;\n"
         "add.u32 a_pattern, memory, %u;\n",
         kernel->steps, kernel->steps, instruction_descriptor(kernel->instruction), scales,
         scales + BATCH / 2, scales + BATCH);
    for (unsigned step = 0; step < kernel->steps; step++)
        EMIT(kernel, "add.u64 a%u, wide, 0x%llx;\nadd.u64 b%u, wide, 0x%llx;\n", step,
             layout | step * kernel->a_step_bytes / CHUNK_BYTES, step,
             layout | (b_bytes + step * kernel->b_step_bytes) / CHUNK_BYTES);
}

/* A wait that runs out goes on to read an unfinished D, which the check then refuses. */
static void emit_timed_loop(const struct ptx_kernel *kernel)
{
    bool sparse = kernel->instruction->sparse;
    EMIT(kernel, ".reg .pred keep, late;\n@!first_warp bra.uni FINISHED;\n");
    ptx_emit_clock_start(kernel);
    EMIT(kernel, "elect.sync _|p, -1;\n@!p bra ISSUED;\n"
                 "setp.eq.u32 keep, thread, thread;\nsetp.ne.u32 go_on, thread, thread;\n"
                 "TURN:\n.pragma \"nounroll\";\n");
    for (unsigned i = 0; i < TENSOR_PASSES * kernel->steps; i++)
        EMIT(kernel, "tcgen05.mma%s.cta_group::1.kind::%s [memory], a%u, b%u, %sshape, %s%s;\n",
             sparse ? ".sp" : "", kind_of(kernel->type)->kind, i % kernel->steps, i % kernel->steps,
             sparse ? "[a_pattern], " : "",
             kernel->type == &tensor_fp4 ? "[a_scales], [b_scales], " : "", i ? "keep" : "go_on");
    EMIT(kernel,
         "sub.u32 turns, turns, 1;\nand.b32 t0, turns, %d;\nsetp.ne.u32 go_on, t0, 0;\n"
         "setp.ne.u32 p, turns, 0;\n@p bra TURN;\n"
         "tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 [done];\n"
         "ISSUED:\nbar.warp.sync -1;\nmov.u32 t2, %%globaltimer_lo;\n"
         "WAIT:\nmbarrier.try_wait.parity.shared::cta.b64 p, [done], 0;\n"
         "mov.u32 t0, %%globaltimer_lo;\nsub.u32 t0, t0, t2;\n"
         "setp.gt.or.u32 late, t0, %d, p;\n@!late bra WAIT;\n",
         kernel->type->restarts ? TENSOR_RESTART_TURNS - 1 : -1, PATIENCE_NS);
    ptx_emit_clock_stop(kernel);
    EMIT(kernel, "bar.warp.sync -1;\nFINISHED:\n" BARRIER);
}

/* Two threads share a row of D, half each. */
static void emit_results(const struct ptx_kernel *kernel)
{
    unsigned columns = kernel->team.columns;
    EMIT(kernel,
         "mov.u32 sum, 0;\nmad.lo.u32 own, half, %u, own;\nsetp.lt.u32 p, item, %d;\n"
         "mov.u32 t0, %%nctaid.x;\nmul.lo.u32 t0, t0, %d;\nand.b32 row, thread, %d;\n"
         "mad.lo.u32 t0, row, %u, t0;\nmad.lo.u32 t0, half, %u, t0;\n"
         "mad.wide.u32 at, t0, 4, out;\n",
         columns / 2, TENSOR_GROUP_SIZE, TENSOR_GROUP_SIZE, LANES - 1, columns, columns / 2);
    for (unsigned column = 0; column < columns / 2; column += BATCH) {
        EMIT(kernel, "add.u32 t0, own, %u;\ntcgen05.ld.sync.aligned.32x32b.x%d.b32 ", column,
             BATCH);
        ptx_emit_fragment(kernel, 'd', 0, BATCH, ", [t0];\ntcgen05.wait::ld.sync.aligned;\n");
        for (unsigned i = 0; i < BATCH; i++)
            EMIT(kernel, "add.u32 sum, sum, d%u;\n@p st.global.b32 [at+%u], d%u;\n", i,
                 4 * (column + i), i);
    }
    EMIT(kernel,
         "mad.wide.u32 at, item, 4, out;\nst.global.u32 [at], sum;\n" BARRIER
         "@first_warp tcgen05.dealloc.cta_group::1.sync.aligned.b32 memory, %d;\n",
         COLUMNS);
}

void ptx_emit_tcgen05(const struct ptx_kernel *kernel)
{
    ptx_emit_tile(kernel, 0, kernel->team.rows + kernel->team.columns);
    emit_tensor_memory(kernel);
    emit_descriptors(kernel);
    emit_timed_loop(kernel);
    emit_results(kernel);
}
