#include "catalogue/board.h"

static bool shares_a_board(const struct device *device)
{
    return facts_number(&device->facts, FACT_GPUS_PER_BOARD) > 1 ||
           facts_true(&device->facts, FACT_MULTI_GPU_BOARD);
}

static void raise_finding(struct report *report, const struct device *device)
{
    double count = facts_number(&device->facts, FACT_GPUS_PER_BOARD);
    bool is_amd = text_equal(facts_text(&device->facts, FACT_VENDOR), "AMD");
    struct finding *finding = report_add_finding(
        report, FINDING_DUAL_GPU_BOARD, SEVERITY_INFO, device,
        "%s is %s GPUs on one board. They are separate devices, each with its own memory and "
        "shared memory. A kernel, and whatever it launches, runs on one of them, and can reach "
        "another's memory only through peer access.",
        device->name ? device->name : "This card",
        count == 2  ? "two"
        : count > 2 ? pool_printf(report->pool, "%.0f", count)
                    : "several");
    finding->evidence =
        is_amd ? "Peer copies stay on the board, and do not pass through the host."
               : "Peer copies cross the board's own PCIe switch, not the host. The GPUs share one "
                 "slot, and so its bandwidth to the host.";
    finding->advice = "Split the work between the GPUs as between separate cards. Advertised "
                      "figures add them together; those here are for one unless labelled.";
}

void board_raise_findings(struct report *report)
{
    for (size_t i = 0; i < report->device_count; i++) {
        const struct device *device = report->devices[i];
        if (shares_a_board(device) && !report_has_like_before(report, i))
            raise_finding(report, device);
    }
}
