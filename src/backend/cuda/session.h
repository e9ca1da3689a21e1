/* What the files of the CUDA back end share. */
#ifndef GG_BACKEND_CUDA_SESSION_H
#define GG_BACKEND_CUDA_SESSION_H

#include "backend/cuda/driver.h"
#include "backend/kernel_cache.h"

struct cuda_session {
    struct session base;
    struct pool *pool;
    drv_context context;
    drv_stream streams[QUEUE_COUNT];
    drv_event marks[LAPS_MAX + 1], side_done; /* lap i lies between marks i and i + 1 */
    size_t lap;
    bool timing;    /* between start_timer and stop_timer */
    bool side_busy; /* QUEUE_SIDE has work that nothing has waited for */
    size_t max_grid_width;
    struct kernel_cache kernels;
    struct builders *builders; /* or NULL */
};

static inline struct cuda_session *cuda_session(struct session *session)
{
    return (struct cuda_session *)session;
}

/* Makes the session's context the thread's. Every operation starts with this. */
static inline bool cuda_enter(struct session *session, struct error *error)
{
    return CUDA_CALL(error, cuCtxSetCurrent, cuda_session(session)->context);
}

/* devices.c */
bool cuda_discover(struct report *report, struct error *error);
enum absence cuda_explain_absence(const struct absence_signs *signs, struct pool *pool,
                                  struct error *why);
bool cuda_find_device(const struct device *device, int *handle, struct error *error);

/* queues.c. `cuda_stream` enters the session, and readies a queue for more work. */
bool cuda_stream(struct session *session, enum queue queue, drv_stream *stream,
                 struct error *error);
bool cuda_copy(struct session *session, const struct copy *copy, struct error *error);
bool cuda_launch(struct session *session, const struct launch *launch, struct error *error);
bool cuda_finish(struct session *session, struct error *error);
bool cuda_start_timer(struct session *session, struct error *error);
bool cuda_next_lap(struct session *session, struct error *error);
bool cuda_stop_timer(struct session *session, double *elapsed_s, struct error *error);

/* modules.c. The first two serve the kernel cache. */
bool cuda_load_module(struct session *session, struct compiled *module);
void *cuda_find_function(struct session *session, void *module, const char *name,
                         struct error *error);
void cuda_build_ahead(struct session *base, const struct program *const *programs, size_t count);
void cuda_await_builds(struct session *session);
void cuda_drop_builds(struct session *session);

/* peer.c */
extern const struct peer_operations cuda_peer_operations;

#endif
