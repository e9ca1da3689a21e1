#include "render/layout/labels.h"

#include <ctype.h>

#include "model/ids.h"
#include "model/kinds.h"

/* Ways to show a number that are no unit of the report. */
#define AS_INDEX "index"
#define AS_LANES "lanes"
#define AS_STATE "state"
#define AS_PARAMETERS "parameters"
#define AS_PIN_RATE "bit/s"
#define AS_COUNT_OR_NONE "count"
#define AS_SWITCH "switch" /* a flag that is on or off */

#define NEVER SHOWN_NEVER
#define DETAIL SHOWN_IN_DETAIL
#define TABLES SHOWN_IN_TABLES
#define ALWAYS SHOWN_ALWAYS
#define UNLESS_ZERO SHOWN_UNLESS_ZERO

struct label {
    const char *id, *words, *unit;
    enum prominence prominence;
};

/* In reading order. What a device's title already says is a detail. */
static const struct label fact_labels[] = {
    {FACT_KIND, "Kind", NULL, NEVER},
    {FACT_COLUMN, "Column", NULL, NEVER},
    {FACT_VENDOR, "Vendor", NULL, DETAIL},
    {FACT_CARD, "Catalogue entry", NULL, DETAIL},
    {FACT_LAUNCH_DATE, "Launched", NULL, TABLES},
    {FACT_CHIP, "Chip", NULL, TABLES},
    {FACT_ARCHITECTURE, "Architecture", NULL, DETAIL},
    {FACT_COMPUTE_CAPABILITY, "Compute capability", NULL, DETAIL},
    {FACT_MIG_PROFILE, "MIG slice", NULL, TABLES},
    {FACT_VGPU, "Share of a GPU (vGPU)", NULL, UNLESS_ZERO},
    {FACT_CONFIDENTIAL, "Confidential computing", AS_SWITCH, UNLESS_ZERO},
    {FACT_LIKE_GPUS, "Like GPUs here", NULL, DETAIL},
    {FACT_LAPTOP, "In a laptop", NULL, DETAIL},
    {FACT_BOARDS, "Boards", NULL, TABLES},
    {FACT_GPUS_PER_BOARD, "GPUs per board", NULL, TABLES},
    {FACT_MULTI_GPU_BOARD, "Shares its board", NULL, DETAIL},
    {FACT_BOARD_ID, "Board id", AS_INDEX, DETAIL},
    {FACT_THREADS, "Threads", NULL, TABLES},
    {FACT_VECTOR_INSTRUCTIONS, "Vector instructions", NULL, TABLES},
    {FACT_FP32_PER_CLOCK, "FP32 FMAs per clock", NULL, DETAIL},
    {FACT_SM_COUNT, "SMs", NULL, DETAIL},
    {FACT_CORES_PER_SM, "Cores per SM", NULL, DETAIL},
    {FACT_CORES, "Cores", NULL, DETAIL},
    {FACT_TENSOR_CORES, "Tensor cores", AS_COUNT_OR_NONE, DETAIL},
    {FACT_TENSOR_PRECISIONS, "Tensor precisions", NULL, TABLES},
    {FACT_FP32_TO_FP64, "FP32 to FP64 ratio", NULL, DETAIL},
    {FACT_BASE_CLOCK, "Base clock", UNIT_HZ, DETAIL},
    {FACT_CLOCK, "Rated clock", UNIT_HZ, TABLES},
    {FACT_CLOCK_MAX, "Highest clock", UNIT_HZ, DETAIL},
    {FACT_MEMORY_BYTES, "Memory", UNIT_BYTES, DETAIL},
    {FACT_BOARD_MEMORY_BYTES, "Memory, whole board", UNIT_BYTES, TABLES},
    {FACT_MEMORY_TYPE, "Memory type", NULL, DETAIL},
    {FACT_INTEGRATED, "Uses the host's memory", NULL, DETAIL},
    {FACT_MEMORY_BUS_BITS, "Memory bus", "bit", TABLES},
    {FACT_MEMORY_PIN_RATE, "Rate per pin", AS_PIN_RATE, TABLES},
    {FACT_MEMORY_CLOCK, "Memory clock", UNIT_HZ, TABLES},
    {FACT_ECC, "ECC", AS_SWITCH, TABLES},
    {FACT_L1_BYTES, "L1 cache, each", UNIT_BYTES, TABLES},
    {FACT_L2_BYTES, "L2 cache", UNIT_BYTES, TABLES},
    {FACT_L3_BYTES, "L3 cache", UNIT_BYTES, TABLES},
    {FACT_SHARED_BYTES_PER_SM, "Shared memory per SM", UNIT_BYTES, TABLES},
    {FACT_REGISTERS_PER_SM, "Registers per SM", NULL, TABLES},
    {FACT_THREADS_PER_SM, "Threads per SM", NULL, DETAIL},
    {FACT_COPY_ENGINES, "Copy engines", NULL, DETAIL},
    {FACT_HOST_LINK, "Host link", NULL, TABLES},
    {FACT_HOST_LINK_RATE, "Host link, one way", UNIT_BYTES_PER_S, DETAIL},
    {FACT_PCIE_GENERATION_CARD, "Card's PCIe generation", NULL, TABLES},
    {FACT_PCIE_WIDTH_CARD, "Card's PCIe width", AS_LANES, TABLES},
    {FACT_PCIE_GENERATION_HOST, "Slot's PCIe generation", NULL, TABLES},
    {FACT_PCIE_GENERATION_MAX, "Best PCIe generation", NULL, DETAIL},
    {FACT_PCIE_WIDTH_MAX, "Best PCIe width", AS_LANES, DETAIL},
    {FACT_PCIE_GENERATION, "PCIe generation now", NULL, TABLES},
    {FACT_PCIE_WIDTH, "PCIe width now", AS_LANES, TABLES},
    {FACT_HALF_WIDTH_ALLOWED, "Made for x8 too", NULL, DETAIL},
    {FACT_HOP_GENERATION, "Slowest hop's generation", NULL, DETAIL},
    {FACT_HOP_WIDTH, "Slowest hop's width", AS_LANES, DETAIL},
    {FACT_HOP_WIDTH_MAX, "Slowest hop's best width", AS_LANES, DETAIL},
    {FACT_HOP_ADDRESS, "Slowest hop at", NULL, TABLES},
    {FACT_NVLINKS_CARD, "Card's NVLinks", NULL, TABLES},
    {FACT_NVLINK_BRIDGE, "NVLink needs a bridge", NULL, DETAIL},
    {FACT_NVLINK_RATE, "NVLink, one way", UNIT_BYTES_PER_S, TABLES},
    {FACT_NVLINKS, "NVLinks up", AS_COUNT_OR_NONE, TABLES},
    {FACT_NVSWITCH_LINKS, "Links to an NVSwitch", AS_COUNT_OR_NONE, DETAIL},
    {FACT_PCI_ADDRESS, "PCI address", NULL, TABLES},
    {FACT_PCI_ID, "PCI id", NULL, TABLES},
    {FACT_PCI_REVISION, "PCI revision", NULL, DETAIL},
    {FACT_UPLINK, "Root port", NULL, DETAIL},
    {FACT_IOMMU, "IOMMU", NULL, DETAIL},
    {FACT_ACS_REDIRECT, "ACS redirects at", NULL, TABLES},
    {FACT_PATH_RATE, "Narrowest hop", UNIT_BYTES_PER_S, DETAIL},
    {FACT_NARROWEST, "Is the narrowest hop", NULL, DETAIL},
    {FACT_INTERFACES, "Interfaces", NULL, TABLES},
    {FACT_NUMA_NODE, "NUMA node", AS_INDEX, TABLES},
    {FACT_BOARD_POWER, "Board power", UNIT_WATTS, TABLES},
    {FACT_POWER_LIMIT, "Power limit", UNIT_WATTS, TABLES},
    {FACT_POWER_LIMIT_SET, "Power limit as set", UNIT_WATTS, DETAIL},
    {FACT_POWER_LIMIT_DEFAULT, "Default power limit", UNIT_WATTS, DETAIL},
    {FACT_TEMPERATURE_SLOWDOWN, "Slows down at", UNIT_CELSIUS, DETAIL},
    {FACT_KERNEL_DRIVER, "Kernel driver", NULL, TABLES},
    {FACT_DRIVER_VERSION, "Driver", NULL, DETAIL},
    {FACT_CUDA_VERSION, "Driver runs CUDA up to", NULL, TABLES},
    {FACT_LAST_DRIVER, "Last driver for it", NULL, TABLES},
    {FACT_LAST_CUDA, "Last CUDA for it", NULL, TABLES},
    {FACT_ALSO_SEEN_AS, "Also seen as", NULL, TABLES},
    {FACT_WATCHDOG, "Display watchdog", AS_SWITCH, DETAIL},
    {FACT_DISPLAY_OUTPUTS, "Has display outputs", NULL, TABLES},
    {FACT_MODESET, "Modesetting", AS_SWITCH, TABLES},
    {FACT_CONNECTORS, "Connectors", NULL, TABLES},
    {FACT_MONITORS, "Monitors", AS_COUNT_OR_NONE, DETAIL},
    {FACT_DISPLAY_ACTIVE, "Drives a display", NULL, DETAIL},
    {FACT_UUID, "UUID", NULL, TABLES},
    {FACT_SERIAL, "Serial number", NULL, TABLES},
    {FACT_FITS_16_BIT, "Largest LLM, 16-bit", AS_PARAMETERS, TABLES},
    {FACT_FITS_8_BIT, "Largest LLM, 8-bit", AS_PARAMETERS, TABLES},
    {FACT_FITS_4_BIT, "Largest LLM, 4-bit", AS_PARAMETERS, TABLES},
    {FACT_FITS_TOKENS, "Its speed, at most", "tokens/s", TABLES},
    {FACT_MEMORY_USED_BYTES, "Memory in use", UNIT_BYTES, TABLES},
    {FACT_UTILIZATION, "Utilization", UNIT_RATIO, DETAIL},
    {FACT_OTHER_PROCESSES, "Other processes", AS_COUNT_OR_NONE, DETAIL},
    {FACT_MPS, "Shared through MPS", NULL, UNLESS_ZERO},
    {FACT_PERFORMANCE_STATE, "Performance state", AS_STATE, DETAIL},
    {FACT_CLOCK_NOW, "Clock now", UNIT_HZ, DETAIL},
    {FACT_MEMORY_CLOCK_NOW, "Memory clock now", UNIT_HZ, DETAIL},
    {FACT_POWER, "Power now", UNIT_WATTS, TABLES},
    {FACT_TEMPERATURE, "Temperature now", UNIT_CELSIUS, TABLES},
    {FACT_THROTTLE, "Clock held down by", NULL, DETAIL},
    {FACT_ECC_CORRECTED, "ECC errors, corrected", NULL, UNLESS_ZERO},
    {FACT_ECC_UNCORRECTED, "ECC errors, uncorrected", NULL, UNLESS_ZERO},
    {FACT_RETIRED_PAGES, "Retired pages", NULL, UNLESS_ZERO},
    {FACT_REMAPPED_ROWS, "Remapped rows", NULL, UNLESS_ZERO},
    {FACT_REMAP_PENDING, "Remap awaits a reset", NULL, UNLESS_ZERO},
    {FACT_REMAP_FAILED, "A remap has failed", NULL, UNLESS_ZERO},
    {FACT_MEMORY_UNREPAIRABLE, "Unrepairable memory", NULL, UNLESS_ZERO},
    {FACT_SRAM_OVER_THRESHOLD, "Too many SRAM errors", NULL, UNLESS_ZERO},
    {FACT_REPAIR_PENDING, "Repair awaits a reset", NULL, UNLESS_ZERO},
    {FACT_RECOVERY_ACTION, "Recovery action", NULL, DETAIL},
    {FACT_PCIE_REPLAYS, "PCIe replays", NULL, DETAIL},
    {FACT_HOST_COUNT, "Hosts that reported", NULL, TABLES},
    {FACT_FILE_COUNT, "Files judged", NULL, TABLES},
    {FACT_EXPECTED_GPUS, "GPUs expected", NULL, TABLES},
    {FACT_VIRTUAL_MACHINE, "Virtual machine", NULL, TABLES},
    {FACT_MONITOR_ON, "Monitor on", NULL, TABLES},
};

/* The value stands for the "#". A flag's words are shown where it is true. */
static const struct label condition_labels[] = {
    {CONDITION_WRONG_RESULTS, "wrong results", NULL, ALWAYS},
    {CONDITION_LOWER_BOUND, "a lower bound: not the full-rate path", NULL, ALWAYS},
    {CONDITION_CYCLES, "# cycles", AS_INDEX, ALWAYS},
    {CONDITION_CAPACITY_BYTES, "up to #", UNIT_BYTES, ALWAYS},
    {CONDITION_LATENCY, "# for the smallest copy", UNIT_SECONDS, ALWAYS},
    {CONDITION_HALF_RATE_BYTES, "half the rate at #", UNIT_BYTES, ALWAYS},
    {CONDITION_RIDGE, "ridge at #", "FLOP/B", ALWAYS},
    {CONDITION_TESTED_BYTES, "# tested", UNIT_BYTES, ALWAYS},
    {CONDITION_COVERAGE, "# of what was free", UNIT_RATIO, ALWAYS},
    {CONDITION_PATTERNS, "patterns: #", NULL, ALWAYS},
    {CONDITION_BURST, "# in a burst", UNIT_FLOPS, ALWAYS},
    {CONDITION_CHECKED, "results checked: #", NULL, ALWAYS},
    {CONDITION_MEMORY_ERRORS, "errors: #", AS_COUNT_OR_NONE, ALWAYS},
    {CONDITION_ERROR_BITS, "in bits #", NULL, ALWAYS},
    {CONDITION_ERROR_ADDRESSES, "at #", NULL, DETAIL},
    {CONDITION_ALIAS_BYTES, "addresses repeat after #", UNIT_BYTES, ALWAYS},
    {CONDITION_STOPPED_AT, "stopped at the limit of #", UNIT_CELSIUS, ALWAYS},
    {CONDITION_NEW_ECC_CORRECTED, "new corrected ECC errors: #", NULL, UNLESS_ZERO},
    {CONDITION_NEW_ECC_UNCORRECTED, "new uncorrected ECC errors: #", NULL, UNLESS_ZERO},
    {CONDITION_NEW_RETIRED_PAGES, "newly retired pages: #", NULL, UNLESS_ZERO},
    {CONDITION_NEW_REMAPPED_ROWS, "newly remapped rows: #", NULL, UNLESS_ZERO},
    {CONDITION_NEW_PCIE_REPLAYS, "new PCIe replays: #", NULL, UNLESS_ZERO},
    {CONDITION_OTHER_PROCESSES, "other processes: #", NULL, DETAIL},
    {CONDITION_FIRST_VALUE, "measured twice", NULL, DETAIL},
    {CONDITION_BUFFER_BYTES, "# buffers", UNIT_BYTES, DETAIL},
    {CONDITION_PAGEABLE, "pageable memory", NULL, DETAIL},
    {CONDITION_WRITE_COMBINED, "write-combined memory", NULL, DETAIL},
    {CONDITION_DURATION, "# each", UNIT_SECONDS, DETAIL},
    {CONDITION_INSTRUCTION, "#", NULL, DETAIL},
    {CONDITION_SHAPE, "#", NULL, DETAIL},
    {CONDITION_CLOCK, "clock #", UNIT_HZ, DETAIL},
    {CONDITION_CLOCK_SAMPLED, "sampled clock #", UNIT_HZ, DETAIL},
    {CONDITION_MEMORY_CLOCK, "memory clock #", UNIT_HZ, DETAIL},
    {CONDITION_POWER, "#", UNIT_WATTS, DETAIL},
    {CONDITION_TEMPERATURE, "#", UNIT_CELSIUS, DETAIL},
    {CONDITION_THROTTLE, "throttle: #", NULL, DETAIL},
    {CONDITION_SUSTAINED_CLOCK, "sustained clock #", UNIT_HZ, DETAIL},
    {CONDITION_SUSTAINED_POWER, "sustained power #", UNIT_WATTS, DETAIL},
    {CONDITION_PCIE_GENERATION, "PCIe generation #", NULL, DETAIL},
    {CONDITION_PCIE_WIDTH, "#", AS_LANES, DETAIL},
    {CONDITION_NUMA_NODE, "NUMA node #", AS_INDEX, DETAIL},
    {CONDITION_HOST_COPY_RATE, "the host copies #", UNIT_BYTES_PER_S, DETAIL},
    {CONDITION_PAGEABLE, "pageable memory", NULL, DETAIL},
    {CONDITION_WRITE_COMBINED, "write-combined memory", NULL, ALWAYS},
};

static const struct label *find(const struct label *labels, size_t count, const char *id)
{
    for (size_t i = 0; i < count; i++)
        if (text_equal(labels[i].id, id))
            return &labels[i];
    return NULL;
}

static const struct label *find_fact(const char *id)
{
    return find(fact_labels, ARRAY_SIZE(fact_labels), id);
}

static const struct label *find_condition(const char *id)
{
    return find(condition_labels, ARRAY_SIZE(condition_labels), id);
}

static bool is_prominent(const struct label *label, const struct fact *fact, enum prominence least)
{
    if (label->prominence != SHOWN_UNLESS_ZERO)
        return label->prominence >= least;
    return least <= SHOWN_IN_DETAIL || fact->number != 0;
}

static char *spaced(struct page *page, const char *id, char separator)
{
    char *words = pool_strdup(page->pool, id);
    for (char *at = words; (at = strchr(at, separator));)
        *at = ' ';
    return words;
}

const char *capitalised(struct page *page, const char *text)
{
    char *words = pool_strdup(page->pool, text);
    words[0] = (char)toupper((unsigned char)words[0]);
    return words;
}

const char *fact_label(struct page *page, const char *id)
{
    const struct label *label = find_fact(id);
    return label ? label->words : capitalised(page, spaced(page, id, '_'));
}

static const char *number_text(struct page *page, double number, const char *unit)
{
    struct pool *pool = page->pool;
    if (text_equal(unit, AS_INDEX))
        return pool_printf(pool, "%.0f", number);
    if (text_equal(unit, AS_LANES))
        return pool_printf(pool, "x%.0f", number);
    if (text_equal(unit, AS_STATE))
        return pool_printf(pool, "P%.0f", number);
    if (text_equal(unit, AS_PARAMETERS))
        return pool_printf(pool, "%s billion parameters", grouped(number / 1e9, 1).text);
    if (text_equal(unit, AS_PIN_RATE))
        return pool_printf(pool, "%s Gbps", grouped(number / 1e9, 2).text);
    if (text_equal(unit, AS_COUNT_OR_NONE))
        return number == 0 ? "none" : page_quantity(page, number, NULL);
    return page_quantity(page, number, unit);
}

static const char *value_text(struct page *page, const struct fact *fact, const struct label *label)
{
    const char *unit = label ? label->unit : NULL;
    if (fact->type == FACT_IS_TEXT)
        return fact->text;
    if (fact->type == FACT_IS_NUMBER)
        return number_text(page, fact->number, unit);
    if (text_equal(unit, AS_SWITCH))
        return fact->number != 0 ? "on" : "off";
    return fact->number != 0 ? "yes" : "no";
}

const char *fact_value(struct page *page, const struct fact *fact)
{
    return value_text(page, fact, find_fact(fact->id));
}

struct facts facts_to_show(struct page *page, const struct facts *facts, enum prominence least)
{
    struct facts shown = {.pool = page->pool};
    for (size_t i = 0; i < ARRAY_SIZE(fact_labels); i++) {
        const struct fact *fact = facts_find(facts, fact_labels[i].id);
        if (fact && is_prominent(&fact_labels[i], fact, least))
            POOL_PUSH(page->pool, shown.items, shown.count, *fact);
    }
    for (size_t i = 0; i < facts->count && least <= SHOWN_IN_TABLES; i++)
        if (!find_fact(facts->items[i].id))
            POOL_PUSH(page->pool, shown.items, shown.count, facts->items[i]);
    return shown;
}

static const char *condition_words(struct page *page, const struct fact *condition,
                                   const struct label *label)
{
    const char *value = value_text(page, condition, label);
    if (!label)
        return pool_join(page->pool, spaced(page, condition->id, '_'), " ", value);

    const char *gap = strchr(label->words, '#');
    if (!gap)
        return condition->number != 0 ? label->words : NULL;
    return pool_printf(page->pool, "%.*s%s%s", (int)(gap - label->words), label->words, value,
                       gap + 1);
}

const char *conditions_phrase(struct page *page, const struct facts *conditions,
                              enum prominence least)
{
    const char *phrase = NULL;
    for (size_t i = 0; i < ARRAY_SIZE(condition_labels); i++) {
        const struct label *label = &condition_labels[i];
        const struct fact *condition = facts_find(conditions, label->id);
        const char *words = condition && is_prominent(label, condition, least)
                                ? condition_words(page, condition, label)
                                : NULL;
        if (words)
            phrase = pool_join(page->pool, phrase, ", ", words);
    }
    size_t most = min_size(conditions->count, 2 * ARRAY_SIZE(condition_labels));
    for (size_t i = 0; i < most && least <= SHOWN_IN_DETAIL; i++)
        if (!find_condition(conditions->items[i].id))
            phrase = pool_join(page->pool, phrase, ", ",
                               condition_words(page, &conditions->items[i], NULL));
    return phrase;
}

const char *label_under(struct page *page, const char *id, const char *above)
{
    const char *parent = measurement_kind(id)->parent;
    return parent && measurement_is(above, parent) ? measurement_own_label(page->pool, id) : NULL;
}

const char *peak_label(struct page *page, const char *id)
{
    static const char board[] = "board.";
    bool whole_board = text_starts(id, board);
    id += whole_board ? strlen(board) : 0;

    const char *words = id;
    if (text_equal(id, PEAK_MEMORY))
        words = "Memory bandwidth";
    else if (text_equal(id, PEAK_HOST_LINK))
        words = "Host link, one way";
    for (size_t i = 0; i < measurement_kind_count && words == id; i++)
        if (text_equal(measurement_kinds[i].peak_id, id))
            words = measurement_kinds[i].label;
    return whole_board ? pool_printf(page->pool, "%s, whole board", words) : words;
}

const char *cause_label(struct page *page, const char *cause)
{
    static const char *const spellings[] = {"ECC", "NUMA", "PCIe", "read-write"};
    if (text_equal(cause, "refresh-rows-and-turnaround"))
        return "refresh, rows, turnaround";

    char *words = spaced(page, cause, '-');
    for (size_t i = 0; i < ARRAY_SIZE(spellings); i++) {
        size_t length = strlen(spellings[i]);
        if (!strncasecmp(cause, spellings[i], length) && !isalpha((unsigned char)cause[length]))
            memcpy(words, spellings[i], length);
    }
    return words;
}

const char *exact_quantity(struct page *page, double value, const char *unit,
                           enum unit_system units)
{
    bool rate = text_equal(unit, UNIT_BYTES_PER_S);
    if (!(value >= 1e9) || !(rate || text_equal(unit, UNIT_FLOPS) || text_equal(unit, UNIT_OPS)))
        return page_text(page, quantity_in(value, unit, units).text);

    bool tera = !rate && value >= 1e12, binary = rate && units == UNITS_IEC;
    double scaled = value / (tera ? 1e12 : binary ? (double)GIB : 1e9);
    int decimals = scaled >= 1000 ? 0 : scaled >= (rate ? 50 : 100) ? 1 : scaled >= 10 ? 2 : 3;
    return pool_printf(page->pool, "%s %s%s", grouped(scaled, decimals).text,
                       tera ? "T" : (binary ? "Gi" : "G"), unit);
}
