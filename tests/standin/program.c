/*
 * A user's program: program SECONDS [exit | _exit | crash]. It loads the injected library as the
 * driver would, and lets the stand-in CUPTI replay for that long. Built WITH_PROFILER, it starts
 * a profiler of its own half way, and prints how many records that got.
 */
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../../inject/cupti_api.h"

#ifdef WITH_PROFILER
#define DECLARE(name, ...) unsigned name(__VA_ARGS__);
CUPTI_TRACE_FUNCTIONS(DECLARE)

static uint8_t own_buffer[1 << 20];
static size_t records;

static void give_buffer(uint8_t **buffer, size_t *bytes, size_t *most_records)
{
    *buffer = own_buffer;
    *bytes = sizeof(own_buffer);
    *most_records = 0;
}

static void take_buffer(void *context, uint32_t stream, uint8_t *buffer, size_t bytes,
                        size_t valid_bytes)
{
    (void)context, (void)stream, (void)bytes;
    if (buffer != own_buffer)
        abort();
    for (void *record = NULL;
         cuptiActivityGetNextRecord(buffer, valid_bytes, &record) == PTI_SUCCESS;)
        records++;
}

static void work(useconds_t duration_us)
{
    usleep(duration_us / 2);
    cuptiActivityRegisterCallbacks(give_buffer, take_buffer);
    cuptiActivityEnable(PTI_KIND_CONCURRENT_KERNEL);
    usleep(duration_us / 2);
    cuptiActivityFlushAll(PTI_FLUSH_FORCED);
    printf("%zu\n", records);
}
#else
#define work usleep
#endif

static void call(const char *path, int flags, const char *name)
{
    void *library = path ? dlopen(path, RTLD_NOW | flags) : NULL;
    int (*function)(int) = library ? dlsym(library, name) : NULL;
    if (function)
        function(0);
}

int main(int argc, char **argv)
{
    call("libcuda.so.1", 0, "cuInit");
    call(getenv("CUDA_INJECTION64_PATH"), 0, "InitializeInjection");
    call("libcupti.so.13", RTLD_NOLOAD, "standin_create_context");
    work((useconds_t)(strtod(argv[1], NULL) * 1e6));

    const char *ending = argc > 2 ? argv[2] : "exit";
    if (strcmp(ending, "_exit") == 0)
        _exit(7);
    if (strcmp(ending, "crash") == 0)
        raise(SIGKILL);
    return 0;
}
