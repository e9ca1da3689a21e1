/* Whether the driver, nvcc and PyTorch can target a card. Only `info` and logs give their versions.
 */
#include "catalogue/toolkits.h"
#include "diagnose/rules.h"
#include "model/report_types.h"

#define VERSION(number) (number) / 100, (number) % 100

static const char *name_of(const struct device *device)
{
    return device->name ? device->name : "GPU";
}

static void add_targets(const struct machine *machine, const struct device *device)
{
    const char *range = toolkit_range_words(machine->scratch, toolkits_for(device));
    if (range)
        add_evidence(machine, "It has compute capability %s, for which %s builds.",
                     facts_text(&device->facts, FACT_COMPUTE_CAPABILITY), range);
}

/* Returns whether a newer driver would do, which for an old card it may not. */
static bool add_old_driver(const struct machine *machine, const struct device *device, int cuda)
{
    const char *driver = facts_text(&device->facts, FACT_DRIVER_VERSION);
    add_evidence(machine, "The driver%s%s runs CUDA up to %d.%d.", driver ? " " : "",
                 driver ? driver : "", VERSION(driver_cuda(device)));
    int last = version_number(toolkits_for(device).last), branch = first_driver_for(cuda);
    bool helps = branch && (!last || cuda <= last);
    if (helps)
        add_advice(machine, "Update the driver to %d or later.", branch);
    return helps;
}

static void advise_wheel(const struct machine *machine, const struct device *device,
                         const char *opening)
{
    int capability = device_capability(device);
    const char *now = pytorch_wheel_for(capability, driver_cuda(device));
    const char *wheel = now ? now : pytorch_wheel_for(capability, 0);
    if (facts_true(&device->facts, FACT_INTEGRATED) || !capability)
        add_advice(machine, "%s a build of PyTorch for this GPU and its driver.", opening);
    else if (wheel)
        add_advice(machine,
                   "%s PyTorch's %s build%s: `pip install --force-reinstall torch --index-url "
                   "https://download.pytorch.org/whl/%s`.",
                   opening, wheel, now ? "" : ", with a newer driver", wheel);
    else
        add_advice(machine, "No ready build of PyTorch is known to have code for it.");
}

static void judge_pytorch(const struct machine *machine, const struct device *device)
{
    const struct facts *facts = &device->facts;
    const char *version = facts_text(facts, FACT_PYTORCH_VERSION);
    const char *built_for = facts_text(facts, FACT_PYTORCH_CUDA);
    int cuda = version_number(built_for), newest = driver_cuda(device);
    int last = version_number(toolkits_for(device).last);
    const char *pytorch = pool_join(machine->scratch, "PyTorch", " ", version ? version : "here");
    bool no_code = (cuda && last && cuda > last) ||
                   (!facts_true(facts, FACT_INTEGRATED) &&
                    pytorch_has_code(version, cuda, device_capability(device)) == ANSWER_NO);

    /* In a log, it is why the work failed. On a live machine, it may be one environment of many. */
    enum severity severity =
        report_type(machine->report)->from_logs ? SEVERITY_FAIL : SEVERITY_WARN;
    if (text_equal(built_for, PYTORCH_WITHOUT_CUDA)) {
        machine_add_finding(machine, FINDING_TOOLKIT_MISMATCH, severity, device,
                            "%s is built without CUDA, so it cannot use the %s.", pytorch,
                            name_of(device));
        advise_wheel(machine, device, "Install");
    } else if (no_code) {
        machine_add_finding(machine, FINDING_TOOLKIT_MISMATCH, severity, device,
                            "%s, built for CUDA %s, has no code for the %s.", pytorch, built_for,
                            name_of(device));
        add_targets(machine, device);
        advise_wheel(machine, device, "Install");
    } else if (cuda && newest && !driver_runs(newest, cuda) &&
               !facts_true(facts, FACT_PYTORCH_SEES_GPU)) {
        machine_add_finding(machine, FINDING_TOOLKIT_MISMATCH, severity, device,
                            "%s is built for CUDA %s, which is too new for the driver, so it "
                            "cannot use the %s.",
                            pytorch, built_for, name_of(device));
        advise_wheel(machine, device,
                     add_old_driver(machine, device, cuda) ? "Or install" : "Install");
    } else if (facts_false(facts, FACT_PYTORCH_SEES_GPU)) {
        machine_add_finding(machine, FINDING_TOOLKIT_MISMATCH, SEVERITY_WARN, device,
                            "%s does not see the %s, and the versions do not explain it.", pytorch,
                            name_of(device));
        add_advice(machine, "Check CUDA_VISIBLE_DEVICES, and run `gpugauge` there for the cause.");
    } else if (cuda && cuda / 100 < version_number(toolkits_for(device).first) / 100 &&
               pytorch_has_code(version, cuda, device_capability(device)) == ANSWER_UNKNOWN) {
        machine_add_finding(machine, FINDING_TOOLKIT_MISMATCH, SEVERITY_WARN, device,
                            "%s is built for CUDA %s, which is older than the %s.", pytorch,
                            built_for, name_of(device));
        add_targets(machine, device);
        advise_wheel(machine, device, "Install");
    }
}

static void judge_nvcc(const struct machine *machine, const struct device *device)
{
    const char *version = facts_text(&device->facts, FACT_NVCC_VERSION);
    struct toolkit_range range = toolkits_for(device);
    int nvcc = version_number(version), newest = driver_cuda(device);
    if (!nvcc)
        return;

    /* PyTorch brings its own CUDA, so beside it nvcc matters only to those who build extensions. */
    enum severity severity =
        report_type(machine->report)->from_logs ? SEVERITY_INFO : SEVERITY_WARN;
    bool too_new = range.last && nvcc > version_number(range.last);
    if (too_new || nvcc < version_number(range.first)) {
        machine_add_finding(machine, FINDING_TOOLKIT_MISMATCH, severity, device,
                            "nvcc %s is too %s to build for the %s.", version,
                            too_new ? "new" : "old", name_of(device));
        add_targets(machine, device);
        add_advice(machine, "Install the toolkit of CUDA %s%s.", too_new ? range.last : range.first,
                   too_new ? "" : " or later");
    } else if (newest && !driver_runs(newest, nvcc)) {
        machine_add_finding(machine, FINDING_TOOLKIT_MISMATCH, severity, device,
                            "The driver is too old to run what nvcc %s builds.", version);
        add_advice(machine, "%s the toolkit of CUDA %d.%d.",
                   add_old_driver(machine, device, nvcc) ? "Or install" : "Install",
                   VERSION(newest));
    }
}

static void toolkit_mismatch(const struct machine *machine, struct device *device)
{
    if (!gpu_made_by(device, VENDOR_NVIDIA) || machine_has_like_before(machine, device))
        return;
    judge_pytorch(machine, device);
    judge_nvcc(machine, device);
}

const struct rule toolkit_rules[] = {
    {STAGE_IDENTITY, .of_device = toolkit_mismatch},
    {0},
};
