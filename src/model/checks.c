#include "model/checks.h"

#include "model/ids.h"

#define FIGURES(family) FAMILY_BIT(FAMILY_##family)
#define NO_SENSORS "the driver's sensors cannot be read"

/* clang-format off */
const struct check_kind check_kinds[] = {
    {"driver", "the driver", FOR_GPU, "no-driver device-lost",
     .without = "no driver shows the GPU"},
    {"identity", "identity", FOR_GPU, "spec-mismatch memory-size-differs unknown-architecture",
     .fact = FACT_CARD, .without = "the card is not in the catalogue"},
    {"results", "results", FOR_ANY_DEVICE, "wrong-results",
     .without = "nothing was run"},
    {"memory-errors", "memory errors", FOR_DISCRETE_GPU, "memory-errors",
     .fact = FACT_ECC_UNCORRECTED, .condition = CONDITION_MEMORY_ERRORS,
     .without = "the card gives no count; `gpugauge stress` tests the memory"},
    {"exclusive-use", "other programs", FOR_GPU, "gpu-busy",
     .fact = FACT_UTILIZATION, .without = "the driver does not say who else uses the GPU"},

    {"memory-rate", "memory speed", FOR_ANY_DEVICE, "memory-slow",
     .figures = OF_MEMORY, .essential = true},
    {"compute-rate", "arithmetic speed", FOR_ANY_DEVICE,
     .figures = FIGURES(FLOATING), .essential = true},
    {"tensor-rate", "tensor speed", FOR_TENSOR_GPU,
     .figures = FIGURES(TENSOR)},
    {"host-copies", "host copies", FOR_DISCRETE_GPU, "host-link-slow numa-remote",
     .figures = FIGURES(PINNED)},

    {"clock", "the clock", FOR_DISCRETE_GPU, "clock-low",
     .without = "no clock was seen under arithmetic work"},
    {"power", "power", FOR_GPU, "power-capped power-brake",
     .condition = CONDITION_THROTTLE, .without = NO_SENSORS},
    {"cooling", "cooling", FOR_GPU, "thermal-throttle",
     .condition = CONDITION_THROTTLE, .without = NO_SENSORS},
    {"pcie-link", "the PCIe link", FOR_PCIE_GPU, "pcie-narrow pcie-old-generation",
     .without = "neither the driver nor the system shows it"},
    {"nvlink", "NVLink", FOR_NVLINK_GPU, "nvlink-down",
     .fact = FACT_NVLINKS, .without = "the driver does not show the links"},

    {"gpu-count", "the number of GPUs", FOR_MACHINE, "no-gpu gpu-missing gpu-count-differs",
     .fact = FACT_EXPECTED_GPUS, .without = "--expect-gpus gives the number to expect"},
    {"peer-copies", "copies between GPUs", FOR_SEVERAL_GPUS, "peer-slow peer-unavailable",
     .figures = FIGURES(PEER)},
    {"like-cards", "like cards against each other", FOR_SEVERAL_GPUS, "outlier",
     .without = "no two like cards have the same figure"},
    {"complete", "the whole run", FOR_MACHINE, "not-measured",
     .without = "it stopped early"},
    {"reports", "the hosts' reports", FOR_FLEET, "host-silent damaged-file stale-report",
     .without = "reading was interrupted"},
};
/* clang-format on */

const size_t check_kind_count = ARRAY_SIZE(check_kinds);

const struct check_kind *check_kind(const char *id)
{
    for (size_t i = 0; i < check_kind_count; i++)
        if (text_equal(check_kinds[i].id, id))
            return &check_kinds[i];
    return NULL;
}

static bool lists(const char *words, const char *word)
{
    for (const char *at = words; at && *at; at += strspn(at, " ")) {
        size_t length = strcspn(at, " ");
        if (length == strlen(word) && text_starts(at, word))
            return true;
        at += length;
    }
    return false;
}

const struct check_kind *check_kind_of_finding(const char *finding_id)
{
    for (size_t i = 0; finding_id && i < check_kind_count; i++)
        if (lists(check_kinds[i].findings, finding_id))
            return &check_kinds[i];
    return NULL;
}
