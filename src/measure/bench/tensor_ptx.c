/* Tensor kernels whose accumulators lie in registers: wmma, mma and wgmma. */
#include "measure/bench/tensor_ptx.h"

#include <stdlib.h>

static unsigned accumulator_count(const struct ptx_kernel *kernel)
{
    return kernel->tile_rows * kernel->tile_columns * kernel->d_registers;
}

void ptx_emit_fragment(const struct ptx_kernel *kernel, char name, unsigned fragment, unsigned size,
                       const char *after)
{
    for (unsigned i = 0; i < size; i++)
        EMIT(kernel, "%s%c%u", i ? ", " : "{", name, fragment * size + i);
    EMIT(kernel, "}%s", after);
}

/* The manual demands the word from PTX 6.3 on, and does not know it before. */
static const char *wmma_sync(const struct ptx_kernel *kernel)
{
    return kernel->instruction->ptx_version >= 63 ? "sync.aligned" : "sync";
}

/* The oldest PTX that knows a Blackwell chip, which every driver of that chip takes. */
static int first_ptx_of(int capability)
{
    return capability == 100 ? 86 : capability == 120 ? 87 : capability == 110 ? 90 : 88;
}

/* Blackwell is slow at sparse products unless it is told that the pattern's slots are in order. */
static bool orders_pattern(const struct ptx_kernel *kernel)
{
    return kernel->instruction->sparse && kernel->capability >= 100;
}

static void emit_entry(const struct ptx_kernel *kernel)
{
    const struct tensor_instruction *instruction = kernel->instruction;
    bool one_chip = instruction->path == TENSOR_WGMMA || tensor_is_untried(instruction);
    int least = tensor_is_untried(instruction) ? first_ptx_of(kernel->capability)
                : orders_pattern(kernel)       ? 85
                                               : 0;
    int version = instruction->ptx_version > least ? instruction->ptx_version : least;
    EMIT(kernel, ".version %d.%d\n.target sm_%d%s\n.address_size 64\n", version / 10, version % 10,
         one_chip ? kernel->capability : instruction->capability, one_chip ? "a" : "");
    EMIT(kernel,
         ".visible .entry " TENSOR_KERNEL "(.param .u64 p_out, .param .u64 p_timing,\n"
         "    .param .u32 p_turns, .param .u64 p_operands, .param .f32 p_zero)\n"
         ".maxntid %d, 1, 1\n.minnctapersm 1\n{\n",
         TENSOR_GROUP_SIZE);
    EMIT(kernel,
         ".reg .b64 out, timing, operands, at, wide;\n"
         ".reg .b32 turns, thread, item, row, quad, cycles, ns, sum, t<4>;\n"
         ".reg .f32 zero, kept;\n.reg .pred p, go_on;\n"
         "ld.param.u64 out, [p_out];\nld.param.u64 timing, [p_timing];\n"
         "ld.param.u32 turns, [p_turns];\nld.param.u64 operands, [p_operands];\n"
         "ld.param.f32 zero, [p_zero];\n"
         "mov.u32 thread, %%tid.x;\nmov.u32 item, %%ctaid.x;\n"
         "mad.lo.u32 item, item, %d, thread;\n",
         TENSOR_GROUP_SIZE);
    EMIT(kernel, ".reg .b32 pattern, scales;\nmov.b32 pattern, 0x%x;\nmov.b32 scales, 0x%x;\n",
         tensor_sparse_pattern(kernel->type), SCALES_OF_ONE);
}

static void emit_registers(const struct ptx_kernel *kernel)
{
    unsigned bits = 8 * kernel->register_bytes;
    EMIT(kernel, ".reg .b%u a<%u>, b<%u>, d<%u>;\n", bits,
         kernel->tile_rows * kernel->steps * kernel->a_registers,
         kernel->tile_columns * kernel->steps * kernel->b_registers, accumulator_count(kernel));

    /* Four neighbours share a row of each fragment, and each warp of a team has 16 rows. */
    EMIT(kernel,
         "and.b32 quad, thread, 3;\nbfe.u32 row, thread, 2, 3;\n"
         "and.b32 t0, thread, %u;\nshr.u32 t0, t0, 1;\nadd.u32 row, row, t0;\n",
         kernel->team.threads - TENSOR_WARP);
    for (unsigned i = 0; i < accumulator_count(kernel); i++)
        EMIT(kernel, "mov.b%u d%u, 0;\n", bits, i);
}

/* Registers go down a tile in eights of rows, and then along K in fours of registers. */
static void emit_thread_loads(const struct ptx_kernel *kernel, char name, unsigned first_row,
                              unsigned tiles, unsigned tile_height, unsigned registers)
{
    unsigned eights = tile_height / 8;
    unsigned step_bytes = name == 'a' ? kernel->a_step_bytes : kernel->b_step_bytes;
    EMIT(kernel,
         "mul.lo.u32 t0, quad, %u;\nmad.lo.u32 t0, row, %d, t0;\n"
         "cvt.u64.u32 at, t0;\nadd.u64 at, at, operands;\n",
         kernel->register_bytes, TENSOR_ROW_BYTES);
    for (unsigned i = 0; i < tiles * kernel->steps * registers; i++) {
        unsigned tile = i / registers / kernel->steps, step = i / registers % kernel->steps;
        unsigned row = first_row + tile * tile_height + i % registers % eights * 8;
        EMIT(kernel, "ld.global.b%u %c%u, [at+%u];\n", 8 * kernel->register_bytes, name, i,
             row * TENSOR_ROW_BYTES + step * step_bytes +
                 i % registers / eights * 4 * kernel->register_bytes);
    }
}

static void emit_wmma_loads(const struct ptx_kernel *kernel, char name, const char *order,
                            unsigned first_row)
{
    for (unsigned i = 0; i < kernel->tile_rows * kernel->steps; i++) {
        unsigned row = first_row + i / kernel->steps * kernel->instruction->m;
        EMIT(kernel, "wmma.load.%c.%s.%s.%s.global.%s ", name, wmma_sync(kernel), order,
             kernel->shape, kernel->type->operand);
        ptx_emit_fragment(kernel, name, i, kernel->a_registers, ", ");
        EMIT(kernel, "[operands+%u], %u;\n",
             row * TENSOR_ROW_BYTES + i % kernel->steps * kernel->b_step_bytes,
             tensor_depth(kernel->type));
    }
}

/* A thread stores a row at a time, with the 128-byte swizzle: chunk c goes to c ^ (row % 8). */
void ptx_emit_tile(const struct ptx_kernel *kernel, unsigned first_row, unsigned rows)
{
    EMIT(kernel,
         ".shared .align %d .b8 tile[%u];\n.reg .b32 base, line;\n"
         "mov.u32 base, tile;\nmad.lo.u32 line, thread, %d, base;\n"
         "and.b32 t0, thread, %d;\nmad.lo.u32 line, t0, %d, line;\n"
         "mad.wide.u32 at, thread, %d, operands;\n",
         SWIZZLE_ROWS * TENSOR_ROW_BYTES, rows * TENSOR_ROW_BYTES, TENSOR_ROW_BYTES,
         SWIZZLE_ROWS - 1, CHUNK_BYTES, TENSOR_ROW_BYTES);
    for (unsigned row = 0; row < rows; row += TENSOR_GROUP_SIZE) {
        EMIT(kernel, "setp.lt.u32 p, thread, %u;\n", rows - row);
        for (unsigned offset = 0; offset < TENSOR_ROW_BYTES; offset += CHUNK_BYTES)
            EMIT(kernel,
                 "@p ld.global.v4.b32 {t0, t1, t2, t3}, [at+%u];\nxor.b32 sum, line, %u;\n"
                 "@p st.shared.v4.b32 [sum+%u], {t0, t1, t2, t3};\n",
                 (first_row + row) * TENSOR_ROW_BYTES + offset, offset, row * TENSOR_ROW_BYTES);
    }
    EMIT(kernel, "fence.proxy.async.shared::cta;\nbar.sync 0;\n"
                 "bfe.u32 t0, base, 4, 14;\ncvt.u64.u32 wide, t0;\n");
}

static void emit_shared_b(const struct ptx_kernel *kernel)
{
    const unsigned long long swizzle_128 = 1ULL << 62;
    ptx_emit_tile(kernel, kernel->team.rows, kernel->team.columns);
    EMIT(kernel, ".reg .b64 descriptor<%u>;\n.reg .pred keep;\nsetp.eq.u32 keep, thread, thread;\n",
         kernel->steps);
    for (unsigned step = 0; step < kernel->steps; step++)
        EMIT(kernel, "add.u64 descriptor%u, wide, 0x%llx;\n", step,
             swizzle_128 | DESCRIPTOR_STRIDES | step * kernel->b_step_bytes / CHUNK_BYTES);
}

static void emit_loads(const struct ptx_kernel *kernel)
{
    const struct tensor_instruction *instruction = kernel->instruction;
    if (instruction->path == TENSOR_WMMA) {
        emit_wmma_loads(kernel, 'a', "row", 0);
        emit_wmma_loads(kernel, 'b', "col", kernel->team.rows);
    } else if (instruction->path == TENSOR_MMA) {
        emit_thread_loads(kernel, 'a', 0, kernel->tile_rows, instruction->m, kernel->a_registers);
        emit_thread_loads(kernel, 'b', kernel->team.rows, kernel->tile_columns, instruction->n,
                          kernel->b_registers);
    } else {
        emit_thread_loads(kernel, 'a', 0, 1, 16, kernel->a_registers);
        emit_shared_b(kernel);
    }
}

static void emit_wgmma_turn(const struct ptx_kernel *kernel)
{
    const struct tensor_type *type = kernel->type;
    /* Floating types may be negated, and those of 16 bits transposed. */
    const char *options = !type->exponent_bits ? "" : type->bits == 16 ? ", 1, 1, 0" : ", 1, 1";
    bool sparse = kernel->instruction->sparse;
    EMIT(kernel, "wgmma.fence.sync.aligned;\n");
    for (unsigned i = 0; i < TENSOR_PASSES * kernel->steps; i++) {
        EMIT(kernel, "wgmma.mma_async%s.sync.aligned.%s.%s.%s.%s ", sparse ? ".sp" : "",
             kernel->shape, type->accumulator, type->operand, type->operand);
        ptx_emit_fragment(kernel, 'd', 0, kernel->d_registers, ", ");
        ptx_emit_fragment(kernel, 'a', i % kernel->steps, kernel->a_registers, ", ");
        EMIT(kernel, "descriptor%u, %s%s%s;\n", i % kernel->steps, sparse ? "pattern, 0, " : "",
             type->restarts && i == 0 ? "go_on" : "keep", options);
    }
    EMIT(kernel, "wgmma.commit_group.sync.aligned;\nwgmma.wait_group.sync.aligned 1;\n");
}

static void emit_warp_instruction(const struct ptx_kernel *kernel, unsigned tile, unsigned step)
{
    const struct tensor_type *type = kernel->type;
    bool wmma = kernel->instruction->path == TENSOR_WMMA;
    bool sparse = kernel->instruction->sparse, scaled = type == &tensor_fp4;
    const char *name = wmma                     ? "wmma.mma"
                       : orders_pattern(kernel) ? "mma.sp::ordered_metadata"
                       : sparse                 ? "mma.sp"
                                                : "mma";
    EMIT(kernel, "%s.%s.%s.row.col%s.%s", name, wmma ? wmma_sync(kernel) : "sync.aligned",
         kernel->shape, scaled ? ".kind::mxf4.block_scale" : "", type->accumulator);
    if (!wmma || type != &tensor_fp16)
        EMIT(kernel, ".%s.%s", type->operand, type->operand);
    EMIT(kernel, ".%s%s ", type->accumulator, scaled ? ".ue8m0" : "");
    ptx_emit_fragment(kernel, 'd', tile, kernel->d_registers, ", ");
    ptx_emit_fragment(kernel, 'a', tile / kernel->tile_columns * kernel->steps + step,
                      kernel->a_registers, ", ");
    ptx_emit_fragment(kernel, 'b', tile % kernel->tile_columns * kernel->steps + step,
                      kernel->b_registers, ", ");
    ptx_emit_fragment(kernel, 'd', tile, kernel->d_registers, sparse ? ", pattern, 0" : "");
    EMIT(kernel, "%s;\n", scaled ? ", scales, {0, 0}, scales, {0, 0}" : "");
}

static void emit_warp_turn(const struct ptx_kernel *kernel)
{
    /* A zero that the compiler cannot see, or it would keep only the last turns. */
    if (kernel->type->restarts)
        EMIT(kernel, "selp.f32 kept, 1.0, zero, go_on;\n");
    for (unsigned i = 0; kernel->type->restarts && i < accumulator_count(kernel); i++)
        EMIT(kernel, "mul.f32 d%u, d%u, kept;\n", i, i);
    for (unsigned i = 0; i < TENSOR_PASSES * kernel->steps; i++)
        for (unsigned tile = 0; tile < kernel->tile_rows * kernel->tile_columns; tile++)
            emit_warp_instruction(kernel, tile, i % kernel->steps);
}

void ptx_emit_clock_start(const struct ptx_kernel *kernel)
{
    EMIT(kernel, "mov.u32 ns, %%globaltimer_lo;\nmov.u32 cycles, %%clock;\n");
}

void ptx_emit_clock_stop(const struct ptx_kernel *kernel)
{
    EMIT(kernel, "mov.u32 t1, %%globaltimer_lo;\nmov.u32 t0, %%clock;\n"
                 "sub.u32 t0, t0, cycles;\nsub.u32 t1, t1, ns;\n"
                 "setp.eq.u32 p, item, 0;\n@p st.global.v2.u32 [timing], {t0, t1};\n");
}

static void emit_timed_loop(const struct ptx_kernel *kernel)
{
    bool wgmma = kernel->instruction->path == TENSOR_WGMMA;
    ptx_emit_clock_start(kernel);
    EMIT(kernel, "TURN:\n.pragma \"nounroll\";\n");
    if (kernel->type->restarts)
        EMIT(kernel, "and.b32 t0, turns, %d;\nsetp.ne.u32 go_on, t0, 0;\n",
             TENSOR_RESTART_TURNS - 1);
    (wgmma ? emit_wgmma_turn : emit_warp_turn)(kernel);
    EMIT(kernel, "sub.u32 turns, turns, 1;\nsetp.ne.u32 p, turns, 0;\n@p bra.uni TURN;\n%s",
         wgmma ? "wgmma.wait_group.sync.aligned 0;\n" : "");
    ptx_emit_clock_stop(kernel);
}

static void emit_digest(const struct ptx_kernel *kernel)
{
    EMIT(kernel, "mov.u32 sum, 0;\n");
    for (unsigned i = 0; i < accumulator_count(kernel); i++)
        if (kernel->register_bytes == sizeof(uint64_t))
            EMIT(kernel, "mov.b64 {t0, t1}, d%u;\nadd.u32 sum, sum, t0;\nadd.u32 sum, sum, t1;\n",
                 i);
        else
            EMIT(kernel, "add.u32 sum, sum, d%u;\n", i);
    EMIT(kernel, "mad.wide.u32 at, item, 4, out;\nst.global.u32 [at], sum;\n");
}

/* Of each 4 accumulators, 2 lie side by side and 2 lie 8 rows below them; then 8 columns on. */
static void emit_thread_stores(const struct ptx_kernel *kernel, unsigned tile, unsigned corner)
{
    unsigned bytes = kernel->register_bytes, columns = kernel->team.columns;
    for (unsigned i = 0; i < kernel->d_registers; i++)
        EMIT(kernel, "st.global.b%u [at+%u], d%u;\n", 8 * bytes,
             (corner + i / 2 % 2 * 8 * columns + i / 4 * 8 + i % 2) * bytes,
             tile * kernel->d_registers + i);
}

static void emit_first_result(const struct ptx_kernel *kernel)
{
    const struct tensor_instruction *instruction = kernel->instruction;
    unsigned columns = kernel->team.columns;
    EMIT(kernel,
         "setp.ge.u32 p, item, %u;\n@p ret;\n"
         "mov.u32 t0, %%nctaid.x;\nmad.wide.u32 out, t0, %d, out;\n"
         "add.u32 t0, quad, quad;\nmad.lo.u32 t0, row, %u, t0;\nmad.wide.u32 at, t0, %u, out;\n",
         kernel->team.threads, 4 * TENSOR_GROUP_SIZE, columns, kernel->register_bytes);

    for (unsigned tile = 0; tile < kernel->tile_rows * kernel->tile_columns; tile++) {
        unsigned corner = tile / kernel->tile_columns * instruction->m * columns +
                          tile % kernel->tile_columns * instruction->n;
        if (instruction->path != TENSOR_WMMA) {
            emit_thread_stores(kernel, tile, corner);
            continue;
        }
        EMIT(kernel, "wmma.store.d.%s.row.%s.global.%s [out+%u], ", wmma_sync(kernel),
             kernel->shape, kernel->type->accumulator, corner * kernel->register_bytes);
        ptx_emit_fragment(kernel, 'd', tile, kernel->d_registers, ", ");
        EMIT(kernel, "%u;\n", columns);
    }
}

static struct ptx_kernel plan(const struct tensor_instruction *instruction, int capability,
                              struct pool *pool)
{
    struct tensor_team team = tensor_team_of(instruction);
    const struct tensor_type *type = instruction->type;
    unsigned b_step_bytes = instruction->k * type->bits / 8;
    unsigned a_step_bytes = instruction->sparse ? b_step_bytes / 2 : b_step_bytes;
    unsigned team_bytes = team.threads * type->accumulator_bytes;
    /* wmma holds each FP16 operand twice. */
    unsigned copies = instruction->path == TENSOR_WMMA && type == &tensor_fp16 ? 2 : 1;
    return (struct ptx_kernel){
        .instruction = instruction,
        .type = type,
        .capability = capability,
        .team = team,
        .shape = pool_printf(pool, "m%un%uk%u", instruction->m, instruction->n, instruction->k),
        .tile_rows = team.rows / instruction->m,
        .tile_columns = team.columns / instruction->n,
        .steps = tensor_steps(instruction),
        .a_step_bytes = a_step_bytes,
        .b_step_bytes = b_step_bytes,
        .register_bytes = type->accumulator_bytes,
        .a_registers = copies * instruction->m * a_step_bytes / team_bytes,
        .b_registers = copies * instruction->n * b_step_bytes / team_bytes,
        .d_registers = instruction->m * instruction->n / team.threads,
    };
}

const char *tensor_ptx(const struct tensor_instruction *instruction, int capability,
                       struct pool *pool)
{
    struct ptx_kernel kernel = plan(instruction, capability, pool);
    char *text = NULL;
    size_t length = 0;
    kernel.text = open_memstream(&text, &length);
    if (!kernel.text)
        return NULL;

    emit_entry(&kernel);
    if (instruction->path == TENSOR_TCGEN05) {
        ptx_emit_tcgen05(&kernel);
    } else {
        emit_registers(&kernel);
        emit_loads(&kernel);
        emit_timed_loop(&kernel);
        emit_digest(&kernel);
        emit_first_result(&kernel);
    }
    EMIT(&kernel, "ret;\n}\n");

    const char *ptx = fclose(kernel.text) == 0 ? pool_strdup(pool, text) : NULL;
    free(text);
    return ptx;
}
