#include "discover/survey.h"

#include "discover/selection.h"
#include "os/system.h"
#include "probe/pci.h"
#include "worker/outcome.h"

bool listing_job(struct job *job, struct error *error)
{
    bool listed = false;
    for (size_t i = 0; backends[i]; i++) {
        if (text_equal(backends[i]->name, job->subject)) {
            job_step(job, backends[i]->discover_step, NULL, UNKNOWN);
            listed = backends[i]->discover(job->report, error);
        }
    }
    for (size_t i = 0; vendors[i]; i++) {
        if (text_equal(vendors[i]->name, job->subject)) {
            job_step(job, pool_printf(job->report->pool, "asking %s", vendors[i]->sensors_name),
                     NULL, UNKNOWN);
            listed = vendors[i]->inventory(job->report, error);
        }
    }
    job_publish(job);
    return listed;
}

struct listing *survey_sensors(const struct survey *survey, const struct vendor *vendor)
{
    for (struct listing *listing = survey->listings; listing < survey->end; listing++)
        if (!listing->backend && listing->vendor == vendor)
            return listing;
    return NULL;
}

static void want_sensors(const struct survey *survey, const struct vendor *vendor)
{
    if (vendor->inventory)
        survey_sensors(survey, vendor)->wanted = true;
}

static bool has_role(const struct listing *listing, enum backend_role role)
{
    return listing->backend && listing->backend->role == role;
}

/* Asks, side by side, all that are wanted and have not been asked. */
static void ask(struct survey *survey, const struct run_request *request,
                struct supervisor *supervisor, struct report *report)
{
    if (supervisor_stopped(supervisor) && survey->cut_short)
        return;

    /* Starting a driver takes tenths of a second, so the worker that did so goes on to measure. */
    struct task *task = NULL;
    size_t count = 0;
    for (const struct listing *listing = survey->listings; listing < survey->end; listing++) {
        const struct backend *backend = listing->backend;
        if (listing->wanted && !listing->asked)
            POOL_PUSH(survey->found->pool, task, count,
                      (struct task){.function = listing_job,
                                    .subject = backend ? backend->name : listing->vendor->name,
                                    .backend = backend,
                                    .keep_worker = backend && request->needs >= NEEDS_DRIVER});
    }
    if (!count)
        return;
    supervisor_run(supervisor, task, count);

    for (struct listing *listing = survey->listings; listing < survey->end; listing++) {
        if (!listing->wanted || listing->asked)
            continue;
        listing->asked = true;
        listing->error = task->error;
        if (task->published)
            report_merge(listing->backend ? survey->found : listing->inventory, task->published);
        report_free(task->published);
        if (task->ending != ENDING_RETURNED) {
            outcome_of_ending(request, report, task);
            survey->cut_short = true;
            fail(&listing->error, ERROR_FAILED, "it did not answer");
        }
        task++;
    }
}

static bool needs_portable_backend(const struct device *device)
{
    if (!device_is_bus_only(device))
        return !backend_runs_kernels(device);

    /* What is hidden from a vendor's own back end is hidden from its other drivers too. */
    for (size_t i = 0; backends[i]; i++)
        if (backends[i]->vendor == vendor_of(device))
            return false;
    return true;
}

static bool portable_may_add_a_gpu(const struct report *found)
{
    /* The bus is not read on Windows. */
    if (!found->device_count || SYSTEM_IS_WINDOWS)
        return true;
    struct report *with_bus = report_copy(found);
    pci_add_unseen_gpus(with_bus);
    pci_describe_devices(with_bus);
    bool may = false;
    for (size_t i = 0; i < with_bus->device_count; i++)
        may |= needs_portable_backend(with_bus->devices[i]);
    report_free(with_bus);
    return may;
}

static void begin(struct survey *survey, const struct report *report)
{
    struct report *found = report_new(report->command);
    found->host = report->host;
    struct listing *listings = NULL;
    size_t count = 0;
    for (size_t i = 0; vendors[i]; i++)
        POOL_PUSH(found->pool, listings, count,
                  (struct listing){.vendor = vendors[i], .inventory = report_new(report->command)});
    for (size_t i = 0; backends[i]; i++)
        POOL_PUSH(found->pool, listings, count,
                  (struct listing){.backend = backends[i], .vendor = backends[i]->vendor});
    *survey = (struct survey){.found = found, .listings = listings, .end = listings + count};
}

/* A kernel driver knows a GPU that lacks OpenCL. One that is hidden from us stays so. */
static const struct vendor *sensors_vendor(const struct device *device)
{
    bool hidden = device_is_bus_only(device) && !needs_portable_backend(device);
    return hidden ? &generic_vendor : vendor_of(device);
}

/* Joins the devices from `first` on to their vendors' inventories. */
static void join_sensors(struct survey *survey, size_t first, const struct run_request *request,
                         struct supervisor *supervisor, struct report *report)
{
    struct report *found = survey->found;
    for (size_t i = first; i < found->device_count; i++)
        want_sensors(survey, sensors_vendor(found->devices[i]));
    ask(survey, request, supervisor, report);

    for (size_t i = first; i < found->device_count; i++) {
        const struct listing *sensors = survey_sensors(survey, sensors_vendor(found->devices[i]));
        if (sensors)
            vendor_join(found->devices[i], sensors->inventory);
    }
}

void survey_gpus(struct survey *survey, const struct run_request *request,
                 struct supervisor *supervisor, struct report *report)
{
    begin(survey, report);
    struct report *found = survey->found;
    /* The numbers of "pci:N" depend on what the back ends see. */
    bool every = selection_wants_every_gpu(request) || selection_names(request, "pci");

    for (struct listing *listing = survey->listings; listing < survey->end; listing++) {
        if (has_role(listing, BACKEND_NATIVE) &&
            (every || selection_names(request, listing->backend->name))) {
            listing->wanted = true;
            want_sensors(survey, listing->vendor);
        }
    }
    ask(survey, request, supervisor, report);

    for (struct listing *listing = survey->listings; listing < survey->end; listing++)
        if (has_role(listing, BACKEND_PORTABLE))
            listing->wanted = selection_has(request, "all") ||
                              selection_names(request, listing->backend->name) ||
                              (every && portable_may_add_a_gpu(found));
    ask(survey, request, supervisor, report);

    join_sensors(survey, 0, request, supervisor, report);
    size_t driven = found->device_count;
    pci_add_unseen_gpus(found);
    join_sensors(survey, driven, request, supervisor, report);
    pci_describe_devices(found);
}

bool survey_cpu(struct survey *survey, const struct run_request *request,
                struct supervisor *supervisor, struct report *report, struct error *error)
{
    struct listing *cpu = survey->listings;
    while (!has_role(cpu, BACKEND_CPU))
        cpu++;
    cpu->wanted = true;
    ask(survey, request, supervisor, report);
    return cpu->error.kind == ERROR_NONE || survey->cut_short ||
           fail(error, ERROR_FAILED, "cannot read the CPU: %s", error_text(&cpu->error).text);
}

void survey_free(struct survey *survey)
{
    for (struct listing *listing = survey->listings; listing < survey->end; listing++)
        report_free(listing->inventory);
    report_free(survey->found);
}
