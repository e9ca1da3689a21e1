#include "fleet/files.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "fleet/skim.h"
#include "import/import.h"
#include "import/input.h"
#include "model/json.h"
#include "model/report_types.h"
#include "os/file.h"
#include "os/host.h"
#include "os/quota.h"
#include "os/thread.h"

static struct fleet_file *add(struct pool *pool, struct fleet_files *files, const char *path)
{
    POOL_PUSH(pool, files->items, files->count,
              (struct fleet_file){.path = pool_strdup(pool, path),
                                  .host = input_stem(pool, basename(path))});
    return &files->items[files->count - 1];
}

static bool lies_beside_report(struct pool *pool, const char *path)
{
    if (text_equal(strrchr(path, '.'), ".json"))
        return false;
    return file_info(pool_printf(pool, "%s.json", input_stem(pool, path))).kind != FILE_MISSING;
}

struct folder_search {
    struct pool *pool;
    struct fleet_files *files;
    struct error *error;
};

static bool add_found(const char *path, struct file_info info, bool named, void *context)
{
    const struct folder_search *search = context;
    struct pool *pool = search->pool;
    if (info.kind == FILE_MISSING && named)
        return fail(search->error, ERROR_INPUT, "cannot read %s: %s", path, strerror(info.cause));

    if (info.kind == FILE_MISSING)
        add(pool, search->files, path)->damage = pool_strdup(pool, strerror(info.cause));
    else if (named || info.kind == FILE_REGULAR) /* a pipe that nobody named may stay empty */
        add(pool, search->files, path)->beside_report = !named && lies_beside_report(pool, path);
    return true;
}

static int compare_files(const void *left, const void *right)
{
    const struct fleet_file *a = left, *b = right;
    int order = strverscmp(a->host, b->host);
    return order ? order : strverscmp(a->path, b->path);
}

static bool in_one_folder(const char *a, const char *b)
{
    size_t length = (size_t)(basename(a) - a);
    return length == (size_t)(basename(b) - b) && strncmp(a, b, length) == 0;
}

/* node1/bandwidth.txt and node2/bandwidth.txt are two hosts. */
static void name_hosts_by_path(struct pool *pool, struct fleet_files *files)
{
    struct fleet_file *items = files->items;
    for (size_t first = 0, end = 0; first < files->count; first = end) {
        bool scattered = false;
        for (; end < files->count && text_equal(items[end].host, items[first].host); end++)
            scattered |= !in_one_folder(items[end].path, items[first].path);
        for (size_t i = first; scattered && i < end; i++)
            items[i].host = input_stem(pool, items[i].path);
    }
}

bool fleet_files_list(struct pool *pool, const char *const *paths, size_t path_count,
                      struct fleet_files *files, struct error *error)
{
    *files = (struct fleet_files){0};
    for (size_t i = 0; i < path_count; i++) {
        if (text_equal(paths[i], "-"))
            add(pool, files, "-")->host = "stdin";
        else if (!folder_walk(paths[i], add_found, &(struct folder_search){pool, files, error}))
            return false;
    }
    if (!files->items)
        return true;

    qsort(files->items, files->count, sizeof(*files->items), compare_files);
    size_t kept = 1;
    for (size_t i = 1; i < files->count; i++)
        if (!text_equal(files->items[i].path, files->items[kept - 1].path))
            files->items[kept++] = files->items[i];
    files->count = kept;
    name_hosts_by_path(pool, files);
    return true;
}

/* Parsing is nearly all of the work. Each thread holds one whole report, so they are few. */
#define MOST_THREADS 8
#define FILES_PER_THREAD 16

struct file_queue {
    const struct fleet_request *request;
    struct fleet_files *files;
    atomic_size_t next;
    struct semaphore *lock; /* of the digest and its pool */
    struct digest *digest;
};

static struct report *read_file(const struct fleet_request *request, const struct fleet_file *file,
                                struct error *error)
{
    size_t length;
    char *text = input_read(file->path, &length, error);
    if (!text)
        return NULL;

    struct report *report = NULL;
    if (length == 0) {
        fail(error, ERROR_INPUT, "it is empty");
    } else if (report_json_likely(text, length)) {
        report = skim_report(text, length, error);
    } else {
        report = report_new("explain");
        report->host = file->host;
        report->created = NULL; /* a log does not say when it was made */
        if (!import_diagnosed(report, text, length, request->encoding, request->card, error)) {
            report_free(report);
            report = NULL;
        }
    }
    free(text);
    return report;
}

/* Returns false when no file is left. */
static bool read_next(struct file_queue *queue)
{
    size_t index = atomic_fetch_add(&queue->next, 1);
    if (index >= queue->files->count)
        return false;
    struct fleet_file *file = &queue->files->items[index];
    if (file->damage)
        return true;

    struct error error = {0};
    struct report *report = read_file(queue->request, file, &error);
    /* The fleet's own output often lands in the folder that it reads. */
    file->passed_over = report ? report_type(report)->of_no_machine : file->beside_report;
    if (!file->passed_over) {
        semaphore_take(queue->lock);
        if (report)
            digest_add(queue->digest, report, file->host, index);
        else
            file->damage = pool_strdup(queue->digest->pool, error.message);
        semaphore_give(queue->lock);
    }
    report_free(report);
    return true;
}

static void *read_the_rest(void *queue)
{
    while (read_next(queue)) {
    }
    return NULL;
}

bool fleet_read(const struct fleet_request *request, struct fleet_files *files,
                struct digest *digest)
{
    struct file_queue queue = {request, files, 0, semaphore_new(1), digest};
    double cpus = fmin(quota_now().cpus, host_cpu_count());
    size_t wanted =
        min_size((size_t)fmin(fmax(cpus, 1), MOST_THREADS), files->count / FILES_PER_THREAD);
    struct thread *helpers[MOST_THREADS];
    size_t started = 0;
    while (started + 1 < wanted && (helpers[started] = thread_start(read_the_rest, &queue)))
        started++;

    bool cancelled = false;
    while (!cancelled && read_next(&queue))
        cancelled = request->cancelled && request->cancelled(request->context);
    atomic_store(&queue.next, files->count);
    for (size_t i = 0; i < started; i++)
        thread_join(helpers[i]);
    semaphore_free(queue.lock);
    for (size_t i = 0; i < files->count; i++)
        files->any_damaged |= files->items[i].damage != NULL;
    return !cancelled;
}
