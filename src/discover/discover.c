#include "discover/discover.h"

#include "discover/no_gpu.h"
#include "discover/selection.h"
#include "probe/pci.h"
#include "vendor/vendor.h"
#include "worker/outcome.h"

static bool list_devices(struct job *job, const char *step,
                         bool (*list)(struct report *, struct error *), struct error *error)
{
    job_step(job, step, NULL, UNKNOWN);
    bool listed = list(job->report, error);
    job_publish(job);
    return listed;
}

static bool cuda_job(struct job *job, struct error *error)
{
    return list_devices(job, "starting CUDA", cuda_backend.discover, error);
}

static bool nvml_job(struct job *job, struct error *error)
{
    return list_devices(job, "asking NVML", nvidia_vendor.inventory, error);
}

static bool opencl_job(struct job *job, struct error *error)
{
    return list_devices(job, "starting OpenCL", opencl_backend.discover, error);
}

static bool cpu_job(struct job *job, struct error *error)
{
    return list_devices(job, "reading the CPU", cpu_backend.discover, error);
}

struct search {
    const struct run_request *request;
    struct supervisor *supervisor;
    struct report *report;
    struct survey survey;
    bool asked_cuda, asked_nvml;
};

/* Starting a driver takes tenths of a second, so the worker that has done so goes on to measure. */
static struct task listing(const struct search *search, job_function *function,
                           const struct backend *backend)
{
    return (struct task){.function = function,
                         .backend = backend,
                         .keep_worker = backend && search->request->kind != RUN_INFO};
}

static void collect(struct search *search, struct task *task, struct report *into,
                    struct error *error)
{
    if (task->published)
        report_merge(into, task->published);
    report_free(task->published);
    *error = task->error;

    if (task->ending == ENDING_RETURNED)
        return;
    outcome_of_ending(search->request, search->report, task);
    search->survey.cut_short = true;
    fail(error, ERROR_FAILED, "it did not answer");
}

static void ask_nvidia(struct search *search, bool cuda)
{
    struct survey *survey = &search->survey;
    struct task tasks[] = {listing(search, nvml_job, NULL),
                           listing(search, cuda_job, &cuda_backend)};
    supervisor_run(search->supervisor, tasks, cuda ? 2 : 1);

    collect(search, &tasks[0], survey->inventory, &survey->nvml);
    if (cuda)
        collect(search, &tasks[1], survey->found, &survey->cuda);
    search->asked_cuda = cuda;
    search->asked_nvml = true;
}

static void ask(struct search *search, job_function *function, const struct backend *backend,
                struct error *error)
{
    if (supervisor_stopped(search->supervisor) && search->survey.cut_short)
        return;
    struct task task = listing(search, function, backend);
    supervisor_run(search->supervisor, &task, 1);
    collect(search, &task, search->survey.found, error);
}

static bool any(const struct report *report, bool (*test)(const struct device *))
{
    for (size_t i = 0; i < report->device_count; i++)
        if (test(report->devices[i]))
            return true;
    return false;
}

static bool needs_opencl(const struct device *device)
{
    if (device_is_unseen(device))
        return !device_is_nvidia(device); /* what is hidden from CUDA is hidden from its OpenCL */
    return device_capability(device) > 0 && device_capability(device) < 20;
}

/* Loading every vendor's OpenCL driver is slow, and it is pointless where CUDA covers the bus. */
static bool opencl_may_add_a_gpu(const struct report *found)
{
    if (!found->device_count)
        return true;
    struct report *with_bus = report_copy(found);
    pci_add_unseen_gpus(with_bus);
    pci_describe_devices(with_bus);
    bool may = any(with_bus, needs_opencl);
    report_free(with_bus);
    return may;
}

static bool survey_machine(struct search *search, struct error *error)
{
    const struct run_request *request = search->request;
    struct survey *survey = &search->survey;
    /* The numbers of "pci:N" depend on what the back ends see. */
    bool every = selection_wants_every_gpu(request) || selection_names(request, "pci");
    bool all = selection_has(request, "all");

    if (every || selection_names(request, cuda_backend.name))
        ask_nvidia(search, true);
    if (all || selection_names(request, opencl_backend.name) ||
        (every && opencl_may_add_a_gpu(survey->found)))
        ask(search, opencl_job, &opencl_backend, &survey->opencl);
    if (!search->asked_nvml && any(survey->found, device_is_nvidia))
        ask_nvidia(search, false);

    for (size_t i = 0; i < survey->found->device_count; i++)
        vendor_join(survey->found->devices[i], survey->inventory);
    pci_add_unseen_gpus(survey->found);
    pci_describe_devices(survey->found);

    struct error cpu = {0};
    if (all || selection_names(request, cpu_backend.name) ||
        (!request->device_count && !no_gpu_any_sign_of_gpu(survey)))
        ask(search, cpu_job, &cpu_backend, &cpu);
    return cpu.kind == ERROR_NONE || survey->cut_short ||
           fail(error, ERROR_FAILED, "cannot read the CPU: %s", error_text(&cpu).text);
}

static bool not_there(const struct survey *survey, const char *id, struct error *error)
{
    const struct backend *backend = backend_of(id);
    const struct error *cause = backend == &cuda_backend ? &survey->cuda : &survey->opencl;
    if (backend && backend != &cpu_backend && cause->kind != ERROR_NONE)
        return fail(error, ERROR_FAILED, "there is no device %s: %s", id, error_text(cause).text);

    const char *others = NULL;
    for (size_t i = 0; i < survey->found->device_count; i++)
        if (backend_of(survey->found->devices[i]->id) == backend)
            others = pool_join(survey->found->pool, others, ", ", survey->found->devices[i]->id);
    return fail(error, ERROR_FAILED,
                "there is no device %s%s%s; `gpugauge info --device all` lists the devices", id,
                others ? ", only " : "", others ? others : "");
}

static bool is_driven_gpu(const struct device *device)
{
    return !device_is_cpu(device) && !device_is_unseen(device);
}

/* Beside GPUs that can be measured, the others on the bus would only be empty rows. */
static void drop_unseen(const struct run_request *request, struct report *report)
{
    size_t kept = 0;
    for (size_t i = 0; i < report->device_count; i++)
        if (!device_is_unseen(report->devices[i]) || selection_has(request, report->devices[i]->id))
            report->devices[kept++] = report->devices[i];
    report->device_count = kept;
}

static void tell_of_lost_gpus(const struct survey *survey, bool measuring, struct report *report)
{
    struct report lost = {.findings = survey->inventory->findings,
                          .finding_count = survey->inventory->finding_count};
    report_merge(report, &lost);
    if (lost.finding_count && measuring)
        outcome_incomplete(report, "a GPU no longer answers its driver");
}

static void tell_of_nvml(const struct survey *survey, struct report *report)
{
    for (size_t i = 0; i < report->device_count; i++) {
        struct device *device = report->devices[i];
        if (is_driven_gpu(device) && device_is_nvidia(device) && !vendor_joined(device))
            device_add_note(device,
                            "Without NVML, the temperature, power, throttling and PCIe link "
                            "are unknown: %s.",
                            survey->nvml.kind == ERROR_NONE ? "it does not list this GPU"
                                                            : error_text(&survey->nvml).text);
    }
}

static bool select_devices(struct search *search, struct error *error)
{
    const struct run_request *request = search->request;
    const struct survey *survey = &search->survey;
    struct report *report = search->report;
    bool measuring = run_measures(request), every = selection_wants_every_gpu(request);

    const char *missing = selection_apply(request, survey->found, report);
    struct report general = {.facts = survey->found->facts,
                             .notes = survey->found->notes,
                             .note_count = survey->found->note_count};
    report_merge(report, &general);
    if (measuring && any(report, is_driven_gpu))
        drop_unseen(request, report);
    tell_of_nvml(survey, report);
    if (survey->cut_short)
        return true;

    bool explained = search->asked_cuda && no_gpu_explain_cuda(survey, measuring, report);
    if (missing && !(explained && measuring && backend_of(missing) == &cuda_backend))
        return not_there(survey, missing, error);
    if (every || explained)
        tell_of_lost_gpus(survey, measuring, report);
    if (every && measuring)
        no_gpu_explain_unseen(survey, report);

    if (!every || no_gpu_any_sign_of_gpu(survey))
        return true;
    if (selection_has(request, "gpu"))
        return fail(error, ERROR_FAILED,
                    "this machine has no GPU; without --device gpu, its CPU is used");
    if (!request->device_count) {
        const struct device *cpu = report_find_device(survey->found, "cpu:0", NULL);
        if (cpu)
            report_add_device_copy(report, cpu);
    }
    no_gpu_no_gpu(report, measuring);
    return true;
}

bool discover(const struct run_request *request, struct supervisor *supervisor,
              struct report *report, struct error *error)
{
    struct search search = {.request = request, .supervisor = supervisor, .report = report};
    search.survey.found = report_new(report->command);
    search.survey.inventory = report_new(report->command);
    search.survey.found->host = search.survey.inventory->host = report->host;

    bool selected = survey_machine(&search, error) && select_devices(&search, error);
    report_free(search.survey.found);
    report_free(search.survey.inventory);
    return selected;
}
