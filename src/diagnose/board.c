/* Boards that carry several GPUs. */
#include "diagnose/rules.h"

static void dual_gpu_board(const struct machine *machine, struct device *device)
{
    double count = facts_number(&device->facts, FACT_GPUS_PER_BOARD);
    if (!(count > 1 || facts_true(&device->facts, FACT_MULTI_GPU_BOARD)) ||
        machine_has_like_before(machine, device))
        return;

    machine_add_finding(machine, FINDING_DUAL_GPU_BOARD, SEVERITY_INFO, device,
                        "%s is %s GPUs on one board. They are separate devices, each with its own "
                        "memory and shared memory. A kernel, and whatever it launches, runs on one "
                        "of them, and can reach another's memory only through peer access.",
                        device->name ? device->name : "This card",
                        count == 2  ? "two"
                        : count > 2 ? pool_printf(machine->scratch, "%.0f", count)
                                    : "several");
    add_evidence(machine, vendor_of(device) == &amd_vendor
                              ? "Peer copies stay on the board, and do not pass through the host."
                              : "Peer copies cross the board's own PCIe switch, not the host. The "
                                "GPUs share one slot, and so its bandwidth to the host.");
    add_advice(machine, "Split the work between the GPUs as between separate cards. Advertised "
                        "figures add them together; those here are for one unless labelled.");
}

const struct rule board_rules[] = {
    {STAGE_IDENTITY, .of_device = dual_gpu_board},
    {0},
};
