/* Which tensor instruction a device gets. */
#ifndef GG_MEASURE_BENCH_TENSOR_H
#define GG_MEASURE_BENCH_TENSOR_H

#include "measure/bench/tensor_ptx.h"

/* The fastest on `path` that chip and driver both have, or NULL with ERROR_UNSUPPORTED. */
const struct tensor_instruction *tensor_choose(const struct tensor_type *type,
                                               enum tensor_path path, int capability,
                                               int ptx_version, struct error *error);

/* Whether a chip of this capability has, or may have, a faster instruction for the type. */
bool tensor_is_lower_bound(const struct tensor_instruction *instruction, int capability);

#endif
