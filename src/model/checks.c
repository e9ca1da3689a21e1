#include "model/checks.h"

#include "model/ids.h"

#define FIGURES(family) FAMILY_BIT(FAMILY_##family)
#define NO_SENSORS "the driver's sensors cannot be read"

/* clang-format off */
const struct check_kind check_kinds[] = {
    {"driver", "the driver", FOR_GPU, "no-driver device-lost reset-required",
     .evidence = BY_ANSWER, .without = "no driver shows the GPU"},
    {"identity", "identity", FOR_GPU, "spec-mismatch memory-size-differs unknown-architecture",
     .evidence = BY_CATALOGUE, .without = "the card is not in the catalogue"},
    {"results", "results", FOR_ANY_DEVICE, "wrong-results",
     .evidence = BY_OWN_FIGURES},
    {"memory-errors", "memory errors", FOR_DISCRETE_GPU, "memory-errors",
     .fact = FACT_ECC_UNCORRECTED, .condition = CONDITION_MEMORY_ERRORS,
     .without = "the card gives no count"},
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
    {"stress", "a long load", FOR_ANY_DEVICE,
     .figures = FIGURES(STRESS), .without = "run `gpugauge stress`"},

    {"clock", "the clock", FOR_DISCRETE_GPU, "clock-low",
     .evidence = BY_CLOCK, .without = "no clock was seen under arithmetic work"},
    {"power", "power", FOR_GPU, "power-capped power-brake",
     .fact = FACT_THROTTLE, .condition = CONDITION_THROTTLE, .without = NO_SENSORS},
    {"cooling", "cooling", FOR_GPU, "thermal-throttle",
     .fact = FACT_THROTTLE, .condition = CONDITION_THROTTLE, .without = NO_SENSORS},
    {"pcie-link", "the PCIe link", FOR_PCIE_GPU, "pcie-narrow pcie-old-generation",
     .evidence = BY_PCIE_LINK, .without = "neither the driver nor the system shows it"},
    {"nvlink", "NVLink", FOR_NVLINK_GPU, "nvlink-down",
     .evidence = BY_NVLINKS, .without = "the driver shows no link in use"},

    {"gpu-count", "the number of GPUs", FOR_SEVERAL_GPUS, "no-gpu gpu-missing gpu-count-differs",
     .fact = FACT_EXPECTED_GPUS, .without = "no --expect-gpus"},
    {"peer-copies", "copies between GPUs", FOR_SEVERAL_GPUS, "peer-slow peer-unavailable",
     .figures = FIGURES(PEER), .without = "run `gpugauge topo --measure`"},
    {"like-cards", "like cards against each other", FOR_LIKE_GPUS, "outlier",
     .evidence = BY_LIKE_CARDS, .without = "no two have judged figures"},
    {"complete", "the whole run", FOR_MACHINE, "not-measured",
     .evidence = BY_WHOLE_RUN, .without = "it did not finish"},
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
