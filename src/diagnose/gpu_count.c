/* Holds the GPUs of each host against the number that the user expects. */
#include "diagnose/rules.h"

static void gpu_missing(const struct machine *machine)
{
    size_t usable = 0;
    const char *unusable = NULL;
    const struct device *card = NULL; /* the missing ones are probably of its make */
    for (size_t i = 0; i < machine->gpu_count; i++) {
        const struct device *gpu = machine->gpus[i];
        const char *address = facts_text(&gpu->facts, FACT_PCI_ADDRESS);
        if (!card && vendor_of(gpu)->name && !facts_true(&gpu->facts, FACT_INTEGRATED))
            card = gpu;
        if (device_is_bus_only(gpu))
            unusable = pool_join(machine->scratch, unusable, ", ", address ? address : gpu->id);
        else
            usable++;
    }
    double expected = facts_number(&machine->report->facts, FACT_EXPECTED_GPUS);
    if (!((double)usable < expected))
        return;

    machine_add_finding(machine, FINDING_GPU_MISSING, SEVERITY_FAIL, NULL,
                        "Only %zu of the %.0f GPUs expected %s there.", usable, expected,
                        usable == 1 ? "is" : "are");
    if (unusable)
        add_evidence(machine, "On the PCI bus, but shown by no driver: %s.", unusable);
    else
        add_evidence(machine,
                     "GPUs that --device or a *_VISIBLE_DEVICES variable leaves out do not count.");
    add_advice(machine, "%s A card that is missing from both has lost power or its seat.",
               vendor_advice(card, ADVICE_LIST_GPUS));
}

const struct rule gpu_count_rules[] = {
    {STAGE_MACHINE, .of_machine = gpu_missing},
    {0},
};
