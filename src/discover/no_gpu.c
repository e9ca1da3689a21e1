#include "discover/survey.h"

#include <ctype.h>
#include <stdlib.h>

#include "worker/outcome.h"

#define CPU_HINT "To measure the CPU instead, use `--device cpu:0`."

static bool held_by(const struct device *device, const struct vendor *vendor)
{
    return text_equal(facts_text(&device->facts, FACT_KERNEL_DRIVER), vendor->kernel_driver);
}

/* Fills `signs`, and returns whether they or the bus point to a GPU of the back end's vendor. */
static bool read_signs(const struct survey *survey, const struct listing *native,
                       struct absence_signs *signs)
{
    const struct listing *sensors = survey_sensors(survey, native->vendor);
    bool installed = native->error.kind != ERROR_UNSUPPORTED, seen = false;
    *signs = (struct absence_signs){.own = &native->error, .sensors = &sensors->error};
    if (installed) /* the variable means nothing where there is no driver to read it */
        signs->visible = getenv(native->backend->visible_variable);

    for (size_t i = 0; i < sensors->inventory->device_count; i++) {
        bool lost = facts_find(&sensors->inventory->devices[i]->facts, INVENTORY_LOST);
        signs->any_lost |= lost;
        signs->kernel_driver_works |= !lost;
    }
    for (size_t i = 0; i < survey->found->device_count; i++) {
        seen |= vendor_of(survey->found->devices[i]) == native->vendor;
        signs->kernel_driver_works |= held_by(survey->found->devices[i], native->vendor);
    }
    return seen || signs->visible || sensors->inventory->device_count ||
           (installed && native->error.kind != ERROR_NONE);
}

static bool sign_of_native_gpu(const struct survey *survey)
{
    struct absence_signs signs;
    for (const struct listing *listing = survey->listings; listing < survey->end; listing++)
        if (listing->backend && listing->vendor && read_signs(survey, listing, &signs))
            return true;
    return false;
}

bool no_gpu_any_sign_of_gpu(const struct survey *survey)
{
    for (size_t i = 0; i < survey->found->device_count; i++)
        if (!device_is_cpu(survey->found->devices[i]))
            return true;
    return survey->cut_short || sign_of_native_gpu(survey);
}

static const char *sentence(struct pool *pool, const char *clause)
{
    /* Names of files and functions keep their case. */
    char *text = pool_printf(pool, "%s.", clause);
    if (!text_starts(clause, "lib") && !text_starts(clause, "cu") && !text_starts(clause, "nv"))
        text[0] = (char)toupper((unsigned char)text[0]);
    return text;
}

static void record_no_driver(struct report *report, const struct error *why, const char *remedy)
{
    struct pool *pool = report->pool;
    report_add_incident(report,
                        (struct incident){.kind = why->kind == ERROR_NO_FABRIC ? INCIDENT_FABRIC
                                                                               : INCIDENT_NO_DRIVER,
                                          .seen = sentence(pool, why->message),
                                          .remedy = pool_join(pool, remedy, " ", CPU_HINT)});
}

bool no_gpu_explain(const struct survey *survey, const struct listing *native, bool measuring,
                    struct report *report)
{
    for (size_t i = 0; i < survey->found->device_count; i++) {
        const struct device *device = survey->found->devices[i];
        if (vendor_of(device) == native->vendor && !device_is_bus_only(device))
            return false;
    }
    struct absence_signs signs;
    if (!read_signs(survey, native, &signs))
        return false;

    struct error why;
    enum absence absence = native->backend->explain_absence(&signs, report->pool, &why);
    if (absence == ABSENCE_NO_DRIVER)
        record_no_driver(report, &why, *why.remedy ? sentence(report->pool, why.remedy) : NULL);
    if (absence != ABSENCE_LOST && measuring)
        outcome_incomplete(report, "%s", error_text(&why).text);
    else if (absence == ABSENCE_HIDDEN)
        report_add_note(report, "%s", sentence(report->pool, error_text(&why).text));
    return true;
}

/* A scheduler hides the GPUs of other jobs, and a laptop's integrated GPU is not missed. */
static bool is_left_out_on_purpose(const struct device *device)
{
    for (size_t i = 0; backends[i]; i++)
        if (backends[i]->vendor && held_by(device, backends[i]->vendor))
            return true;
    return facts_true(&device->facts, FACT_INTEGRATED);
}

void no_gpu_explain_unseen(const struct survey *survey, struct report *report)
{
    bool any_driven = report_has_driven_gpu(survey->found);
    const struct device *unseen = NULL;
    for (size_t i = 0; i < survey->found->device_count; i++) {
        const struct device *device = survey->found->devices[i];
        if (!device_is_bus_only(device))
            continue;
        if (!unseen || facts_true(&unseen->facts, FACT_INTEGRATED))
            unseen = device;
        if (any_driven && !report_find_device(report, device->id, NULL) &&
            !is_left_out_on_purpose(device))
            report_add_note(report,
                            "The GPU at %s was not measured: no driver shows it. "
                            "`gpugauge info` says more.",
                            facts_text(&device->facts, FACT_PCI_ADDRESS));
    }
    if (any_driven || !unseen || sign_of_native_gpu(survey))
        return;

    struct error why;
    const char *cause = "no OpenCL driver shows the GPU";
    for (const struct listing *listing = survey->listings; listing < survey->end; listing++)
        if (listing->backend && listing->backend->role == BACKEND_PORTABLE &&
            listing->error.kind == ERROR_FAILED)
            cause = listing->error.message;
    fail_with_remedy(&why, ERROR_FAILED,
                     "install its vendor's OpenCL driver, and the OpenCL loader", "%s", cause);
    record_no_driver(report, &why,
                     vendor_advice(unseen, vendor_joined(unseen) ? ADVICE_INSTALL_OPENCL
                                                                 : ADVICE_INSTALL_DRIVER));
    outcome_incomplete(report, "%s", error_text(&why).text);
}
