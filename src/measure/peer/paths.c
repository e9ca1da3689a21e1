/* What the drivers say of the path between each two GPUs. */
#include "measure/peer/peer.h"

#include "backend/backend.h"
#include "vendor/vendor.h"

static void describe_pair(struct report *report, const struct device *from, const struct device *to)
{
    struct link *link = report_add_link(report, from->id, to->id, from->host);
    const struct backend *backend = backend_of(from->id);
    if (backend && backend->peer && backend == backend_of(to->id))
        backend->peer->describe(from, to, link);
}

bool topology_job(struct job *job, struct error *error)
{
    (void)error;
    job_step(job, "asking how the GPUs are wired", NULL, UNKNOWN);
    for (size_t from = 0; from < job->device_count; from++)
        for (size_t to = 0; to < job->device_count; to++)
            if (from != to)
                describe_pair(job->report, job->devices[from], job->devices[to]);
    for (size_t i = 0; vendors[i]; i++)
        if (vendors[i]->describe_links)
            vendors[i]->describe_links(job->report);
    job_publish(job);
    return true;
}
