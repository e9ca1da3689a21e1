/* Three equal arrays, far larger than any cache: the inputs A and B, and C for output. */
#ifndef GG_MEASURE_BENCH_ARRAYS_H
#define GG_MEASURE_BENCH_ARRAYS_H

#include "kernels/data.h"
#include "measure/bench/bench.h"
#include "programs.h"

/* Of the patterns in kernels/data.h. Small, as cache_read asks. */
enum seed { SEED_A = 1, SEED_B, SEED_WRITTEN, SEED_SPOILT };

struct arrays {
    struct buffer a, b, c;
    size_t bytes, vectors; /* of each; powers of two */
    struct error failure;
};

/* The first call allocates, fills and warms up `bench->arrays`. Later ones repeat its outcome. */
bool arrays_prepare(struct bench *bench, struct error *error);
void arrays_release(struct bench *bench);

/* What each array should hold, given what the device is and the memory that is free. */
size_t arrays_size(const struct bench *bench, size_t free_bytes);

/* A launch, still without arguments, of at least `items` in groups that every device takes. */
struct launch launch_over(const struct session *session, const struct program *program,
                          const char *kernel, size_t items);
void launch_set_arguments(struct launch *launch, struct launch with);
#define SET_ARGUMENTS(target, ...)                                                                 \
    launch_set_arguments(target, (struct launch){LAUNCH_ARGUMENTS(__VA_ARGS__)})

/* Queues the writing of a pattern over the whole buffer. */
bool pattern_fill(struct bench *bench, const struct buffer *buffer, enum seed seed,
                  struct error *error);

/* What a buffer should hold: the sum of two weighted patterns. */
struct mixture {
    enum seed first, second;
    float first_weight, second_weight;
};

#define ONLY(seed) ((struct mixture){seed, seed, 1, 0})

/* Checks all of it on the device, and both ends on the host too, which trusts no kernel. */
bool pattern_check(struct bench *bench, const struct buffer *buffer, struct mixture mixture,
                   struct error *error);

/* Spoils `output`, samples the work, and checks that it left what is `due` there. */
bool pattern_measure(struct bench *bench, struct work *work, const struct buffer *output,
                     struct mixture due, unsigned arrays, struct measurement *row,
                     struct error *error);

#endif
