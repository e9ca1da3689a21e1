#include "fleet/read.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "fleet/skim.h"
#include "import/import.h"
#include "model/json.h"
#include "model/report_types.h"
#include "os/file.h"
#include "os/host.h"
#include "os/quota.h"
#include "os/thread.h"

/* Parsing is nearly all of the work. Each thread holds one whole report, so they are few. */
#define MOST_THREADS 8
#define FILES_PER_THREAD 16

struct reading {
    const struct fleet_request *request;
    struct fleet_files *files;
    atomic_size_t next;
    struct semaphore *lock; /* of the digest and its pool */
    struct digest *digest;
};

static struct report *report_of_log(const struct fleet_request *request, const char *host,
                                    const char *text, size_t length, struct error *error)
{
    struct report *report = report_new("explain");
    report->host = host;
    report->created = NULL; /* a log does not say when it was made */
    if (import_diagnosed(report, text, length, request->encoding, request->card, error))
        return report;
    report_free(report);
    return NULL;
}

static struct report *read_file(const struct fleet_request *request, const struct fleet_file *file,
                                struct error *error)
{
    size_t length;
    char *text = file_read(file->path, &length, error);
    if (!text)
        return NULL;

    struct report *report = NULL;
    if (length == 0)
        fail(error, ERROR_INPUT, "it is empty");
    else if (report_json_likely(text, length))
        report = skim_report(text, length, error);
    else
        report = report_of_log(request, file->host, text, length, error);
    free(text);
    return report;
}

/* Returns false when no file is left. */
static bool read_next(struct reading *reading)
{
    size_t index = atomic_fetch_add(&reading->next, 1);
    if (index >= reading->files->count)
        return false;
    struct fleet_file *file = &reading->files->items[index];
    if (file->damage)
        return true;

    struct error error = {0};
    struct report *report = read_file(reading->request, file, &error);
    /* The fleet's own output often lands in the folder that it reads. */
    file->passed_over = report ? report_type(report)->of_no_machine : file->beside_report;
    if (!file->passed_over) {
        semaphore_take(reading->lock);
        if (report)
            digest_add(reading->digest, report, file->host, index);
        else
            file->damage = pool_strdup(reading->digest->pool, error.message);
        semaphore_give(reading->lock);
    }
    report_free(report);
    return true;
}

static void *read_the_rest(void *reading)
{
    while (read_next(reading)) {
    }
    return NULL;
}

bool fleet_read(const struct fleet_request *request, struct fleet_files *files,
                struct digest *digest)
{
    struct reading reading = {request, files, 0, semaphore_new(1), digest};
    double cpus = fmin(quota_now().cpus, host_cpu_count());
    size_t wanted =
        min_size((size_t)fmin(fmax(cpus, 1), MOST_THREADS), files->count / FILES_PER_THREAD);
    struct thread *helpers[MOST_THREADS];
    size_t started = 0;
    while (started + 1 < wanted && (helpers[started] = thread_start(read_the_rest, &reading)))
        started++;

    bool cancelled = false;
    while (!cancelled && read_next(&reading))
        cancelled = request->cancelled && request->cancelled(request->context);
    atomic_store(&reading.next, files->count);
    for (size_t i = 0; i < started; i++)
        thread_join(helpers[i]);
    semaphore_free(reading.lock);
    return !cancelled;
}
