/* A kernel or a copy of the profiled program, as it streams in. */
#ifndef GG_PROFILE_SPAN_H
#define GG_PROFILE_SPAN_H

#include "base/common.h"

enum span_kind { SPAN_KERNEL, SPAN_COMMUNICATION, SPAN_COPY, SPAN_PAGEABLE_COPY };

struct span {
    enum span_kind kind;
    const char *name;      /* readable, in UTF-8 */
    double start_s, end_s; /* since the program started */
    int process;           /* its id */
    int device;            /* 0 for the first GPU that the run used, and so on */
    unsigned stream;
    double bytes; /* of a copy */
};

/* Spans come nearly, but not quite, in the order of time. None outlives the call. */
struct span_sink {
    void (*take)(void *context, const struct span *span);
    void *context;
};

#endif
