/* The machine that both stand-in libraries play. README.md describes its file. */
#ifndef GG_STANDIN_MACHINE_H
#define GG_STANDIN_MACHINE_H

#include <jansson.h>

#include "base/common.h"

#define MAX_GPUS 16
#define MAX_FAULTS 16
#define NO_GPU (-1)
#define FIRST_LUID 0xD000

/* Shared by both libraries in all the processes of a test. */
struct machine_state {
    _Atomic int contexts[MAX_GPUS];
    _Atomic unsigned new_replays[MAX_GPUS];
    _Atomic int opened[MAX_GPUS]; /* the contexts that each has had */
    _Atomic int worked[MAX_GPUS]; /* those of them that have been given memory */
    _Atomic size_t held_bytes[MAX_GPUS];
    _Atomic bool lost[MAX_GPUS];
    _Atomic int fault_matches[MAX_FAULTS];
};

const json_t *machine(void);
struct machine_state *machine_state(void);
bool machine_lacks(const char *symbol);

int gpu_count(void);

/* "first" goes before all in a GPU's first context, "under_load" in any, and "later" after one. */
const json_t *gpu_value(int gpu, const char *key);
double gpu_number(int gpu, const char *key); /* UNKNOWN if absent; a flag is 0 or 1 */
const char *gpu_text(int gpu, const char *key);
const json_t *pair_value(int from, int to, const char *key);

struct injection {
    unsigned status; /* to fail with, or 0 */
    bool skip;       /* succeed, and do nothing */
    bool corrupt;    /* flip a bit of what is written */
};

/* Logs a call, or a kernel's launch, and applies the faults that match. May never return. */
struct injection machine_enter(const char *call, int gpu);

/* Adds a line to the log of calls. */
void machine_log(int gpu, const char *format, ...) PRINTF_LIKE(2, 3);

/*
 * Defines an exported function, with the type that the product declares in `api`. It is an indirect
 * function so that dlsym finds nothing on a machine whose driver lacks it. Windows has no such
 * functions, so there nothing is missing.
 */
#ifdef _WIN32
#define DRIVER_FUNCTION(api, name, ...)                                                            \
    static unsigned play_##name(__VA_ARGS__);                                                      \
    __attribute__((dllexport, alias("play_" #name))) unsigned name(__VA_ARGS__);                   \
    static unsigned play_##name(__VA_ARGS__)
#else
#define DRIVER_FUNCTION(api, name, ...)                                                            \
    static unsigned play_##name(__VA_ARGS__);                                                      \
    __attribute__((used)) static __typeof__(((struct api *)0)->name) find_##name(void)             \
    {                                                                                              \
        return machine_lacks(#name) ? NULL : play_##name;                                          \
    }                                                                                              \
    __attribute__((visibility("default"), ifunc("find_" #name))) unsigned name(__VA_ARGS__);       \
    static unsigned play_##name(__VA_ARGS__)
#endif

#define THIS_CALL (&__func__[strlen("play_")])

#define RETURN_UNLESS(condition, status)                                                           \
    do {                                                                                           \
        if (!(condition))                                                                          \
            return (status);                                                                       \
    } while (0)

#define RETURN_IF_FAILED(call)                                                                     \
    do {                                                                                           \
        unsigned failure = (call);                                                                 \
        if (failure)                                                                               \
            return failure;                                                                        \
    } while (0)

#endif
