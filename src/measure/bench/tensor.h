/*
 * The tensor instructions, and the PTX of a kernel that issues nothing but one of them.
 *
 * The kernel is `tensor(out, timing, turns, operands, zero)`, in groups of TENSOR_GROUP_SIZE.
 * `operands` holds the `rows` of A and then the `columns` of B, each TENSOR_ROW_BYTES along K. In
 * one turn each team of threads adds A x B to its D, TENSOR_PASSES times. Every thread then leaves
 * the sum of its accumulators' 32-bit words in `out`, and after those the first team leaves its D,
 * row by row. A type that `restarts` keeps only its last TENSOR_RESTART_TURNS turns.
 *
 * Of a sparse A only the first half of each row is read. It holds the values that are not zero, and
 * `tensor_sparse_pattern` says where along K they stand.
 */
#ifndef GG_MEASURE_BENCH_TENSOR_H
#define GG_MEASURE_BENCH_TENSOR_H

#include "measure/bench/workload.h"

#define TENSOR_KERNEL "tensor"
#define TENSOR_WARP 32
#define TENSOR_GROUP_SIZE 256
#define TENSOR_ROW_BYTES 128
#define TENSOR_PASSES 4
#define TENSOR_RESTART_TURNS 16 /* K = 8,192, as in a large matrix product */

struct tensor_type {
    const char *name, *operand, *accumulator; /* for people; and twice for PTX */
    unsigned bits, accumulator_bytes;
    unsigned exponent_bits, mantissa_bits; /* no exponent: an integer */
    bool restarts; /* its accumulator keeps so few bits that a long sum would stop changing */
};

struct tensor_instruction {
    const struct tensor_type *type;
    const char *id; /* of the row that it measures */
    bool sparse;
    enum tensor_path path;
    unsigned m, n, k;
    int capability, ptx_version; /* the oldest that have it */
};

extern const struct tensor_type tensor_fp16, tensor_bf16, tensor_tf32, tensor_fp8, tensor_int8,
    tensor_fp64, tensor_fp4;

/* The faster of two for one type comes first. */
extern const struct tensor_instruction tensor_instructions[];
extern const size_t tensor_instruction_count;

/* Whether it has only been assembled, and never run on any chip. */
bool tensor_is_untried(const struct tensor_instruction *instruction);

bool tensor_runs_on(const struct tensor_instruction *instruction, int capability);

/* For the row `id`, the fastest on `path` that chip and driver have; or NULL, ERROR_UNSUPPORTED. */
const struct tensor_instruction *tensor_choose(const char *id, enum tensor_path path,
                                               int capability, int ptx_version,
                                               struct error *error);

/* Whether a chip of this capability has, or may have, a faster instruction for the type. */
bool tensor_is_lower_bound(const struct tensor_instruction *instruction, int capability);

static inline unsigned tensor_depth(const struct tensor_type *type)
{
    return 8 * TENSOR_ROW_BYTES / type->bits;
}

/* The instructions that it takes to cover a row. */
static inline unsigned tensor_steps(const struct tensor_instruction *instruction)
{
    return tensor_depth(instruction->type) / instruction->k;
}

/*
 * Each 4 bits name the two of four slots that A fills. A slot is a byte, or two for wider types, so
 * TF32 needs neighbours. All rows repeat these 16 bits, so it matters not which thread gives them.
 */
static inline uint32_t tensor_sparse_pattern(const struct tensor_type *type)
{
    return type->bits == 32 ? 0x4EE44EE4 : 0xE8D4E8D4;
}

struct tensor_team {
    unsigned threads, rows, columns;
};

struct tensor_team tensor_team_of(const struct tensor_instruction *instruction);

/* "wgmma.m64n256k16.bf16" */
const char *tensor_name(const struct tensor_instruction *instruction, struct pool *pool);

/* For a chip that it runs on. Returns NULL if the host has no memory for it. */
const char *tensor_ptx(const struct tensor_instruction *instruction, int capability,
                       struct pool *pool);

#endif
