/* Why a call failed. Functions that take an error return false or NULL after filling it. */
#ifndef GG_BASE_ERROR_H
#define GG_BASE_ERROR_H

#include "base/common.h"

enum error_kind {
    ERROR_NONE,
    ERROR_INPUT,         /* bad usage or bad input */
    ERROR_FAILED,        /* could not be measured or written */
    ERROR_UNSUPPORTED,   /* the device or its driver lacks the feature */
    ERROR_NO_MEMORY,     /* a smaller request may succeed */
    ERROR_WRONG_RESULTS, /* the device ran, and its output was wrong */
    ERROR_DEVICE_LOST,   /* nothing more will run on this device */
    ERROR_CANCELLED,
    ERROR_NO_FABRIC, /* the GPUs wait for the switches between them */
};

struct error {
    enum error_kind kind;
    char message[1024]; /* the cause; like the remedy, it has no full stop at the end */
    char remedy[256];   /* what the user can do about it; may be empty */
};

struct error_text {
    char text[sizeof(struct error)];
};

/* What a user is shown: "cause; remedy", or the cause alone. */
struct error_text error_text(const struct error *error);

/* Always returns false, so that `return fail(...)` reads well. `error` may be NULL. */
bool fail(struct error *error, enum error_kind kind, const char *format, ...) PRINTF_LIKE(3, 4);

/* Likewise. `remedy` may be NULL. */
bool fail_with_remedy(struct error *error, enum error_kind kind, const char *remedy,
                      const char *format, ...) PRINTF_LIKE(4, 5);

/* Passes an earlier failure on, whole. Returns false. */
bool fail_as(struct error *error, const struct error *cause);

/* Puts "CONTEXT: " before the message, and keeps the kind and the remedy. Returns false. */
bool fail_within(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
