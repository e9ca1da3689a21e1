/*
 * A kernel that keeps one kind of unit busy for a chosen time, and whose results can be checked.
 *
 * Many items do the very same work. The first copy is held against a reference from the host, and
 * all others against the first, bit for bit, so one wrong operation anywhere on the chip shows.
 */
#ifndef GG_MEASURE_BENCH_WORKLOAD_H
#define GG_MEASURE_BENCH_WORKLOAD_H

#include "backend/backend.h"

enum tensor_path {
    TENSOR_BEST,    /* of those that have run on some chip */
    TENSOR_UNTRIED, /* the best of the others */
    TENSOR_TCGEN05,
    TENSOR_WGMMA,
    TENSOR_MMA,
    TENSOR_WMMA
};

struct workload_request {
    const char *id;  /* "compute.*", "tensor.*", "cache.shared", "pattern.banks" or ".divergence" */
    double launch_s; /* aimed at. A check bounds the work of a launch, at some 30 ms of an H100 */
    unsigned ways;   /* of the two patterns */
    enum tensor_path path;
};

struct workload {
    struct launch launch; /* launch it as often as wanted, and in either queue */
    double work;          /* of one launch, in operations or bytes */
    size_t results;       /* that one check compares */
    const char *instruction;
    bool lower_bound; /* the chip has a faster instruction than this */

    /* For the recipes below. */
    struct session *session;
    const struct device *device;
    struct pool *pool;
    const struct recipe *recipe;
    struct workload_request request;
    struct buffer out, timing, operands;
    unsigned char *fetched;
    double work_per_turn;
    uint32_t turns, max_turns;
    size_t result_bytes, period, detail_bytes;
    const void *reference;
};

/*
 * Compiles, checks a short run closely, and finds the launch's length. `pool` must outlive the
 * session. Fails with ERROR_UNSUPPORTED where the device lacks the unit.
 */
struct workload *workload_open(struct session *session, const struct device *device,
                               const struct workload_request *request, struct pool *pool,
                               struct error *error);
void workload_close(struct workload *workload); /* accepts NULL */

/*
 * Waits for the device, and checks what the latest launch left: ERROR_WRONG_RESULTS. Then spoils
 * the output, so that the next check needs a new launch. Takes under a millisecond.
 */
bool workload_check(struct workload *workload, struct error *error);

/* The real clock during the latest launch; UNKNOWN where a kernel cannot read it. */
bool workload_clock(struct workload *workload, double *clock_hz, struct error *error);

/* The tensor type that stands for a device: "tensor.bf16", or "tensor.fp16" before Ampere. */
const char *workload_main_tensor(const struct device *device);

/* The program that `workload_open` would build, or NULL. */
const struct program *workload_program(struct session *session, const struct device *device,
                                       const struct workload_request *request, struct pool *pool);

/* Whether TENSOR_UNTRIED has a kernel for this row on this device. */
bool workload_has_untried(const struct device *device, const char *id);

/* The rest is for the files that make workloads. */

/* Every workload's kernel starts with these arguments, which workload.c fills. */
enum { ARGUMENT_OUT, ARGUMENT_TIMING, ARGUMENT_TURNS, ARGUMENT_OWN };

/* What sets one kind of workload apart. */
struct recipe {
    const char *id;

    /* NULL, with the reason, where the device cannot run it. */
    const struct program *(*program)(const struct workload *workload, struct error *error);

    /*
     * Sets the rest of `launch`, `work_per_turn`, `max_turns` and the output's layout:
     * `result_bytes` for each item, equal in items `period` apart, and after those `detail_bytes`
     * more.
     */
    bool (*prepare)(struct workload *workload, struct error *error);

    /* Whether the first `period` results in `fetched`, or the detail, are right after `turns`. */
    bool (*is_right)(const struct workload *workload);

    const void *variant;
};

/* Each ends with a NULL id. */
extern const struct recipe arithmetic_recipes[], shared_recipes[];
extern const struct recipe tensor_recipe; /* for every row that has an instruction */

/* Sets the launch's kernel, and a grid that fills every unit. */
void recipe_fill_device(struct workload *workload, const char *kernel);
void recipe_add_argument(struct workload *workload, struct argument argument);

static inline size_t launch_items(const struct launch *launch)
{
    return launch->groups * launch->group_size;
}

#endif
