/* The CPU's facts. Those that a peak rests on are left out wherever they cannot be known. */
#include <stdlib.h>

#include "backend/cpu/kernels.h"
#include "backend/cpu/machine.h"
#include "base/text.h"
#include "os/quota.h"

/*
 * FP32 multiply-adds that one core finishes in a cycle, from the vendors' optimisation guides. No
 * register tells this. Absent on purpose: Skylake and Cascade Lake Xeons, which have one or two
 * AVX-512 units by product, and chips with two kinds of core.
 */
static const struct {
    const char *vendor;
    int family, first_model, last_model;
    const char *name;
    int fp32_per_clock;
} designs[] = {
    {"AMD", 0x17, 0x00, 0x2f, "Zen", 8},
    {"AMD", 0x17, 0x30, 0xaf, "Zen 2", 16},
    {"AMD", 0x19, 0x00, 0x0f, "Zen 3", 16},
    {"AMD", 0x19, 0x10, 0x1f, "Zen 4", 16},
    {"AMD", 0x19, 0x20, 0x5f, "Zen 3", 16},
    {"AMD", 0x19, 0x60, 0xaf, "Zen 4", 16},
    {"AMD", 0x1a, 0x00, 0x1f, "Zen 5", 32},
    {"AMD", 0x1a, 0x40, 0x4f, "Zen 5", 32},
    {"Intel", 6, 0x3c, 0x3c, "Haswell", 16},
    {"Intel", 6, 0x3f, 0x3f, "Haswell", 16},
    {"Intel", 6, 0x4f, 0x4f, "Broadwell", 16},
    {"Intel", 6, 0x5e, 0x5e, "Skylake", 16},
    {"Intel", 6, 0x6a, 0x6a, "Ice Lake", 32},
    {"Intel", 6, 0x8f, 0x8f, "Sapphire Rapids", 32},
    {"Intel", 6, 0xad, 0xad, "Granite Rapids", 32},
    {"Intel", 6, 0xcf, 0xcf, "Emerald Rapids", 32},
};

/* hwloc keeps these on the package, or on the machine where it sees none. */
static const char *cpu_info(const struct cpu_machine *machine, const char *name)
{
    hwloc_obj_t object = hwloc_get_obj_by_type(machine->topology, HWLOC_OBJ_PU, 0);
    const char *value = NULL;
    for (; object && !value; object = object->parent)
        value = hwloc_obj_get_info_by_name(object, name);
    return value;
}

static long cpu_info_number(const struct cpu_machine *machine, const char *name)
{
    const char *value = cpu_info(machine, name);
    return value ? strtol(value, NULL, 10) : -1;
}

static const char *vendor(const struct cpu_machine *machine)
{
    const char *name = cpu_info(machine, "CPUVendor");
    if (text_equal(name, "GenuineIntel"))
        return "Intel";
    return text_equal(name, "AuthenticAMD") ? "AMD" : name;
}

static void describe_design(const struct cpu_machine *machine, struct facts *facts)
{
    long family = cpu_info_number(machine, "CPUFamilyNumber");
    long model = cpu_info_number(machine, "CPUModelNumber");
    for (size_t i = 0; i < ARRAY_SIZE(designs); i++) {
        if (!text_equal(designs[i].vendor, vendor(machine)) || designs[i].family != family ||
            model < designs[i].first_model || model > designs[i].last_model)
            continue;
        facts_set_text(facts, FACT_ARCHITECTURE, designs[i].name, SOURCE_DERIVED);

        /* Entry-level parts and some virtual machines have the wide instructions turned off. */
        if (cpu_best_path()->fp32_lanes * 2 >= designs[i].fp32_per_clock)
            facts_set_number(facts, FACT_FP32_PER_CLOCK, designs[i].fp32_per_clock, SOURCE_DERIVED);
    }
}

/* The highest boost clock, from cpufreq, which a virtual machine does not have. */
static double highest_clock_hz(const struct cpu_machine *machine)
{
    double highest_mhz = UNKNOWN;
    for (int kind = 0; kind < hwloc_cpukinds_get_nr(machine->topology, 0); kind++) {
        struct hwloc_info_s *infos = NULL;
        unsigned count = 0;
        hwloc_cpukinds_get_info(machine->topology, (unsigned)kind, NULL, NULL, &count, &infos, 0);
        for (unsigned i = 0; i < count; i++)
            if (text_equal(infos[i].name, "FrequencyMaxMHz"))
                highest_mhz = fmax(highest_mhz, (double)strtol(infos[i].value, NULL, 10));
    }
    return highest_mhz > 0 ? highest_mhz * 1e6 : UNKNOWN;
}

static void set_size(struct facts *facts, const char *id, size_t bytes)
{
    if (bytes)
        facts_set_number(facts, id, (double)bytes, SOURCE_SYSTEM);
}

void cpu_describe(const struct cpu_machine *machine, struct report *report)
{
    const char *model = cpu_info(machine, "CPUModel");
    struct device *device = report_add_device(
        report, "cpu:0", model ? text_valid(report->pool, model) : "CPU", report->host);

    struct facts *facts = &device->facts;
    facts_set_text(facts, FACT_KIND, "cpu", SOURCE_SYSTEM);
    facts_set_text(facts, FACT_VENDOR, vendor(machine), SOURCE_SYSTEM);
    describe_design(machine, facts);
    facts_set_number(facts, FACT_CORES, (double)machine->core_count, SOURCE_SYSTEM);
    facts_set_text(facts, FACT_VECTOR_INSTRUCTIONS, cpu_best_path()->name, SOURCE_SYSTEM);
    facts_set_number(facts, FACT_CLOCK, highest_clock_hz(machine), SOURCE_SYSTEM);
    facts_set_number(facts, FACT_MEMORY_BYTES, quota_now().memory_bytes, SOURCE_SYSTEM);

    hwloc_obj_t l1 = hwloc_get_obj_by_type(machine->topology, HWLOC_OBJ_L1CACHE, 0);
    set_size(facts, FACT_L1_BYTES, l1 ? l1->attr->cache.size : 0);
    set_size(facts, FACT_L2_BYTES, cpu_cache_bytes(machine, HWLOC_OBJ_L2CACHE));
    set_size(facts, FACT_L3_BYTES, cpu_cache_bytes(machine, HWLOC_OBJ_L3CACHE));

    if (machine->core_count < machine->machine_core_count)
        device_add_note(device,
                        "This process is limited to %zu of the machine's %zu cores, and the "
                        "figures are for those.",
                        machine->core_count, machine->machine_core_count);
}
