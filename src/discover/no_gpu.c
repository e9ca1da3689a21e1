#include "discover/no_gpu.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/text.h"
#include "probe/pci.h"
#include "worker/outcome.h"

#define CPU_HINT "To measure the CPU instead, use `--device cpu:0`."

bool device_is_unseen(const struct device *device)
{
    return device_is_bus_only(device);
}

bool device_is_nvidia(const struct device *device)
{
    return text_equal(facts_text(&device->facts, FACT_VENDOR), "NVIDIA");
}

static bool held_by_nvidia(const struct device *device)
{
    return text_equal(facts_text(&device->facts, FACT_KERNEL_DRIVER), "nvidia");
}

static bool is_gpu(const struct device *device)
{
    return !device_is_cpu(device);
}

static bool is_usable_gpu(const struct device *device)
{
    return is_gpu(device) && !device_is_unseen(device);
}

static bool is_usable_nvidia(const struct device *device)
{
    return is_usable_gpu(device) && device_is_nvidia(device);
}

static const struct device *first(const struct survey *survey, bool (*test)(const struct device *))
{
    for (size_t i = 0; i < survey->found->device_count; i++)
        if (test(survey->found->devices[i]))
            return survey->found->devices[i];
    return NULL;
}

/* The variable means nothing where there is no CUDA to read it. */
static const char *visible_devices(const struct survey *survey)
{
    return survey->cuda.kind == ERROR_UNSUPPORTED ? NULL : getenv("CUDA_VISIBLE_DEVICES");
}

static bool sign_of_nvidia(const struct survey *survey)
{
    bool driver_fails = survey->cuda.kind != ERROR_NONE && survey->cuda.kind != ERROR_UNSUPPORTED;
    return driver_fails || visible_devices(survey) || survey->inventory->device_count ||
           survey->inventory->finding_count || first(survey, device_is_nvidia);
}

bool no_gpu_any_sign_of_gpu(const struct survey *survey)
{
    return survey->cut_short || sign_of_nvidia(survey) || first(survey, is_gpu);
}

static const char *sentence(struct pool *pool, const char *clause)
{
    /* Names of files and functions keep their case. */
    char *text = pool_printf(pool, "%s.", clause);
    if (!text_starts(clause, "lib") && !text_starts(clause, "cu"))
        text[0] = (char)toupper((unsigned char)text[0]);
    return text;
}

static void no_driver(struct report *report, bool measuring, const char *cause, const char *remedy)
{
    struct finding *finding = report_add_finding(report, FINDING_NO_DRIVER, SEVERITY_FAIL, NULL,
                                                 "No working driver reaches the GPU.");
    finding->evidence = sentence(report->pool, cause);
    finding->advice =
        remedy ? pool_printf(report->pool, "%s " CPU_HINT, sentence(report->pool, remedy))
               : CPU_HINT;
    if (measuring)
        outcome_incomplete(report, "%s%s%s", cause, remedy ? "; " : "", remedy ? remedy : "");
}

static void hidden(struct report *report, bool measuring, const char *cause_and_remedy)
{
    if (measuring)
        outcome_incomplete(report, "%s", cause_and_remedy);
    else
        report_add_note(report, "%s", sentence(report->pool, cause_and_remedy));
}

bool no_gpu_explain_cuda(const struct survey *survey, bool measuring, struct report *report)
{
    if (first(survey, is_usable_nvidia) || !sign_of_nvidia(survey))
        return false;

    struct pool *pool = report->pool;
    const char *visible = visible_devices(survey);
    bool module_works = survey->inventory->device_count || first(survey, held_by_nvidia);

    if (survey->cuda.kind == ERROR_UNSUPPORTED)
        no_driver(report, measuring, "libcuda.so.1 is not installed",
                  module_works ? "install the driver's compute library or, in a container, pass "
                                 "the GPU in (docker run --gpus all)"
                               : "install NVIDIA's driver");
    else if (survey->cuda.kind != ERROR_NONE)
        no_driver(report, measuring, survey->cuda.message,
                  *survey->cuda.remedy ? survey->cuda.remedy : NULL);
    else if (visible && survey->nvml.kind != ERROR_FAILED)
        hidden(report, measuring,
               pool_printf(pool,
                           "CUDA_VISIBLE_DEVICES is '%s', which selects no GPU; unset it, "
                           "or ask the scheduler for a GPU",
                           text_printable(pool, visible)));
    else if (module_works && survey->nvml.kind != ERROR_FAILED)
        hidden(report, measuring,
               "the machine has an NVIDIA GPU that CUDA does not show to this process; in a "
               "container or a batch job ask for it, otherwise check access to /dev/nvidia*, and "
               "that a card in MIG mode has an instance");
    else if (!survey->inventory->finding_count)
        no_driver(report, measuring,
                  survey->nvml.kind == ERROR_FAILED ? pool_printf(pool, "CUDA finds no GPU, and %s",
                                                                  error_text(&survey->nvml).text)
                                                    : "CUDA finds no GPU",
                  "`dmesg | grep NVRM` says why the driver did not take the card");
    return true;
}

void no_gpu_explain_unseen(const struct survey *survey, struct report *report)
{
    bool any_usable = first(survey, is_usable_gpu);
    for (size_t i = 0; i < survey->found->device_count; i++) {
        const struct device *device = survey->found->devices[i];
        if (!device_is_unseen(device) || report_find_device(report, device->id, NULL))
            continue;
        /* A job's share of a node, and a laptop's second GPU, are as they should be. */
        if (any_usable && !held_by_nvidia(device) && !facts_true(&device->facts, FACT_INTEGRATED))
            report_add_note(report,
                            "The GPU at %s was not measured: no driver shows it. "
                            "`gpugauge info` says more.",
                            facts_text(&device->facts, FACT_PCI_ADDRESS));
    }

    if (!any_usable && !sign_of_nvidia(survey) && first(survey, device_is_unseen))
        no_driver(report, true,
                  survey->opencl.kind == ERROR_FAILED ? survey->opencl.message
                                                      : "no OpenCL driver shows the GPU",
                  "install its vendor's OpenCL driver, and the OpenCL loader");
}

void no_gpu_no_gpu(struct report *report, bool measuring)
{
    struct finding *finding =
        report_add_finding(report, FINDING_NO_GPU, SEVERITY_WARN, NULL,
                           "This machine has no GPU, so its CPU was %s instead.",
                           measuring ? "measured" : "described");
    finding->evidence = "No compute GPU is on the PCI bus, and no driver shows one.";
    finding->advice = "If it should have one, check that `lspci` lists it; a virtual machine must "
                      "be given it.";
}
