/* The peaks that scale with the clock: arithmetic, tensor cores and shared memory. */
#include "base/units.h"
#include "catalogue/subject.h"

/* One kind of work, as the formula shows it: SMs x per_clock NOUN x operations x clock. */
struct rate {
    const char *peak_id, *unit;
    const char *column; /* of the architecture */
    double per_clock;
    const char *noun;
    double operations; /* of each; 1 is left out of the formula */
    double divisor;    /* by which this product is capped; unknown if it is not */
    double clock_hz;   /* unknown for the device's own */
    bool unconfirmed;
};

/* Whether the SM count or the clock came from the catalogue, and may not be this board's. */
static bool shape_is_doubtful(const struct subject *subject)
{
    const struct card *card = subject->card;
    bool listed = text_equal(subject_source(subject, FACT_SM_COUNT, FACT_CLOCK), SOURCE_CATALOGUE);
    if (listed && (card_is(card, TRAIT_LAPTOP) || card_is(card, TRAIT_VARIES)))
        return true;
    for (size_t i = 0; card && listed && i < subject->identity.version_count; i++) {
        const struct card *version = subject->identity.versions[i];
        if (version->cores * version->boost_mhz != card->cores * card->boost_mhz)
            return true;
    }

    /* Some Jetsons report less than the clock that they run at, and mining cards are capped. */
    return subject_doubts(subject, FACT_SM_COUNT, "sm_count") ||
           subject_doubts(subject, FACT_CLOCK, "boost_mhz") || subject_is_named(subject, "CMP ") ||
           (card && card_is_integrated(card) &&
            device_positive(subject->device, FACT_CLOCK) < 0.95 * card->boost_mhz * 1e6);
}

/* `peak` is NULL where its value was unknown. */
static void qualify(struct peak *peak, double clock_hz, bool unconfirmed)
{
    if (peak) {
        peak->clock_hz = clock_hz;
        peak->unconfirmed = unconfirmed;
    }
}

static void add_rate(const struct subject *subject, struct rate rate)
{
    struct pool *pool = subject->device->pool;
    double sm_count = device_positive(subject->device, FACT_SM_COUNT);
    double clock_hz = known_or(rate.clock_hz, device_positive(subject->device, FACT_CLOCK));
    double divisor = known_or(rate.divisor, 1);
    double value = sm_count * rate.per_clock * rate.operations * clock_hz / divisor;
    if (!(value > 0))
        return;

    struct peak *peak = device_set_peak(
        subject->device, rate.peak_id, value, rate.unit,
        subject_source(subject, FACT_SM_COUNT, FACT_CLOCK), "%.0f %s%s x %s %s%s x %s MHz%s",
        sm_count, gpu_unit_noun(subject->device), sm_count == 1 ? "" : "s",
        grouped(rate.per_clock, 0).text, rate.noun,
        rate.operations == 1 ? "" : pool_printf(pool, " x %.0f", rate.operations),
        grouped(clock_hz / 1e6, 1).text, divisor == 1 ? "" : pool_printf(pool, " / %g", divisor));
    qualify(peak, clock_hz,
            rate.unconfirmed || shape_is_doubtful(subject) ||
                cell_has(subject->architecture->unconfirmed, rate.column));
}

static void add_plain_rate(const struct subject *subject, const char *peak_id, const char *unit,
                           const char *column, double per_clock, const char *noun,
                           double operations)
{
    add_rate(subject, (struct rate){peak_id, unit, column, per_clock, noun, operations, UNKNOWN,
                                    UNKNOWN, false});
}

static void add_published_peak(const struct subject *subject, const char *peak_id, double tflops,
                               bool unconfirmed)
{
    struct peak *peak =
        device_set_peak(subject->device, peak_id, tflops * 1e12, UNIT_FLOPS, SOURCE_CATALOGUE,
                        "published: %s TFLOP/s", grouped(tflops, 3).text);
    qualify(peak, subject->card->boost_mhz * 1e6, unconfirmed);
}

/* The FP32 rate over the FP64 rate, where this product has less than its architecture. */
static double fp64_cap(const struct subject *subject)
{
    const struct architecture *architecture = subject->architecture;
    const struct card *card = subject->card;
    double uncapped = architecture->cores_per_sm / architecture->fp64;
    if (!card) {
        double cap =
            fmax(device_positive(subject->device, FACT_FP32_TO_FP64),
                 subject_is_named(subject, "GeForce") ? architecture->geforce_fp64_ratio : UNKNOWN);
        return cap > uncapped ? cap : UNKNOWN;
    }

    /* Nothing reports a Titan's switch, but the rate shows that it is on. */
    double capped_rate = device_peak(subject->device, PEAK_FP32) / card->fp64_ratio;
    bool switched_on =
        card_is(card, TRAIT_FP64_SWITCH) &&
        measurements_value(&subject->device->measurements, KIND_COMPUTE_FP64) > 2 * capped_rate;
    return switched_on ? UNKNOWN : card->fp64_ratio;
}

static void add_fp64_peak(const struct subject *subject)
{
    const struct architecture *architecture = subject->architecture;
    if (card_is(subject->card, TRAIT_FP64_CUT)) {
        if (!device_mig_profile(subject->device))
            add_published_peak(subject, PEAK_FP64, subject->card->published_fp64, true);
        return;
    }
    if (architecture->fp64 == 0)
        return;

    /* Where FP64 is fast, an unlisted product may be one of those that are capped. */
    bool may_be_capped = !subject->card && architecture->cores_per_sm / architecture->fp64 <= 3;
    double cap = fp64_cap(subject);
    add_rate(subject,
             (struct rate){PEAK_FP64, UNIT_FLOPS, "fp64",
                           known(cap) ? architecture->cores_per_sm : architecture->fp64,
                           known(cap) ? "cores" : "FP64 units", 2, cap, UNKNOWN, may_be_capped});
}

/* Ampere and later skip two zeros in four. The B300's faster FP4 is for dense products alone. */
static void add_sparse_rate(const struct subject *subject, struct rate rate)
{
    if (text_equal(rate.peak_id, PEAK_TENSOR_FP4))
        rate.per_clock = fmin(rate.per_clock, 2 * subject->architecture->tensor_fp8);
    rate.peak_id = pool_printf(subject->device->pool, "tensor.sparse%s", strchr(rate.peak_id, '.'));
    rate.operations = 2;
    add_rate(subject, rate);
}

static void add_tensor_peaks(const struct subject *subject)
{
    const struct architecture *architecture = subject->architecture;
    const struct card *card = subject->card;
    bool half_rate = card ? card_is(card, TRAIT_HALF_RATE_ACCUMULATE)
                          : cell_has(architecture->traits, TRAIT_HALF_RATE_GEFORCE) &&
                                subject_is_named(subject, "GeForce");
    double cut = card_is(card, TRAIT_QUARTER_RATE_TENSOR) ? 4 : 1;
    double accumulate_cut = half_rate ? 2 : cut;

    /* Data-centre cards are rated at a lower clock for these types than for FP32 and FP64. */
    double clock_hz = device_positive(subject->device, FACT_CLOCK);
    bool own_clock = card && card->tensor_mhz * 1e6 < clock_hz;
    if (own_clock)
        clock_hz = card->tensor_mhz * 1e6;
    bool doubt =
        !card || card_doubts(card, "traits") || (own_clock && card_doubts(card, "tensor_mhz"));

    /* clang-format off */
    const struct rate rates[] = {
        {PEAK_TENSOR_FP16, UNIT_FLOPS, "tensor_fp16", architecture->tensor_fp16, "FLOP", 1, accumulate_cut, clock_hz, doubt},
        {PEAK_TENSOR_BF16, UNIT_FLOPS, "tensor_bf16", architecture->tensor_bf16, "FLOP", 1, accumulate_cut, clock_hz, doubt},
        {PEAK_TENSOR_TF32, UNIT_FLOPS, "tensor_tf32", architecture->tensor_tf32, "FLOP", 1, accumulate_cut, clock_hz, doubt},
        {PEAK_TENSOR_FP8, UNIT_FLOPS, "tensor_fp8", architecture->tensor_fp8, "FLOP", 1, accumulate_cut, clock_hz, doubt},
        {PEAK_TENSOR_FP4, UNIT_FLOPS, "tensor_fp4", architecture->tensor_fp4, "FLOP", 1, cut, clock_hz, doubt},
        {PEAK_TENSOR_INT8, UNIT_OPS, "tensor_int8", architecture->tensor_int8, "OP", 1, cut, clock_hz, doubt},
    };
    /* clang-format on */
    for (size_t i = 0; i < ARRAY_SIZE(rates); i++)
        add_rate(subject, rates[i]);
    if (!card_is(card, TRAIT_FP64_CUT))
        add_rate(subject, (struct rate){PEAK_TENSOR_FP64, UNIT_FLOPS, "tensor_fp64",
                                        architecture->tensor_fp64, "FLOP", 1, 1, UNKNOWN, !card});
    for (size_t i = 0; i < ARRAY_SIZE(rates) && device_capability(subject->device) >= 80; i++)
        add_sparse_rate(subject, rates[i]);
}

static void add_nvidia_peaks(const struct subject *subject)
{
    const struct architecture *rates = subject->architecture;
    add_plain_rate(subject, PEAK_FP32, UNIT_FLOPS, "cores_per_sm", rates->cores_per_sm, "cores", 2);
    add_fp64_peak(subject);
    add_plain_rate(subject, PEAK_FP16, UNIT_FLOPS, "fp16", rates->fp16, "FP16 lanes", 2);
    add_plain_rate(subject, PEAK_INT32, UNIT_OPS, "int32", rates->int32, "INT32 units", 2);
    add_plain_rate(subject, PEAK_INT8, UNIT_OPS, "dp4a", rates->dp4a, "dp4a units", 8);
    if (facts_number(&subject->device->facts, FACT_TENSOR_CORES) > 0)
        add_tensor_peaks(subject);
    add_plain_rate(subject, PEAK_SHARED, UNIT_BYTES_PER_S, "shared_bytes", rates->shared_bytes, "B",
                   1);
}

static bool chip_shape_is_doubtful(const struct subject *subject)
{
    const struct card *card = subject->card;
    for (size_t i = 0; card && i < subject->identity.version_count; i++)
        if (subject->identity.versions[i]->boost_mhz != card->boost_mhz)
            return true;
    return !card || card_is(card, TRAIT_LAPTOP) || card_is(card, TRAIT_VARIES) ||
           card_doubts(card, "boost_mhz");
}

/* The clock that these drivers give may be under the boost clock or over it, so a row's comes
 * first. */
static void add_chip_peaks(const struct subject *subject)
{
    struct device *device = subject->device;
    const struct chip *chip = subject->chip;
    const struct card *card = subject->card;
    double units = subject_unit_count(subject);
    double clock_hz = card ? card->boost_mhz * 1e6
                           : known_or(device_positive(device, FACT_CLOCK),
                                      device_positive(device, FACT_CLOCK_MAX));
    double fp64 = card ? known_or(chip->fp32 / card->fp64_ratio, chip->fp64) : chip->fp64;

    const struct {
        const char *peak_id, *unit, *column;
        double operations;
    } rates[] = {
        {PEAK_FP32, UNIT_FLOPS, "fp32", 2 * chip->fp32},
        {PEAK_FP64, UNIT_FLOPS, "fp64", 2 * fp64},
        {PEAK_FP16, UNIT_FLOPS, "fp16", 2 * chip->fp16},
        {PEAK_TENSOR_FP16, UNIT_FLOPS, "tensor_fp16", chip->tensor_fp16},
        {PEAK_TENSOR_BF16, UNIT_FLOPS, "tensor_bf16", chip->tensor_bf16},
        {PEAK_TENSOR_TF32, UNIT_FLOPS, "tensor_tf32", chip->tensor_tf32},
        {PEAK_TENSOR_FP8, UNIT_FLOPS, "tensor_fp8", chip->tensor_fp8},
        {PEAK_TENSOR_INT8, UNIT_OPS, "tensor_int8", chip->tensor_int8},
        {PEAK_TENSOR_FP64, UNIT_FLOPS, "tensor_fp64", chip->tensor_fp64},
    };
    for (size_t i = 0; i < ARRAY_SIZE(rates); i++) {
        double value = units * rates[i].operations * clock_hz;
        if (!(value > 0))
            continue;
        struct peak *peak =
            device_set_peak(device, rates[i].peak_id, value, rates[i].unit,
                            card ? SOURCE_CATALOGUE : SOURCE_DERIVED,
                            "%.0f %ss x %s operations x %s MHz", units, gpu_unit_noun(device),
                            grouped(rates[i].operations, 0).text, grouped(clock_hz / 1e6, 0).text);
        qualify(peak, clock_hz,
                chip_shape_is_doubtful(subject) || cell_has(chip->unconfirmed, rates[i].column));
    }
}

static void add_cpu_peak(const struct subject *subject, const char *peak_id, double per_clock)
{
    double cores = device_positive(subject->device, FACT_CORES);
    double clock_hz = device_positive(subject->device, FACT_CLOCK);
    if (device_find_peak(subject->device, peak_id))
        return;
    struct peak *peak = device_set_peak(
        subject->device, peak_id, cores * per_clock * 2 * clock_hz, UNIT_FLOPS, SOURCE_DERIVED,
        "%.0f cores x %.0f lanes x 2 x %s MHz", cores, per_clock, grouped(clock_hz / 1e6, 0).text);
    qualify(peak, clock_hz, true); /* the clock falls as more cores and wider vectors are used */
}

static void add_cpu_peaks(const struct subject *subject)
{
    double per_clock = device_positive(subject->device, FACT_FP32_PER_CLOCK);
    add_cpu_peak(subject, PEAK_FP32, per_clock);
    add_cpu_peak(subject, PEAK_FP64, per_clock / 2);
    if (device_find_peak(subject->device, PEAK_MEMORY))
        return;
    subject_note(subject, device_find_peak(subject->device, PEAK_FP32)
                              ? "The peak of this CPU's memory cannot be known, since the system "
                                "does not tell its channels and speed."
                              : "This CPU's peaks cannot be known, since the system does not tell "
                                "its memory channels, vector units and clock under load.");
}

void subject_add_compute_peaks(const struct subject *subject)
{
    if (device_is_cpu(subject->device))
        add_cpu_peaks(subject);
    else if (subject->architecture)
        add_nvidia_peaks(subject);
    else if (subject->chip)
        add_chip_peaks(subject);
}
