/* The start and end of every kernel and copy, from CUPTI's activity records. */
#include "inject.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#define SMALLEST_BUFFER_BYTES (1 * KIB)
#define LARGEST_BUFFER_BYTES (64 * KIB) /* malloc would map a larger one anew each time */
#define BUFFER_LIFE_NS 20000000
#define REMEMBERED_SYMBOLS 4096
#define REMEMBERED_STREAMS 1024

static const unsigned kinds[] = {PTI_KIND_CONCURRENT_KERNEL, PTI_KIND_MEMCPY, PTI_KIND_MEMSET,
                                 PTI_KIND_MEMCPY2};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* keeps a symbol before its kernels */
static uint64_t sent_symbols[REMEMBERED_SYMBOLS];
static atomic_bool described[MOST_GPUS];
static atomic_int buffers_out;
static atomic_bool is_finishing; /* work that is still running has no times, and is not lost */
static struct cuda_api driver;

static int32_t attribute(int device, unsigned id)
{
    int value = 0;
    return driver.cuDeviceGetAttribute(&value, id, device) == DRV_SUCCESS ? value : 0;
}

void trace_describe_gpu(uint32_t ordinal)
{
    int device;
    if (ordinal >= MOST_GPUS || described[ordinal] ||
        driver.cuDeviceGet(&device, (int)ordinal) != DRV_SUCCESS)
        return;

    struct gpu_record gpu = {
        HEAD_OF(gpu_record, RECORD_GPU, ordinal),
        .sm_count = attribute(device, DRV_MULTIPROCESSOR_COUNT),
        .threads_per_sm = attribute(device, DRV_MAX_THREADS_PER_MULTIPROCESSOR),
        .blocks_per_sm = attribute(device, DRV_MAX_BLOCKS_PER_MULTIPROCESSOR),
        .registers_per_sm = attribute(device, DRV_MAX_REGISTERS_PER_MULTIPROCESSOR),
        .shared_bytes_per_sm = attribute(device, DRV_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
    };
    if (driver.cuDeviceGetUuid_v2)
        driver.cuDeviceGetUuid_v2((drv_uuid *)gpu.uuid, device);
    else if (driver.cuDeviceGetUuid)
        driver.cuDeviceGetUuid((drv_uuid *)gpu.uuid, device);
    channel_put(&gpu);
    described[ordinal] = true;
}

bool trace_has_described(uint32_t ordinal)
{
    return described[ordinal];
}

int32_t trace_memory_bus_bits(uint32_t ordinal)
{
    int device;
    return driver.cuDeviceGet(&device, (int)ordinal) == DRV_SUCCESS
               ? attribute(device, DRV_GLOBAL_MEMORY_BUS_WIDTH)
               : 0;
}

/* Returns the symbol's hash, which is FNV-1a. */
static uint64_t put_symbol(const char *symbol)
{
    static struct {
        struct symbol_record record;
        char text[LONGEST_SYMBOL_BYTES + 8];
    } out;

    uint64_t hash = 0xCBF29CE484222325;
    for (const char *at = symbol; *at; at++)
        hash = (hash ^ (unsigned char)*at) * 0x100000001B3;
    if (sent_symbols[hash % REMEMBERED_SYMBOLS] == hash)
        return hash;
    sent_symbols[hash % REMEMBERED_SYMBOLS] = hash;

    size_t length = strnlen(symbol, LONGEST_SYMBOL_BYTES);
    memset(mempcpy(out.text, symbol, length), 0, 8);
    out.record = (struct symbol_record){HEAD_OF(symbol_record, RECORD_SYMBOL, NO_ORDINAL), hash};
    out.record.head.bytes += (uint32_t)(length / 8 + 1) * 8;
    channel_put(&out);
    return hash;
}

/*
 * About one tiny kernel in a million is read before its start has reached the host's memory, and
 * then seems to have run since its context was made. No kernel can enclose the first one of its own
 * stream, so such a one is counted with next to no time.
 */
static uint64_t start_of(const struct pti_kernel *kernel)
{
    static struct pti_kernel firsts[REMEMBERED_STREAMS];
    struct pti_kernel *first = &firsts[kernel->stream % REMEMBERED_STREAMS];
    if (!first->start || first->stream != kernel->stream || first->device != kernel->device)
        *first = *kernel;
    bool encloses = kernel->start < first->start && kernel->end > first->end;
    return encloses ? kernel->end - 1 : kernel->start;
}

static void put_kernel(const struct pti_kernel *kernel)
{
    trace_describe_gpu(kernel->device);
    channel_put(&(struct kernel_record){
        HEAD_OF(kernel_record, RECORD_KERNEL, kernel->device),
        .start_ns = from_cupti_ns(start_of(kernel)),
        .end_ns = from_cupti_ns(kernel->end),
        .symbol_hash = put_symbol(kernel->name ? kernel->name : ""),
        .blocks = (uint64_t)kernel->grid[0] * (uint64_t)kernel->grid[1] * (uint64_t)kernel->grid[2],
        .stream = kernel->stream,
        .call = kernel->correlation,
        .threads_per_block = (uint32_t)(kernel->block[0] * kernel->block[1] * kernel->block[2]),
        .registers = kernel->registers,
        .shared_bytes = (uint32_t)(kernel->static_shared + kernel->dynamic_shared),
    });
}

static enum route route_of(const struct pti_copy *copy)
{
    if (copy->kind == PTI_KIND_MEMSET)
        return ROUTE_FILL;
    switch (copy->copy_kind) {
    case PTI_COPY_HTOD:
    case PTI_COPY_HTOA:
        return copy->from_kind == PTI_MEMORY_PAGEABLE ? ROUTE_PAGEABLE_TO_GPU : ROUTE_TO_GPU;
    case PTI_COPY_DTOH:
    case PTI_COPY_ATOH:
    case PTI_COPY_HTOH:
        return copy->to_kind == PTI_MEMORY_PAGEABLE ? ROUTE_PAGEABLE_TO_HOST : ROUTE_TO_HOST;
    case PTI_COPY_PTOP:
        return ROUTE_TO_PEER;
    default:
        return ROUTE_WITHIN_GPU;
    }
}

static void put_copy(const struct pti_copy *copy)
{
    trace_describe_gpu(copy->device);
    channel_put(&(struct copy_record){HEAD_OF(copy_record, RECORD_COPY, copy->device),
                                      from_cupti_ns(copy->start), from_cupti_ns(copy->end),
                                      copy->bytes, copy->stream, route_of(copy)});
}

/*
 * CUPTI keeps a buffer until all its work has ended, and a kill loses what it keeps. So each is
 * only as large as the program fills in a moment.
 */
static void give_buffer(uint8_t **buffer, size_t *bytes, size_t *most_records)
{
    static _Atomic uint64_t last_ns;
    static _Atomic size_t last_bytes;
    uint64_t at_ns = now_ns(), life_ns = at_ns - atomic_exchange(&last_ns, at_ns);
    size_t wanted = (size_t)fmin((double)last_bytes * BUFFER_LIFE_NS / (double)(life_ns + 1),
                                 1.25 * (double)last_bytes);
    last_bytes = wanted =
        max_size(min_size(wanted / 8 * 8, LARGEST_BUFFER_BYTES), SMALLEST_BUFFER_BYTES);

    *buffer = malloc(wanted);
    *bytes = *buffer ? wanted : 0;
    *most_records = 0;
    buffers_out += *buffer != NULL;
}

/* Returns whether it has its times, which it lacks if CUPTI found no room for them. */
static bool put_work(const void *record)
{
    const struct pti_kernel *kernel = record;
    const struct pti_copy *copy = record;
    if (kernel->kind == PTI_KIND_CONCURRENT_KERNEL) {
        if (!kernel->start || kernel->end < kernel->start)
            return false;
        put_kernel(kernel);
    } else if (copy->kind == PTI_KIND_MEMCPY || copy->kind == PTI_KIND_MEMCPY2 ||
               copy->kind == PTI_KIND_MEMSET) {
        if (!copy->start || copy->end < copy->start)
            return false;
        put_copy(copy);
    }
    return true;
}

static void take_buffer(void *context, uint32_t stream, uint8_t *buffer, size_t bytes,
                        size_t valid_bytes)
{
    (void)bytes;
    size_t untimed = 0, dropped = 0;
    pthread_mutex_lock(&lock);
    for (void *record = NULL; valid_bytes && cupti.cuptiActivityGetNextRecord(
                                                 buffer, valid_bytes, &record) == PTI_SUCCESS;)
        untimed += !put_work(record);
    pthread_mutex_unlock(&lock);
    buffers_out -= buffer != NULL;
    free(buffer);

    cupti.cuptiActivityGetNumDroppedRecords(context, stream, &dropped);
    size_t lost = dropped + (is_finishing ? 0 : untimed);
    if (lost)
        channel_put_status(INJECT_LOST, (uint32_t)lost);
}

unsigned trace_start(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
#define FIND(name, ...) driver.name = dlsym(library, #name);
    CUDA_FUNCTIONS(FIND, FIND)

    /*
     * Times in the GPU's memory take it from the program, and CUPTI cannot fetch them while graphs
     * fill the driver's queue. Its records then pile up. Confidential computing refuses this.
     */
    cupti.cuptiActivitySetAttribute(PTI_TIMES_IN_HOST_MEMORY, &(size_t){1}, &(uint8_t){1});
    unsigned status = cupti.cuptiActivityRegisterCallbacks(give_buffer, take_buffer);
    for (size_t i = 0; i < ARRAY_SIZE(kinds) && status == PTI_SUCCESS; i++)
        status = cupti.cuptiActivityEnable(kinds[i]);
    return status;
}

void trace_stop(void)
{
    for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
        cupti.cuptiActivityDisable(kinds[i]);
}

bool trace_finish(void)
{
    cupti.cuptiActivityFlushAll(0);
    is_finishing = true;
    cupti.cuptiActivityFlushAll(PTI_FLUSH_FORCED);
    return buffers_out > 0;
}
