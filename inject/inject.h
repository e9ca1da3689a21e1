/*
 * The library that the CUDA driver loads into each process of a profiled program. It passes CUPTI's
 * records on to gpugauge and keeps none. It prints nothing, and handles no signal. If anything
 * fails, the program runs on without it.
 */
#ifndef GG_INJECT_INJECT_H
#define GG_INJECT_INJECT_H

#include <stdbool.h>

#include "backend/cuda/driver.h"
#include "cupti_api.h"
#include "profile/records.h"

/* find.c */
extern struct cupti_api cupti;
extern bool cupti_has_counters;
bool cupti_load(int driver_version);
void cupti_load_counter_library(void);
enum framework framework_loaded(void);

/* channel.c: any thread may call these. */
bool channel_open(const char *address);
bool channel_is_open(void);
void channel_put(const void *record); /* it starts with its head */
void channel_put_status(enum inject_status status, uint32_t detail);
void channel_flush(void);
uint64_t now_ns(void);
void clocks_align(void);
uint64_t from_cupti_ns(uint64_t cupti_ns);

#define HEAD_OF(type, record_kind, gpu)                                                            \
    {                                                                                              \
        record_kind, (uint16_t)(gpu), sizeof(struct type)                                          \
    }

/* trace.c */
unsigned trace_start(void); /* returns CUPTI's status */
void trace_stop(void);
bool trace_finish(void); /* passes the rest on, and returns whether somebody else has our buffers */
void trace_describe_gpu(uint32_t ordinal);
bool trace_has_described(uint32_t ordinal);
int32_t trace_memory_bus_bits(uint32_t ordinal); /* 0 if the driver does not say */

/* metrics.c: those of a chip that this CUPTI offers. The memory's is first and the cycles last. */
struct metrics {
    const char *names[COUNTER_COUNT];
    enum counter counters[COUNTER_COUNT];
    size_t count;
    double memory_unit_bytes;
};
struct metrics metrics_choose(void *host, const char *chip, int32_t memory_bus_bits);
void metrics_to_amounts(const struct metrics *metrics, const double *values,
                        float amounts[COUNTER_COUNT]);

/* counters.c: one thread at a time may call these. */
extern bool counters_wanted;
void counters_start(uint32_t ordinal); /* only the first call for a GPU does anything */
void counters_read(void);
void counters_stop(void);

/* hooks.c: has the libraries loaded so far call `before` when they start to use CUPTI. */
void hooks_install(void (*before)(void));

#endif
