#include "render/exported.h"

#include "base/units.h"
#include "model/kinds.h"
#include "model/members.h"

/* A number of a struct. A table of them ends with a row of zeros. */
struct field {
    const char *id, *unit;
    size_t offset;
    const char *help;
};

/* clang-format off */
#define AT(name) offsetof(struct profile, name)
static const struct field run_fields[] = {
    {"profile.wall", UNIT_SECONDS, AT(wall_s), "The program's wall time."},
    {"profile.active", UNIT_SECONDS, AT(active_s), "Its time without start-up and exit."},
    {"profile.exit_code", NULL, AT(exit_code), "Its exit code."},
    {0},
};
#undef AT

#define AT(name) offsetof(struct profiled_gpu, name)
static const struct field gpu_fields[] = {
    {"profile.busy", UNIT_RATIO, AT(busy_share), "The active time in which a GPU worked."},
    {"profile.sm_share", UNIT_RATIO, AT(sm_share), "The SMs that had work."},
    {"profile.tensor_share", UNIT_RATIO, AT(tensor_share), "The tensor cores' busy time."},
    {"profile.fp32_share", UNIT_RATIO, AT(fp32_share), "The FP32 units' busy time."},
    {"profile.memory_share", UNIT_RATIO, AT(memory_share), "The use of the memory's bandwidth."},
    {"ceiling.memory", UNIT_BYTES_PER_S, AT(memory_ceiling), "A GPU's measured memory rate."},
    {"ceiling.fp32", UNIT_FLOPS, AT(fp32_ceiling), "A GPU's measured FP32 rate."},
    {"ceiling.tensor", UNIT_FLOPS, AT(tensor_ceiling), "A GPU's measured FP16 tensor rate."},
    {0},
};
#undef AT

#define AT(name) offsetof(struct profiled_kernel, name)
static const struct field kernel_fields[] = {
    {"kernel.time", UNIT_SECONDS, AT(seconds), "The time of all launches of a kernel."},
    {"kernel.launches", NULL, AT(launches), "How often it was launched."},
    {"kernel.memory", UNIT_BYTES_PER_S, AT(memory_rate), "Its memory rate."},
    {"kernel.arithmetic", UNIT_FLOPS, AT(flop_rate), "Its rate of arithmetic."},
    {"kernel.memory_share", UNIT_RATIO, AT(memory_share), "Its share of the memory ceiling."},
    {"kernel.tensor_share", UNIT_RATIO, AT(tensor_share), "Its share of the tensor ceiling."},
    {"kernel.fp32_share", UNIT_RATIO, AT(fp32_share), "Its share of the FP32 ceiling."},
    {"kernel.occupancy", UNIT_RATIO, AT(occupancy), "The GPU's threads that it can keep resident."},
    {"kernel.gain", UNIT_SECONDS, AT(gain_s), "What the run would save at its ceiling."},
    {0},
};
#undef AT
/* clang-format on */

static void add(struct exported_list *list, struct exported figure)
{
    if (known(figure.value))
        POOL_PUSH(list->pool, list->items, list->count, figure);
}

static void add_fields(struct exported_list *list, const struct field *field, const void *record,
                       const char *device, const char *kernel)
{
    for (; field->id; field++)
        add(list, (struct exported){field->id, field->help, device, "kernel", kernel, field->unit,
                                    MEMBER_AT(const double, record, field->offset)});
}

static void add_profile(struct exported_list *list, const struct profile *profile,
                        size_t most_kernels)
{
    add_fields(list, run_fields, profile, NULL, NULL);
    add(list, (struct exported){"profile.bottleneck", "1 for what limited the run.", NULL,
                                "bottleneck", bound_names[profile->bottleneck], NULL, 1});
    for (size_t i = 0; i < profile->account_count; i++)
        add(list, (struct exported){"profile.account", "The wall time, by cause.", NULL, "cause",
                                    time_cause_names[profile->account[i]->cause], UNIT_SECONDS,
                                    profile->account[i]->seconds});
    for (size_t i = 0; i < profile->gpu_count; i++)
        add_fields(list, gpu_fields, profile->gpus[i], profile->gpus[i]->device, NULL);
    for (size_t i = 0; i < min_size(profile->kernel_count, most_kernels); i++) {
        const struct profiled_kernel *kernel = profile->kernels[i];
        add_fields(list, kernel_fields, kernel, kernel->device, kernel->name);
        add(list, (struct exported){
                      pool_printf(list->pool, "kernel.bound.%s", bound_names[kernel->bound]),
                      "1 for each kernel that this limits.", kernel->device, "kernel", kernel->name,
                      NULL, 1});
    }
}

static void add_activity(struct exported_list *list, const struct device *device)
{
    const struct measurement *row = measurements_find(&device->measurements, KIND_ACTIVITY);
    for (size_t i = 0; row && i < row->conditions.count; i++) {
        const struct fact *seen = &row->conditions.items[i];
        const struct fact_kind *kind = condition_kind(seen->id);
        bool is_text = seen->type == FACT_IS_TEXT;
        if (kind->id)
            add(list, (struct exported){pool_printf(list->pool, "activity.%s", kind->id),
                                        "What the sensors showed while a GPU was watched.",
                                        device->id, kind->id, is_text ? seen->text : NULL,
                                        kind->unit, is_text ? 1 : seen->number});
    }
}

/* The facts of `fit`, whose ids carry their units. */
static void add_fit(struct exported_list *list, const struct facts *facts, const char *device)
{
    for (size_t i = 0; i < facts->count; i++) {
        const struct fact *fact = &facts->items[i];
        const struct fact_kind *kind = fact_kind(fact->id);
        if (kind->id && fact->type != FACT_IS_TEXT &&
            text_starts(fact->id, device ? "fit_" : "llm_"))
            add(list, (struct exported){kind->id, kind->label, device, "model", NULL, NULL,
                                        fact->number});
    }
}

static void add_compared(struct exported_list *list, const struct report *report,
                         const struct comparison_row *row)
{
    static const char *const sections[][3] = {{SECTION_RUN, "part", UNIT_SECONDS},
                                              {SECTION_ACCOUNT, "cause", UNIT_SECONDS},
                                              {SECTION_KERNELS, "kernel", UNIT_SECONDS},
                                              {SECTION_LAUNCHES, "kernel", NULL}};
    for (size_t s = 0; s < ARRAY_SIZE(sections); s++) {
        if (!text_equal(row->section, sections[s][0]))
            continue;
        for (size_t i = 0; i < min_size(row->cell_count, report->device_count); i++)
            add(list,
                (struct exported){pool_printf(list->pool, "compared.%s", row->section),
                                  "A figure of each profile.", report->devices[i]->id,
                                  sections[s][1], row->id, sections[s][2], row->cells[i]->value});
    }
}

struct exported_list exported_figures(struct pool *pool, const struct report *report,
                                      size_t most_kernels)
{
    struct exported_list list = {.pool = pool};
    if (report->profile)
        add_profile(&list, report->profile, most_kernels);
    for (size_t i = 0; i < report->device_count && !report->group_count; i++)
        add_activity(&list, report->devices[i]);
    add_fit(&list, &report->facts, NULL);
    for (size_t i = 0; i < report->device_count && !report->group_count; i++)
        add_fit(&list, &report->devices[i]->facts, report->devices[i]->id);
    for (size_t i = 0; i < report->comparison_count; i++)
        add_compared(&list, report, report->comparison[i]);
    return list;
}
