/* What the drivers say of the path between each two GPUs. */
#include "measure/peer/peer.h"

#include "backend/backend.h"
#include "vendor/nvidia/nvml.h"

struct end {
    struct device *device;
    bool managed; /* by NVML */
    struct nvml_device nvml;
    struct nvlink links[NVML_MAX_NVLINKS];
    size_t link_count, switch_link_count;
};

static const char *address_of(const struct end *end)
{
    return facts_text(&end->device->facts, FACT_PCI_ADDRESS);
}

static void read_nvlinks(struct end *end)
{
    /* A MIG slice cannot use its card's links. */
    end->managed = nvml_find(end->device, &end->nvml);
    if (!end->managed || facts_text(&end->device->facts, FACT_MIG_PROFILE))
        return;

    end->link_count = nvml_nvlinks(&end->nvml, end->links);
    for (size_t i = 0; i < end->link_count; i++)
        end->switch_link_count += end->links[i].end == NVLINK_TO_SWITCH;
}

static size_t nvlinks_between(const struct end *from, const struct end *to)
{
    size_t count = min_size(from->switch_link_count, to->switch_link_count);
    for (size_t i = 0; i < from->link_count; i++)
        count += text_equal(from->links[i].pci_address, address_of(to));
    return count;
}

static void ask_nvml(struct pool *pool, const struct end *from, const struct end *to,
                     struct link *link)
{
    if (!from->managed || !to->managed || from->nvml.gpu == to->nvml.gpu)
        return;
    link->same_board = nvml_same_board(&from->nvml, &to->nvml);
    size_t count = nvlinks_between(from, to);
    if (!count) {
        link->path = nvml_pcie_path(&from->nvml, &to->nvml);
        return;
    }

    /* From Hopper on, NVML's rate includes error correction: 26.6 GB/s for a link of 25. */
    double rate = (double)count * from->links[0].rate;
    double rated = facts_number(&from->device->facts, FACT_NVLINK_RATE);
    link->path = pool_printf(pool, "NV%zu", count);
    facts_set_number(&link->facts, FACT_PATH_RATE, rated < rate ? rated : rate, SOURCE_NVML);
}

static void describe_pair(struct report *report, const struct end *from, const struct end *to)
{
    struct link *link =
        report_add_link(report, from->device->id, to->device->id, from->device->host);
    const struct backend *backend = backend_of(from->device->id);
    if (backend && backend->peer && backend == backend_of(to->device->id))
        backend->peer->describe(from->device, to->device, link);
    ask_nvml(report->pool, from, to, link);
}

bool topology_job(struct job *job, struct error *error)
{
    (void)error;
    job_step(job, "asking how the GPUs are wired", NULL, UNKNOWN);
    struct end *ends = pool_alloc(job->report->pool, job->device_count * sizeof(*ends));
    for (size_t i = 0; i < job->device_count; i++) {
        ends[i].device = job->devices[i];
        read_nvlinks(&ends[i]);
    }
    for (size_t from = 0; from < job->device_count; from++)
        for (size_t to = 0; to < job->device_count; to++)
            if (from != to)
                describe_pair(job->report, &ends[from], &ends[to]);
    job_publish(job);
    return true;
}
