/*
 * The primitives that a benchmark is written with: allocate, copy, launch, time. A back end moves
 * data and runs kernels; sizes, sampling and checking belong to its callers.
 */
#ifndef GG_BACKEND_BACKEND_H
#define GG_BACKEND_BACKEND_H

#include "vendor/vendor.h"

enum memory_kind {
    MEMORY_DEVICE,
    MEMORY_PINNED,         /* on the host, page-locked */
    MEMORY_WRITE_COMBINED, /* pinned, and not cached by the CPU */
    MEMORY_MAPPED,         /* pinned, and a kernel may take it as an argument */
    MEMORY_PAGEABLE,       /* from malloc, so no back end is asked to allocate it */
};

/* Host memory of the caller's own is a buffer with only `bytes` and `host` set. */
struct buffer {
    size_t bytes;
    void *host;      /* the address for the CPU; NULL for MEMORY_DEVICE on a GPU */
    uint64_t handle; /* the back end's: a device address, or a cl_mem */
    enum memory_kind kind;
};

/* Work in one queue runs in order. The two queues may overlap. */
enum queue { QUEUE_MAIN, QUEUE_SIDE, QUEUE_COUNT };

struct copy {
    const struct buffer *to, *from;
    size_t to_offset, from_offset, bytes;
    enum queue queue;
};

/*
 * The source of some kernels, in each form that it has. A back end builds it at the first launch,
 * and knows it by its address from then on, so it must outlive the session.
 */
struct program {
    const char *name;
    const char *opencl;    /* OpenCL C */
    const char *ptx;       /* for Kepler and later */
    const char *ptx_fermi; /* the same, for sm_20 */
};

/* A buffer, or else 32 bits that the kernel reads as a uint or a float. */
struct argument {
    const struct buffer *buffer;
    union {
        uint32_t integer;
        float real;
    };
};

#define ARG_BUFFER(pointer) ((struct argument){.buffer = (pointer)})
#define ARG_UINT(value) ((struct argument){.integer = (uint32_t)(value)})
#define ARG_FLOAT(value) ((struct argument){.real = (value)})
#define LAUNCH_MAX_ARGUMENTS 10

/* How a CPU's thread walks its share of STREAM's arrays. Zeroed, it goes straight through. */
struct cpu_access {
    unsigned streams;      /* places that it works on at once: 2 or 4, and else one */
    bool adjacent_pages;   /* they are neighbouring pages, and not far apart */
    bool cached_stores;    /* ordinary stores, and not non-temporal ones */
    size_t prefetch_bytes; /* how far ahead, or 0 */
    size_t register_bytes; /* at most, or 0 for the widest */
    size_t part, parts;    /* unless `parts` is 0, it does only that part of its share */
};

/*
 * A one-dimensional launch. Where a device limits a grid's width, the back end adds rows of groups
 * and may round the grid up, so a kernel that can be launched with over 65,535 groups checks its
 * bounds. The CPU back end runs native code of the same name, arguments and result.
 */
struct launch {
    const struct program *program;
    const char *kernel;
    size_t groups, group_size;
    struct argument arguments[LAUNCH_MAX_ARGUMENTS];
    size_t argument_count;
    enum queue queue;
    struct cpu_access access; /* for the CPU back end */
};

/* For a launch's initialiser: `LAUNCH_ARGUMENTS(ARG_BUFFER(&a), ARG_UINT(count))`. */
#define LAUNCH_ARGUMENTS(...)                                                                      \
    .arguments = {__VA_ARGS__},                                                                    \
    .argument_count = sizeof((struct argument[]){__VA_ARGS__}) / sizeof(struct argument)

#define LAPS_MAX 15

/* An open device. Each back end's own state starts with this. */
struct session {
    const struct backend *backend;
    size_t units;          /* SMs, compute units, or the CPU's threads */
    size_t items_per_unit; /* work items that one unit holds at once; 1 on the CPU back end */
    size_t max_group_size; /* a power of two; 1 on the CPU back end */
    size_t max_buffer_bytes;
    size_t cache_bytes;   /* the last level, of the whole device; 0 if unknown */
    bool memory_is_hosts; /* a CPU or an integrated GPU */
    bool is_cpu;          /* through either back end */
    bool is_native;       /* the CPU back end, whose kernels are native code */
    int capability;       /* 90 for sm_90 where PTX runs, else 0 */
    int ptx_version;      /* 80 if the driver takes PTX 8.0, else 0 */

    bool is_paged; /* the system may move its buffers to the host: see residency.h */
    struct video_adapter *adapter;
    double full_at_bytes; /* what it held when a buffer last landed on the host, or unknown */

    /* The CPU back end's: its threads' time at work so far, and how much of it others took. */
    double worked_s, displaced_s;
    size_t register_bytes; /* of its widest vectors */
};

/* What only some back ends can do between two GPUs. Both sessions are of that back end. */
struct peer_operations {
    /* Needs no session: sets the link's peer_access and atomics. */
    void (*describe)(const struct device *from, const struct device *to, struct link *link);

    /* Lets `session`'s kernels and copy engines reach `peer`'s buffers, or stops that. */
    bool (*set_access)(struct session *session, struct session *peer, bool enabled,
                       struct error *error);

    /* Queues, on `session`, a copy from its own buffer to one of `peer`. */
    bool (*copy)(struct session *session, struct session *peer, const struct copy *copy,
                 struct error *error);
};

/* When discovery asks a back end, besides when one of its devices is named. */
enum backend_role {
    BACKEND_NATIVE,   /* one vendor's own: at once, beside that vendor's sensors */
    BACKEND_PORTABLE, /* loads every vendor's driver, which is slow: only if it may add a GPU */
    BACKEND_CPU,      /* only where there is no GPU */
};

/* What else was seen where a native back end shows no GPU. */
struct absence_signs {
    const struct error *own, *sensors; /* of its discovery, and of its vendor's inventory */
    const char *visible;               /* the value of its `visible_variable`, or NULL */
    bool kernel_driver_works, any_lost;
};

enum absence { ABSENCE_NO_DRIVER, ABSENCE_HIDDEN, ABSENCE_LOST };

/*
 * Failures have a kind that callers act on: ERROR_NO_MEMORY, ERROR_UNSUPPORTED (no such kernel or
 * memory here), ERROR_DEVICE_LOST, or else ERROR_FAILED. One thread may use several sessions.
 */
struct backend {
    const char *name; /* the first half of its devices' ids */
    enum backend_role role;
    const char *discover_step; /* for the progress line: "starting CUDA" */

    /* A native back end's. `why` gets a cause and a remedy, unless a lost GPU explains it. */
    const struct vendor *vendor;
    const char *visible_variable; /* that hides devices from it */
    enum absence (*explain_absence)(const struct absence_signs *signs, struct pool *pool,
                                    struct error *why);

    int first_capability; /* below which a device gets facts and copies from it, but no kernels */

    /*
     * Adds its devices, on the report's host, with the facts that the driver gives, and creates no
     * context. Finding none is a success. Fails with ERROR_UNSUPPORTED if the driver's library is
     * not installed, and otherwise with a cause and a remedy.
     */
    bool (*discover)(struct report *report, struct error *error);

    /* `device` was found by `discover`, perhaps in another process. */
    struct session *(*open)(const struct device *device, struct error *error);
    void (*close)(struct session *session);

    bool (*free_bytes)(struct session *session, size_t *bytes, struct error *error);
    bool (*allocate)(struct session *session, enum memory_kind kind, size_t bytes,
                     struct buffer *buffer, struct error *error);
    void (*release)(struct session *session, struct buffer *buffer);

    /* These queue work. Host memory must stay as it is until `finish` or `stop_timer`. */
    bool (*copy)(struct session *session, const struct copy *copy, struct error *error);
    bool (*launch)(struct session *session, const struct launch *launch, struct error *error);
    bool (*finish)(struct session *session, struct error *error);

    /*
     * Times, on the device's clock, the work queued in both queues between the two calls. Work that
     * was queued earlier on QUEUE_MAIN ends before the clock starts. `stop_timer` waits for it all.
     */
    bool (*start_timer)(struct session *session, struct error *error);
    bool (*stop_timer)(struct session *session, double *elapsed_s, struct error *error);

    /*
     * May be NULL. Ends one lap of the timer and starts the next, without waiting. `stop_timer`
     * ends the last, of at most LAPS_MAX, and gives the time of each.
     */
    bool (*next_lap)(struct session *session, struct error *error);

    /*
     * Both may be NULL. The first, called once, starts to build programs on idle cores, in the
     * order in which launches will need them. The second waits until those cores are idle again.
     */
    void (*build_ahead)(struct session *session, const struct program *const *programs,
                        size_t count);
    void (*await_builds)(struct session *session);

    const struct peer_operations *peer; /* or NULL */
};

extern const struct backend cuda_backend, opencl_backend, cpu_backend;

/* All of them, best first, and then NULL. */
extern const struct backend *const backends[];

/* By the first half of an id such as "cuda:0". Returns NULL if there is none. */
const struct backend *backend_of(const char *device_id);

/* Whether the back end that shows the device can run kernels on it. */
bool backend_runs_kernels(const struct device *device);

#define UUID_BYTES 16

/* As NVML writes it: "GPU-" or, for a MIG instance, "MIG-", and then five groups of digits. */
const char *backend_uuid_text(struct pool *pool, bool is_instance, const uint8_t *bytes);

#endif
