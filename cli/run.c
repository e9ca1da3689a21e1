#include "run.h"

#include <stdatomic.h>

#include "os/console.h"
#include "progress.h"

static gg_request *_Atomic running;

void cli_complain(const char *format, ...)
{
    struct pool *pool = pool_new();
    va_list arguments;
    va_start(arguments, format);
    char *rest = pool_vprintf(pool, format, arguments);
    va_end(arguments);

    for (const char *prefix = "gpugauge: "; rest; prefix = "")
        fprintf(stderr, "%s%s\n", prefix, screen_line(pool, strsep(&rest, "\n"), SIZE_MAX));
    pool_free(pool);
}

static void cancel_running(int signal_number)
{
    (void)signal_number;
    gg_request *request = atomic_load(&running);
    if (request)
        gg_request_cancel(request);
}

gg_report *cli_run(gg_request *request, bool show_progress)
{
    static struct progress progress;
    if (request->command->uses_devices) {
        if (show_progress && progress_possible())
            gg_request_on_progress(request, progress_show, &progress);
        atomic_store(&running, request);
        /* It stays until the exit: srun and timeout(1) can deliver a signal twice. */
        console_on_interrupt(cancel_running);
    }

    gg_report *report;
    gg_status status = gg_run(request, &report);
    atomic_store(&running, NULL);
    progress_erase(&progress);
    if (status != GG_OK)
        cli_complain("%s", gg_request_error(request));
    return report;
}
