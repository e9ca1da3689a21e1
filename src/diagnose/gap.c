/* The account of a figure's gap: steps from its peak down to its value. */
#include "catalogue/pcie.h"
#include "diagnose/figure.h"
#include "diagnose/judge.h"
#include "diagnose/wording.h"

#define NEGLIGIBLE 1e-4  /* of the peak */
#define SAME_CLOCK 0.005 /* a kernel counts its clock no more closely */
#define ECC_COST_GDDR5 0.13
#define ECC_CHECK_BITS 0.0625
#define PAYLOAD_BYTES 256

struct account {
    const struct device *device;
    struct measurement *row;
    double level; /* the peak, less the steps so far */
};

/* Takes the level to `level`, up or down. */
static void step_to(struct account *account, const char *cause, double level, enum basis basis,
                    const char *evidence)
{
    if (!(fabs(account->level - level) > NEGLIGIBLE * account->row->peak))
        return;
    measurement_add_gap(account->row, cause, account->level - level, basis, evidence);
    account->level = level;
}

/* For a cause that can only cost, and whose size is an estimate: it stops at the figure itself. */
static void descend_to(struct account *account, const char *cause, double level, enum basis basis,
                       const char *evidence)
{
    if (known(level) && fmax(level, account->row->value) < account->level)
        step_to(account, cause, fmax(level, account->row->value), basis, evidence);
}

static double pure_rate(const struct device *device, const char *kind_id)
{
    const struct measurement *row = figure_find(device, kind_id);
    return row && !figure_too_small(device, row) ? row->value : UNKNOWN;
}

/* The rate of this row's reads and writes if each ran as fast as it does alone. */
static double unmixed_rate(const struct device *device, struct traffic traffic)
{
    double read_s = traffic.reads ? traffic.reads / pure_rate(device, KIND_MEMORY_READ) : 0;
    double write_s = traffic.writes ? traffic.writes / pure_rate(device, KIND_MEMORY_WRITE) : 0;
    return (traffic.reads + traffic.writes) / (read_s + write_s);
}

static bool has_gddr5(const struct device *device)
{
    return text_equal(facts_text(&device->facts, FACT_MEMORY_TYPE), "GDDR5");
}

/* What is known of GDDR with ECC comes from Kepler, and says nothing of later types of memory. */
static const struct floor *comparable_memory(const struct device *device)
{
    const struct floor *memory = memory_floor(device);
    if (!memory || memory == &floors[FLOOR_MIG_MEMORY] || !ecc_may_cost(device) ||
        has_gddr5(device))
        return memory;
    for (size_t i = 0; i < FLOOR_OTHER_MEMORY; i++)
        if (text_equal(facts_text(&device->facts, FACT_MEMORY_TYPE), floors[i].name))
            return &floors[i];
    return NULL;
}

/* Refresh cannot be measured alone. The cost of mixing can, against pure reads and writes. */
static void account_for_dram(struct account *account, const struct floor *memory, double healthy,
                             double unmixed)
{
    struct measurement *row = account->row;
    struct traffic traffic = measurement_kind(row->id)->traffic;
    bool within = unmixed >= healthy;
    descend_to(account, CAUSE_REFRESH_AND_ROW_CHANGES, fmax(unmixed, healthy), BASIS_TYPICAL,
               within ? "all DRAM pauses for these, so they are given what even unmixed traffic "
                        "falls short by"
                      : pool_printf(row->pool, "the most that healthy %s loses", memory->name));
    if (!traffic.reads || !traffic.writes || !within || figure_too_small(account->device, row))
        return;

    /* The driver's copy differs from the pure kernels in more than the mixing. */
    bool isolated = family_of(row) == FAMILY_STREAM && row->value >= healthy;
    descend_to(account, CAUSE_READ_WRITE_TURNAROUND, healthy,
               isolated ? BASIS_MEASURED : BASIS_TYPICAL,
               pool_printf(row->pool,
                           "unmixed, these reads and writes reach %s; mixed, the bus waits at each "
                           "change of direction",
                           RATE(unmixed)));
}

static void account_for_memory(struct account *account)
{
    struct measurement *row = account->row;
    const struct device *device = account->device;
    const struct floor *memory = comparable_memory(device);
    struct traffic traffic = measurement_kind(row->id)->traffic;
    double unmixed = unmixed_rate(device, traffic);

    double seen_hz = figure_condition(row, CONDITION_MEMORY_CLOCK);
    double rated_hz = facts_number(&device->facts, FACT_MEMORY_CLOCK);
    if (seen_hz > 0 && !facts_true(&device->facts, FACT_INTEGRATED))
        step_to(account, CAUSE_MEMORY_CLOCK, account->level * seen_hz / rated_hz, BASIS_MEASURED,
                pool_printf(row->pool, "%s under load, against a rated %s", HERTZ(seen_hz),
                            HERTZ(rated_hz)));

    double ecc_cost = has_gddr5(device) ? ECC_COST_GDDR5 : ECC_CHECK_BITS;
    double after_ecc = account->level * (ecc_takes_bandwidth(device) ? 1 - ecc_cost : 1);
    /* The shares of GDDR5 with ECC have its cost in them already. */
    double whole = has_gddr5(device) ? account->level : after_ecc;
    descend_to(account, CAUSE_ECC, fmax(after_ecc, unmixed), BASIS_TYPICAL,
               has_gddr5(device)
                   ? "ECC is on, which costs 13% on the K20c, K40c and K80"
                   : "ECC is on, and its check bits are one part in 16 of the traffic");

    if (memory && known(unmixed))
        account_for_dram(account, memory, memory->share * whole, unmixed);
    else if (memory && memory->typical)
        descend_to(account,
                   traffic.reads && traffic.writes ? CAUSE_REFRESH_ROWS_AND_TURNAROUND
                                                   : CAUSE_REFRESH_AND_ROW_CHANGES,
                   memory->typical * whole, BASIS_TYPICAL,
                   pool_printf(row->pool, "streaming kernels get about %s from %s: %s",
                               PERCENT(memory->typical), memory->name, memory->evidence));

    const char *too_small = figure_too_small(device, row);
    if (too_small)
        step_to(account, CAUSE_SMALL_BUFFER, row->value, BASIS_TYPICAL,
                pool_printf(row->pool, "a pass over %s %s",
                            SIZE(figure_condition(row, CONDITION_BUFFER_BYTES)), too_small));
    if (measurement_is(row->id, KIND_MEMORY_WEIGHTS) && row->verdict == VERDICT_OK)
        descend_to(account, CAUSE_ENGINE, row->value, BASIS_TYPICAL,
                   "each token also waits for attention, unpacking and the launches of kernels");
}

static void account_for_link(struct account *account, struct pcie_link link, double directions)
{
    struct pool *pool = account->row->pool;
    struct pcie_link best = host_link_best(account->device);
    enum basis basis = link.basis == PCIE_UNDER_LOAD ? BASIS_MEASURED : BASIS_DERIVED;
    if (link.generation < best.generation)
        descend_to(account, CAUSE_PCIE_GENERATION,
                   directions * pcie_rate(link.generation, best.width), basis,
                   pool_printf(pool, "PCIe %.0f, where the card can do %.0f", link.generation,
                               best.generation));
    if (link.width < best.width)
        descend_to(account, CAUSE_PCIE_WIDTH, directions * pcie_link_rate(link), basis,
                   pool_printf(pool, "%.0f of the card's %.0f lanes", link.width, best.width));

    struct pcie_link hop = host_link_narrowest(account->device);
    if (pcie_link_rate(hop) < pcie_link_rate(link)) {
        const char *address = facts_text(&account->device->facts, FACT_HOP_ADDRESS);
        const char *evidence =
            address ? pool_printf(pool, "the link above the switch at %s is PCIe %.0f x%.0f",
                                  address, hop.generation, hop.width)
                    : pool_printf(pool,
                                  "the way to the host is hidden, and hosts have PCIe %.0f at most",
                                  hop.generation);
        descend_to(account, CAUSE_NARROW_HOP, directions * pcie_link_rate(hop),
                   address ? BASIS_DERIVED : BASIS_TYPICAL, evidence);
        link = hop;
    }

    measurement_add_gap(
        account->row, CAUSE_ENCODING, 0, BASIS_DERIVED,
        pool_printf(
            pool,
            "already out of the peak: PCIe %.0f x%.0f signals at %s, and its %s code leaves %s",
            link.generation, link.width, RATE(pcie_raw_rate(link.generation, link.width)),
            pcie_encoding_name(link.generation), RATE(pcie_link_rate(link))));

    double left = pcie_packet_efficiency(PAYLOAD_BYTES, figure_is_host_to_device(account->row));
    descend_to(account, CAUSE_PACKET_HEADERS, account->level * left, BASIS_TYPICAL,
               pool_printf(pool, "%s with payloads of %d bytes, and nearly twice that with 128",
                           PERCENT(1 - left), PAYLOAD_BYTES));
}

/* The loss between two figures, neither of which need be where the account has got to. */
static void take_loss(struct account *account, const char *cause, double from, enum basis basis,
                      const char *evidence)
{
    double loss = fmin(from, account->level) - account->row->value;
    if (loss > 0)
        descend_to(account, cause, account->level - loss, basis, evidence);
}

static void account_for_staging(struct account *account)
{
    struct measurement *row = account->row;
    const struct measurement *pinned =
        figure_find(account->device, figure_is_host_to_device(row) ? KIND_TRANSFER_H2D_PINNED
                                                                   : KIND_TRANSFER_D2H_PINNED);
    if (!pinned)
        return;

    /* Only a pinned copy that is like this one in all else isolates the staging. */
    bool isolated =
        !figure_too_small(account->device, row) && figure_from_log(row) == figure_from_log(pinned);
    take_loss(
        account, CAUSE_PAGEABLE_STAGING, pinned->value, isolated ? BASIS_MEASURED : BASIS_TYPICAL,
        pool_printf(row->pool, "pinned copies reach %s; pageable data is also copied on the host",
                    RATE(pinned->value)));
}

static void account_for_host_copy(struct account *account)
{
    struct measurement *row = account->row;
    struct pcie_link link = pcie_link_of(account->device);
    if (link.basis == PCIE_UNKNOWN)
        return;

    enum family family = family_of(row);
    account_for_link(account, link, family == FAMILY_DUPLEX ? 2 : 1);
    if (family == FAMILY_PAGEABLE) {
        account_for_staging(account);
        return;
    }

    double healthy =
        floors[FLOOR_PINNED].typical * pcie_link_rate(host_link_narrowest(account->device));
    if (figure_too_small(account->device, row))
        take_loss(account, CAUSE_SMALL_BUFFER, healthy, BASIS_TYPICAL,
                  "a copy this short cannot hide the cost of starting it");
    else if (family == FAMILY_PINNED && figure_is_remote(account->device, row))
        take_loss(account, CAUSE_NUMA_DISTANCE, healthy, BASIS_TYPICAL,
                  pool_printf(row->pool,
                              "the buffer was on another NUMA node; from the GPU's own, copies "
                              "reach %s or more",
                              RATE(healthy)));
}

static const char *what_held_the_clock(const struct measurement *row)
{
    static const char *const causes[][2] = {
        {THROTTLE_POWER_BRAKE, ", held down by the power brake"},
        {THROTTLE_HARDWARE_THERMAL, ", held down by heat"},
        {THROTTLE_THERMAL, ", held down by heat"},
        {THROTTLE_HARDWARE_SLOWDOWN, ", held down by a hardware slowdown"},
        {THROTTLE_POWER_CAP, ", held down by the power limit"},
        {THROTTLE_APPLICATION_CLOCKS, ", held down by a clock setting"},
        {THROTTLE_SYNC_BOOST, ", held to the clock of other GPUs"},
        {THROTTLE_BOARD_LIMIT, ", held down by a limit of the board"},
        {THROTTLE_RELIABILITY, ", held down by the limit on its voltage"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(causes); i++)
        if (figure_throttled_by(row, causes[i][0]))
            return causes[i][1];
    if (!figure_throttled_by(row, THROTTLE_NONE))
        return ""; /* the driver was not asked, or gave a reason that has no words here */
    return family_of(row) == FAMILY_TENSOR
               ? "; the driver gave no reason, as is usual in a short burst of tensor work"
               : "; the driver gave no reason";
}

static void account_for_arithmetic(struct account *account)
{
    struct measurement *row = account->row;
    const struct device *device = account->device;
    double at_clock = figure_peak_at_clock(device, row);
    if (fabs(at_clock / row->peak - 1) > SAME_CLOCK)
        step_to(account, CAUSE_CLOCK, at_clock, BASIS_MEASURED,
                pool_printf(row->pool, "%s %s, against a rated %s%s", HERTZ(figure_clock(row)),
                            known(figure_condition(row, CONDITION_CLOCK))
                                ? "counted in the kernel"
                                : "sampled during the run",
                            HERTZ(figure_peak(device, row)->clock_hz),
                            at_clock < row->peak ? what_held_the_clock(row) : ""));

    const char *instruction = facts_text(&row->conditions, CONDITION_INSTRUCTION);
    int capability = device_capability(device);
    if (facts_true(&row->conditions, CONDITION_LOWER_BOUND))
        descend_to(account, CAUSE_INSTRUCTION_PATH, row->value, BASIS_TYPICAL,
                   pool_printf(row->pool, "%s is not this chip's full-rate path",
                               instruction ? instruction : "what was measured"));
    else if (capability >= 21 && capability <= LAST_KEPLER &&
             measurement_is(row->id, KIND_COMPUTE_FP32))
        descend_to(account, CAUSE_INSTRUCTION_PATH, account->level * 2 / 3, BASIS_TYPICAL,
                   floors[FLOOR_ARITHMETIC_KEPLER].evidence);
}

static const char *left_over(const struct measurement *row)
{
    if (row->disturbed)
        return "another program was using the GPU";
    if (family_of(row) == FAMILY_PAGEABLE && row->gap_count &&
        !text_equal(row->gap[row->gap_count - 1]->cause, CAUSE_PAGEABLE_STAGING))
        return "only a pinned run can tell the staging of pageable memory from a slower link";
    return NULL;
}

void gap_account(struct device *device)
{
    for (size_t i = 0; i < device->measurements.count; i++) {
        struct measurement *row = device->measurements.items[i];
        row->gap = NULL;
        row->gap_count = 0;
        if (!(row->peak > 0) ||
            !(figure_is_arithmetic(row) || figure_in(row, OF_MEMORY | OF_HOST_LINK)))
            continue;

        struct account account = {device, row, row->peak};
        if (figure_in(row, OF_MEMORY))
            account_for_memory(&account);
        else if (figure_in(row, OF_HOST_LINK))
            account_for_host_copy(&account);
        else
            account_for_arithmetic(&account);
        if (account.level != row->value || !row->gap_count)
            measurement_add_gap(row, CAUSE_UNEXPLAINED, account.level - row->value, BASIS_NONE,
                                left_over(row));
    }
}
