/* The programs that the build makes of the files in kernels/, and the data that they work on. */
#ifndef GG_MEASURE_BENCH_PROGRAMS_H
#define GG_MEASURE_BENCH_PROGRAMS_H

#include "backend/backend.h"
#include "kernels/data.h"

/* Small, so that a run compiles only what it launches, and one refusal costs few rows. */
extern const struct program memory_program, compute_program, int32_program, fp16_program,
    int8_program, hierarchy_program, access_program;

#endif
