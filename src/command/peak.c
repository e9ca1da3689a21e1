#include "base/units.h"
#include "catalogue/catalogue.h"
#include "catalogue/pcie.h"
#include "command/command.h"

#define DRIVER_BITS_PER_CLOCK 2
#define FULL_WIDTH_LANES 16

/* The options of `peak`, as typed; NULL where not given. */
struct peak_request {
    const char *memory_clock, *pin_rate, *bus_width, *memory_type;
    const char *cores, *clock;
    const char *pcie_generation, *pcie_lanes;
};

static bool read_option(const char *option, const char *text, enum dimension dimension,
                        double *value, struct error *error)
{
    return parse_quantity(text, dimension, value, error) || fail_within(error, "%s", option);
}

static bool unknown_memory_type(struct pool *pool, const char *name, struct error *error)
{
    const char *names = NULL;
    for (size_t i = 0; i < memory_type_count; i++)
        names = pool_join(pool, names, ", ", memory_types[i].name);
    return fail(error, ERROR_INPUT, "--memory-type: '%.40s' is not one of %s", name, names);
}

static void note_convention(struct device *device, const struct memory_type *type, double pin_rate)
{
    if (!type) {
        device_add_note(device, "The clock is taken as NVIDIA's driver and deviceQuery give it, "
                                "with 2 bits a pin each clock. Spec sites quote a slower clock for "
                                "GDDR5 and later: for one of theirs, add --memory-type.");
        return;
    }
    device_add_note(device,
                    "The clock is taken as spec sites quote it for %s, with %.0f bits a pin each "
                    "clock. NVIDIA's driver would give it as %s.",
                    type->name, type->bits_per_quoted_clock,
                    quantity(pin_rate / DRIVER_BITS_PER_CLOCK, UNIT_HZ).text);
    if (pin_rate > type->fastest_gbps * 1e9)
        device_add_note(device,
                        "No %s runs at %s Gbps. If the clock is the driver's, leave --memory-type "
                        "out; if it is an \"effective\" clock, give it as --pin-rate.",
                        type->name, grouped(pin_rate / 1e9, 1).text);
}

/* Sets the pin rate, and `steps` to how it came about. */
static bool read_pin_rate(struct device *device, const struct peak_request *request,
                          double *pin_rate, const char **steps, struct error *error)
{
    const struct memory_type *type = memory_type_named(request->memory_type);
    if (request->memory_type && !type)
        return unknown_memory_type(device->pool, request->memory_type, error);
    facts_set_text(&device->facts, FACT_MEMORY_TYPE, type ? type->name : NULL, SOURCE_USER);

    const char *text = request->pin_rate ? request->pin_rate : request->memory_clock;
    const char *option = request->pin_rate ? "--pin-rate" : "--memory-clock";
    if (request->pin_rate || strcasestr(text, "bps") || strcasestr(text, "/s")) {
        if (!read_option(option, text, DIMENSION_PIN_RATE, pin_rate, error))
            return false;
        *steps = pool_printf(device->pool, "%s Gbps", grouped(*pin_rate / 1e9, 3).text);
        return true;
    }

    double clock_hz, bits_per_clock = type ? type->bits_per_quoted_clock : DRIVER_BITS_PER_CLOCK;
    if (!read_option(option, text, DIMENSION_CLOCK, &clock_hz, error))
        return false;
    *pin_rate = clock_hz * bits_per_clock;
    *steps =
        pool_printf(device->pool, "%s MHz x %.0f", grouped(clock_hz / 1e6, 6).text, bits_per_clock);
    note_convention(device, type, *pin_rate);
    return true;
}

static bool calculate_memory(struct device *device, const struct peak_request *request,
                             struct error *error)
{
    if (request->memory_clock && request->pin_rate)
        return fail(error, ERROR_INPUT, "give --memory-clock or --pin-rate, not both");
    if (!request->bus_width || !(request->memory_clock || request->pin_rate))
        return fail(error, ERROR_INPUT,
                    "memory bandwidth needs --bus-width, and --memory-clock or --pin-rate");

    double bits, pin_rate = UNKNOWN;
    const char *steps = NULL;
    if (!read_option("--bus-width", request->bus_width, DIMENSION_BITS, &bits, error) ||
        !read_pin_rate(device, request, &pin_rate, &steps, error))
        return false;
    facts_set_number(&device->facts, FACT_MEMORY_PIN_RATE, pin_rate, SOURCE_DERIVED);
    facts_set_number(&device->facts, FACT_MEMORY_BUS_BITS, bits, SOURCE_USER);
    device_set_peak(device, PEAK_MEMORY, pin_rate * bits / 8, UNIT_BYTES_PER_S, SOURCE_USER,
                    "%s x %.0f bit / 8", steps, bits);
    return true;
}

static bool calculate_flops(struct device *device, const struct peak_request *request,
                            struct error *error)
{
    if (!request->cores || !request->clock)
        return fail(error, ERROR_INPUT, "the FP32 peak needs both --cores and --clock");

    double cores, clock_hz;
    if (!read_option("--cores", request->cores, DIMENSION_COUNT, &cores, error) ||
        !read_option("--clock", request->clock, DIMENSION_CLOCK, &clock_hz, error))
        return false;
    facts_set_number(&device->facts, FACT_CORES, cores, SOURCE_USER);
    facts_set_number(&device->facts, FACT_CLOCK, clock_hz, SOURCE_USER);
    device_set_peak(device, PEAK_FP32, cores * 2 * clock_hz, UNIT_FLOPS, SOURCE_USER,
                    "%s cores x 2 x %s MHz", grouped(cores, 0).text,
                    grouped(clock_hz / 1e6, 6).text)
        ->clock_hz = clock_hz;
    device_add_note(device, "Each core does one multiply-add a clock, which counts as 2.");
    return true;
}

static const char *without_prefix(const char *text, const char *prefix)
{
    return strncasecmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : text;
}

static bool calculate_link(struct device *device, const struct peak_request *request,
                           struct error *error)
{
    if (!request->pcie_generation)
        return fail(error, ERROR_INPUT, "the PCIe peak needs --pcie-gen");

    double generation = UNKNOWN, lanes = FULL_WIDTH_LANES;
    parse_quantity(without_prefix(request->pcie_generation, "gen"), DIMENSION_COUNT, &generation,
                   NULL);
    if (!known(pcie_transfers_per_s(generation)))
        return fail(error, ERROR_INPUT, "--pcie-gen: '%.40s' is not a generation from 1 to %d",
                    request->pcie_generation, PCIE_NEWEST_GENERATION);
    if (request->pcie_lanes &&
        (!parse_quantity(without_prefix(request->pcie_lanes, "x"), DIMENSION_COUNT, &lanes, NULL) ||
         !cell_has("1 2 4 8 12 16 32", grouped(lanes, 0).text)))
        return fail(error, ERROR_INPUT,
                    "--pcie-lanes: '%.40s' is not a width such as 1, 4, 8 or 16",
                    request->pcie_lanes);

    device_set_peak(device, PEAK_HOST_LINK, pcie_rate(generation, lanes), UNIT_BYTES_PER_S,
                    SOURCE_USER, "%s", pcie_formula(device->pool, generation, lanes));
    device_add_note(device, "The PCIe figure is for one direction, before packet headers. Copies "
                            "from pinned memory reach about 75 to 88%% of it.");
    return true;
}

/* Adds one device, whose peaks have the steps as their formulas. */
static bool calculate(struct report *report, const struct peak_request *request,
                      struct error *error)
{
    bool memory =
        request->memory_clock || request->pin_rate || request->bus_width || request->memory_type;
    bool flops = request->cores || request->clock;
    bool link = request->pcie_generation || request->pcie_lanes;
    if (!memory && !flops && !link)
        return fail(error, ERROR_INPUT,
                    "nothing to calculate; give --memory-clock and --bus-width, --cores and "
                    "--clock, or --pcie-gen and --pcie-lanes");

    struct device *device = report_add_device(report, "peak:0", "Typed figures", NULL);
    return (!memory || calculate_memory(device, request, error)) &&
           (!flops || calculate_flops(device, request, error)) &&
           (!link || calculate_link(device, request, error));
}

static struct report *run_peak(struct gg_request *request, struct error *error)
{
    struct report *report = report_begin("peak");
    return report_keep_if(report, calculate(report, request->settings, error));
}

#define TEXT_IN(member) OPTION_TEXT, IN_SETTINGS(struct peak_request, member)

static const struct command_option options[] = {
    {"memory-clock", "CLOCK", "The memory clock as the driver gives it: 800MHz, 4.004GHz",
     TEXT_IN(memory_clock)},
    {"memory-type", "TYPE", "Read the memory clock as spec sites quote it for this type",
     TEXT_IN(memory_type), .hints = "gddr3 gddr5 gddr5x gddr6 gddr6x gddr7 hbm2 hbm2e hbm3 hbm3e"},
    {"pin-rate", "RATE", "The data rate of one pin, in place of the clock: 8Gbps",
     TEXT_IN(pin_rate)},
    {"bus-width", "BITS", "The width of the memory bus", TEXT_IN(bus_width)},
    {"cores", "N", "The number of FP32 cores", TEXT_IN(cores)},
    {"clock", "CLOCK", "The clock of the cores", TEXT_IN(clock)},
    {"pcie-gen", "N", "The generation of a PCIe link", TEXT_IN(pcie_generation)},
    {"pcie-lanes", "N", "The width of a PCIe link", TEXT_IN(pcie_lanes)},
    {0},
};

const struct command peak_command = {
    .name = "peak",
    .summary = "Work out a peak from figures that you type",
    .description = "Computes memory bandwidth, FP32 throughput or the rate of a PCIe link, and "
                   "shows the steps.",
    .examples = {{"gpugauge peak --memory-clock 800MHz --bus-width 512",
                  "Bandwidth from the driver's clock"},
                 {"gpugauge peak --pin-rate 8Gbps --bus-width 256", "Bandwidth from a datasheet"},
                 {"gpugauge peak --cores 1920 --clock 1.683GHz", "FP32"},
                 {"gpugauge peak --pcie-gen 4 --pcie-lanes 16", "A host link"}},
    .options = options,
    .settings_bytes = sizeof(struct peak_request),
    .run = run_peak,
    .exit_code = exit_regardless,
};
