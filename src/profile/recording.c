#include "profile/recording.h"

#include "os/clock.h"
#include "profile/names.h"
#include "profile/sweep.h"

#define MOST_SYMBOLS 4096
#define MOST_WORKS 8192
#define SYMBOL_SLOTS (2 * (size_t)MOST_SYMBOLS)
#define TINY_S 8e-6 /* a launch takes the host about as long */
#define SHORTEST_CLASS_S 4e-6
#define LONGEST_SAMPLE_S 0.01
#define CLOCK_SLACK_S 1.0

struct symbol {
    uint64_t hash;
    const char *name, *demangled;
    enum time_cause cause;
    enum route route;
    struct work_tally *works[MOST_GPUS];
};

struct sender {
    bool tracing;
    struct gpu_tally *gpus[MOST_GPUS]; /* by its ordinals */
};

struct recording {
    struct tally tally;
    struct sweep *sweep;
    const struct span_sink *sink;
    double origin_s, latest_s;
    struct sender senders[INBOX_MOST_SENDERS];
    struct symbol *symbols[SYMBOL_SLOTS], routes[ROUTE_COUNT], others;
    size_t symbol_count;
};

/* Copies within a GPU and fills are bound by its memory as a kernel is, and often are kernels. */
static const struct {
    const char *name;
    enum time_cause cause;
} routes[ROUTE_COUNT] = {
    [ROUTE_TO_GPU] = {"[copy to the GPU]", TIME_COPIES},
    [ROUTE_TO_HOST] = {"[copy to the host]", TIME_COPIES},
    [ROUTE_PAGEABLE_TO_GPU] = {"[pageable copy to the GPU]", TIME_PAGEABLE_COPIES},
    [ROUTE_PAGEABLE_TO_HOST] = {"[pageable copy to the host]", TIME_PAGEABLE_COPIES},
    [ROUTE_TO_PEER] = {"[copy to another GPU]", TIME_COMMUNICATION},
    [ROUTE_WITHIN_GPU] = {"[copy within the GPU]", TIME_KERNELS},
    [ROUTE_FILL] = {"[memset]", TIME_KERNELS},
};

struct recording *recording_new(struct pool *pool, double origin_s, const struct span_sink *sink)
{
    struct recording *recording = pool_alloc(pool, sizeof(*recording));
    recording->tally.pool = pool;
    recording->sweep = sweep_new(&recording->tally);
    recording->origin_s = origin_s;
    recording->sink = sink;
    for (enum route route = 0; route < ROUTE_COUNT; route++)
        recording->routes[route] = (struct symbol){
            .name = routes[route].name, .cause = routes[route].cause, .route = route};
    recording->others =
        (struct symbol){.name = "[other kernels]", .cause = TIME_KERNELS, .route = ROUTE_COUNT};
    return recording;
}

static void take_status(struct tally *tally, struct sender *sender,
                        const struct status_record *record)
{
    enum inject_status status = record->status;
    if (status >= INJECT_STATUS_COUNT)
        return;
    tally->said[status] = true;
    tally->details[status] = record->detail;
    tally->lost_launches += status == INJECT_LOST ? record->detail : 0;
    tally->process_count += status <= INJECT_TRACE_REFUSED;

    if (status == INJECT_TRACING) {
        sender->tracing = true;
        tally->unfinished_count++;
        if (record->detail < FRAMEWORK_COUNT && record->detail > tally->framework)
            tally->framework = record->detail;
    } else if (status >= INJECT_STEPPED_ASIDE && sender->tracing) {
        sender->tracing = false;
        tally->unfinished_count--;
        tally->taken_over_count += status == INJECT_STEPPED_ASIDE || record->detail;
    }
}

static struct gpu_tally *gpu_of(struct tally *tally, const struct gpu_record *record)
{
    for (size_t i = 0; i < tally->gpu_count; i++)
        if (!memcmp(tally->gpus[i]->limits.uuid, record->uuid, sizeof(record->uuid)))
            return tally->gpus[i];
    if (tally->gpu_count == MOST_GPUS)
        return NULL;

    struct gpu_tally *gpu = pool_alloc(tally->pool, sizeof(*gpu));
    gpu->index = tally->gpu_count;
    gpu->limits = *record;
    return tally->gpus[tally->gpu_count++] = gpu;
}

static struct symbol **slot_of(struct recording *recording, uint64_t hash)
{
    size_t slot = hash % SYMBOL_SLOTS;
    while (recording->symbols[slot] && recording->symbols[slot]->hash != hash)
        slot = (slot + 1) % SYMBOL_SLOTS;
    return &recording->symbols[slot];
}

static bool communicates(const char *name)
{
    return text_starts(name, "nccl") || text_starts(name, "nvshmem") ||
           text_starts(name, "cross_device_reduce");
}

static void take_symbol(struct recording *recording, const struct symbol_record *record)
{
    struct symbol **slot = slot_of(recording, record->hash);
    const char *text = (const char *)(record + 1);
    if (*slot || recording->symbol_count == MOST_SYMBOLS ||
        !memchr(text, '\0', record->head.bytes - sizeof(*record)))
        return;

    struct pool *pool = recording->tally.pool, *scratch = pool_new();
    const char *demangled = symbol_demangled(scratch, text);
    struct symbol *symbol = *slot = pool_alloc(pool, sizeof(*symbol));
    recording->symbol_count++;
    symbol->hash = record->hash;
    symbol->name = kernel_short_name(pool, demangled);
    symbol->demangled =
        strlen(demangled) <= LONGEST_SYMBOL_BYTES ? pool_strdup(pool, demangled) : NULL;
    symbol->cause = communicates(symbol->name) ? TIME_COMMUNICATION : TIME_KERNELS;
    symbol->route = ROUTE_COUNT;
    pool_free(scratch);
}

static struct work_tally *work_of(struct recording *recording, struct symbol *symbol,
                                  struct gpu_tally *gpu)
{
    struct tally *tally = &recording->tally;
    if (!symbol || (!symbol->works[gpu->index] && symbol->route == ROUTE_COUNT &&
                    tally->work_count >= MOST_WORKS))
        symbol = &recording->others;
    struct work_tally **work = &symbol->works[gpu->index];
    if (!*work) {
        *work = pool_alloc(tally->pool, sizeof(**work));
        **work = (struct work_tally){gpu, symbol->name, symbol->demangled, symbol->cause,
                                     .route = symbol->route};
        POOL_PUSH(tally->pool, tally->works, tally->work_count, *work);
    }
    return *work;
}

/* Returns whether the times can be true. */
static bool place(const struct recording *recording, uint64_t start_ns, uint64_t end_ns,
                  struct span *span)
{
    span->start_s = (double)start_ns * 1e-9 - recording->origin_s;
    span->end_s = (double)end_ns * 1e-9 - recording->origin_s;
    return span->start_s >= 0 && span->end_s > span->start_s && span->end_s <= recording->latest_s;
}

static void add_launch(struct recording *recording, struct work_tally *work, uint32_t call,
                       struct span *span)
{
    static const enum span_kind kinds[TIME_CAUSE_COUNT] = {
        [TIME_KERNELS] = SPAN_KERNEL,
        [TIME_COMMUNICATION] = SPAN_COMMUNICATION,
        [TIME_COPIES] = SPAN_COPY,
        [TIME_PAGEABLE_COPIES] = SPAN_PAGEABLE_COPY};
    double seconds = span->end_s - span->start_s;
    work->launches++;
    work->seconds += seconds;
    work->tiny_s += seconds < TINY_S ? seconds : 0;
    work->bytes += span->bytes;

    /* Each class is four times as long as the one before. */
    size_t class =
        min_size((size_t)ilogb(1 + seconds / SHORTEST_CLASS_S) / 2, DURATION_CLASSES - 1);
    struct fit_term *term = &work->classes[class];
    if (term->seconds == 0)
        term->column = min_size(work->gpu->column_count++, FIT_MOST_COLUMNS);
    term->seconds += seconds;
    sweep_add_work(recording->sweep, work, term->column, call, span->start_s, span->end_s);

    span->kind = kinds[work->cause];
    span->name = work->name;
    span->device = (int)work->gpu->index;
    if (recording->sink)
        recording->sink->take(recording->sink->context, span);
}

/* Boyer and Moore's vote, weighted by time. */
static void vote_for_shape(struct work_tally *work, struct shape shape, double seconds)
{
    bool same = shape.blocks == work->shape.blocks &&
                shape.threads_per_block == work->shape.threads_per_block;
    work->shape_lead_s += same ? seconds : -seconds;
    if (work->shape_lead_s < 0) {
        work->shape = shape;
        work->shape_lead_s = -work->shape_lead_s;
    }
}

static void take_work(struct recording *recording, struct gpu_tally *gpu, int process,
                      const struct record_head *head)
{
    const struct kernel_record *kernel = (const void *)head;
    const struct copy_record *copy = (const void *)head;
    const struct sample_record *sample = (const void *)head;
    struct span span = {.process = process};

    if (head->kind == RECORD_KERNEL && place(recording, kernel->start_ns, kernel->end_ns, &span)) {
        struct work_tally *work = work_of(recording, *slot_of(recording, kernel->symbol_hash), gpu);
        vote_for_shape(work,
                       (struct shape){(double)kernel->blocks, kernel->threads_per_block,
                                      kernel->registers, kernel->shared_bytes},
                       span.end_s - span.start_s);
        span.stream = kernel->stream;
        add_launch(recording, work, kernel->call, &span);
    } else if (head->kind == RECORD_COPY && copy->route < ROUTE_COUNT &&
               place(recording, copy->start_ns, copy->end_ns, &span)) {
        span.stream = copy->stream;
        span.bytes = (double)copy->bytes;
        add_launch(recording, work_of(recording, &recording->routes[copy->route], gpu), NO_CALL,
                   &span);
    } else if (head->kind == RECORD_SAMPLE &&
               place(recording, sample->start_ns, sample->end_ns, &span) &&
               span.end_s - span.start_s <= LONGEST_SAMPLE_S &&
               sample->amounts[COUNTER_MEMORY] >= 0 && sample->amounts[COUNTER_CYCLES] > 0) {
        sweep_add_sample(recording->sweep, gpu, sample->amounts, span.start_s, span.end_s);
    }
}

static bool is_whole(const struct record_head *head, size_t left_bytes)
{
    static const size_t least_bytes[] = {[RECORD_STATUS] = sizeof(struct status_record),
                                         [RECORD_GPU] = sizeof(struct gpu_record),
                                         [RECORD_SYMBOL] = sizeof(struct symbol_record),
                                         [RECORD_KERNEL] = sizeof(struct kernel_record),
                                         [RECORD_COPY] = sizeof(struct copy_record),
                                         [RECORD_SAMPLE] = sizeof(struct sample_record)};
    return left_bytes >= sizeof(*head) && head->kind < ARRAY_SIZE(least_bytes) &&
           head->bytes >= least_bytes[head->kind] && head->bytes <= left_bytes &&
           head->bytes % 8 == 0;
}

void recording_take(struct recording *recording, const struct inbox_message *message)
{
    struct sender *sender = &recording->senders[message->slot];
    if (!message->length)
        *sender = (struct sender){0};
    recording->latest_s = clock_now_s() - recording->origin_s + CLOCK_SLACK_S;

    const char *at = message->bytes, *end = at + message->length;
    for (const struct record_head *head; is_whole(head = (const void *)at, (size_t)(end - at));
         at += head->bytes) {
        if (head->kind == RECORD_STATUS)
            take_status(&recording->tally, sender, (const void *)head);
        else if (head->kind == RECORD_SYMBOL)
            take_symbol(recording, (const void *)head);
        else if (head->ordinal < MOST_GPUS && head->kind == RECORD_GPU)
            sender->gpus[head->ordinal] = gpu_of(&recording->tally, (const void *)head);
        else if (head->ordinal < MOST_GPUS && sender->gpus[head->ordinal])
            take_work(recording, sender->gpus[head->ordinal], message->process, head);
    }
}

struct tally *recording_finish(struct recording *recording, double wall_s)
{
    sweep_finish(recording->sweep, wall_s);
    return &recording->tally;
}
