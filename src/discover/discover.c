#include "discover/discover.h"

#include "discover/selection.h"
#include "discover/survey.h"
#include "os/system.h"
#include "worker/outcome.h"

static bool not_there(const struct survey *survey, const char *id, struct error *error)
{
    const struct backend *backend = backend_of(id);
    for (const struct listing *listing = survey->listings; listing < survey->end; listing++)
        if (backend && listing->backend == backend && listing->error.kind != ERROR_NONE)
            return fail(error, ERROR_FAILED, "there is no device %s: %s", id,
                        error_text(&listing->error).text);

    const char *others = NULL;
    for (size_t i = 0; i < survey->found->device_count; i++)
        if (backend_of(survey->found->devices[i]->id) == backend)
            others = pool_join(survey->found->pool, others, ", ", survey->found->devices[i]->id);
    return fail(error, ERROR_FAILED,
                "there is no device %s%s%s; 'gpugauge info --device all' lists the devices", id,
                others ? ", only " : "", others ? others : "");
}

/* Beside GPUs that can be measured, the others on the bus would only be empty rows, unless
 * they show a fault. */
static void drop_unseen(const struct run_request *request, struct report *report)
{
    size_t kept = 0;
    for (size_t i = 0; i < report->device_count; i++)
        if (!device_is_bus_only(report->devices[i]) ||
            facts_find(&report->devices[i]->facts, FACT_BAR_UNASSIGNED) ||
            selection_has(request, report->devices[i]->id))
            report->devices[kept++] = report->devices[i];
    report->device_count = kept;
}

static void record_lost_gpus(const struct listing *sensors, bool measuring, struct report *report)
{
    for (size_t i = 0; i < sensors->inventory->device_count; i++) {
        const struct device *entry = sensors->inventory->devices[i];
        const char *seen = facts_text(&entry->facts, INVENTORY_LOST);
        if (!seen)
            continue;
        report_add_incident(
            report,
            (struct incident){.kind = INCIDENT_LOST,
                              .subject = pool_strdup(report->pool, entry->name),
                              .seen = pool_strdup(report->pool, seen),
                              .remedy = vendor_own_advice(sensors->vendor, ADVICE_KERNEL_LOG)});
        if (measuring)
            outcome_incomplete(report, "a GPU no longer answers its driver");
    }
}

static void note_missing_drivers(const struct survey *survey, struct device *device)
{
    const struct vendor *vendor = vendor_of(device);
    if (device_is_bus_only(device) && vendor_joined(device) &&
        !facts_true(&device->facts, FACT_INTEGRATED))
        device_add_note(device, "No OpenCL driver shows it, so it cannot be measured. %s",
                        vendor_advice(device, ADVICE_INSTALL_OPENCL));
    if (!vendor->inventory || device_is_bus_only(device) || vendor_joined(device))
        return;
    if (SYSTEM_IS_WINDOWS && !vendor_serves_windows(vendor)) {
        device_add_note(
            device,
            "On Windows, this GPU's temperature, power, throttling and PCIe link are not read.");
        return;
    }
    const struct error *cause = &survey_sensors(survey, vendor)->error;
    device_add_note(
        device, "Without %s, the temperature, power, throttling and PCIe link are unknown: %s.",
        vendor->sensors_name,
        cause->kind == ERROR_NONE ? "it does not list this GPU" : error_text(cause).text);
}

static bool select_devices(const struct survey *survey, const struct run_request *request,
                           struct report *report, struct error *error)
{
    bool measuring = run_measures(request), every = selection_wants_every_gpu(request);

    const char *missing = selection_apply(request, survey->found, report);
    struct report general = {.facts = survey->found->facts,
                             .notes = survey->found->notes,
                             .note_count = survey->found->note_count};
    report_merge(report, &general);
    if (measuring && report_has_driven_gpu(report))
        drop_unseen(request, report);
    for (size_t i = 0; i < report->device_count; i++)
        note_missing_drivers(survey, report->devices[i]);
    if (survey->cut_short)
        return true;

    for (const struct listing *listing = survey->listings; listing < survey->end; listing++) {
        if (!listing->backend || !listing->vendor || !listing->asked ||
            !no_gpu_explain(survey, listing, measuring, report))
            continue;
        if (missing && measuring && backend_of(missing) == listing->backend)
            missing = NULL;
        if (!every)
            record_lost_gpus(survey_sensors(survey, listing->vendor), measuring, report);
    }
    if (missing)
        return not_there(survey, missing, error);
    if (!every)
        return true;

    for (size_t i = 0; vendors[i]; i++)
        record_lost_gpus(survey_sensors(survey, vendors[i]), measuring, report);
    if (measuring)
        no_gpu_explain_unseen(survey, report);
    if (no_gpu_any_sign_of_gpu(survey))
        return true;
    if (selection_has(request, "gpu"))
        return fail(error, ERROR_FAILED,
                    "this machine has no GPU; without --device gpu, its CPU is used");
    const struct device *cpu = report_find_device(survey->found, "cpu:0", NULL);
    if (cpu && !request->device_count)
        report_add_device_copy(report, cpu);
    report_add_incident(report, (struct incident){.kind = INCIDENT_NO_GPU,
                                                  .step = measuring ? "measured" : "described"});
    return true;
}

bool discover(const struct run_request *request, struct supervisor *supervisor,
              struct report *report, struct error *error)
{
    struct survey survey;
    survey_gpus(&survey, request, supervisor, report);
    bool wants_cpu = selection_has(request, "all") || selection_names(request, "cpu") ||
                     (!request->device_count && !no_gpu_any_sign_of_gpu(&survey));
    bool selected = (!wants_cpu || survey_cpu(&survey, request, supervisor, report, error)) &&
                    select_devices(&survey, request, report, error);
    survey_free(&survey);
    return selected;
}
