#include "base/units.h"

struct scale {
    double factor;
    const char *name;
    double from; /* the least value, in this scale, that is shown in it */
};

/* Memory rates stay in GB/s and clocks in MHz, as datasheets print them. */
static const struct scale decimal_rates[] = {
    {1e9, "GB/s", 0.1}, {1e6, "MB/s", 1}, {1e3, "kB/s", 1}, {1, "B/s", 0}};
static const struct scale binary_rates[] = {
    {0x1p30, "GiB/s", 0.1}, {0x1p20, "MiB/s", 1}, {0x1p10, "KiB/s", 1}, {1, "B/s", 0}};
static const struct scale capacities[] = {
    {0x1p40, "TiB", 1}, {0x1p30, "GiB", 1}, {0x1p20, "MiB", 1}, {0x1p10, "KiB", 1}, {1, "B", 0}};
static const struct scale flops[] = {
    {1e12, "TFLOP/s", 1}, {1e9, "GFLOP/s", 1}, {1e6, "MFLOP/s", 1}, {1, "FLOP/s", 0}};
static const struct scale operations[] = {
    {1e12, "TOP/s", 1}, {1e9, "GOP/s", 1}, {1e6, "MOP/s", 1}, {1, "OP/s", 0}};
static const struct scale clocks[] = {{1e6, "MHz", 1}, {1, "Hz", 0}};
static const struct scale times[] = {
    {1, "s", 1}, {1e-3, "ms", 1}, {1e-6, "µs", 1}, {1e-9, "ns", 0}};

static const struct unit {
    const char *name;
    const struct scale *scales;
    bool keeps_zeros; /* "49.0 GB/s" shows its precision, while "50 MiB" is exact */
} units[] = {
    {UNIT_BYTES_PER_S, decimal_rates, true},
    {UNIT_BYTES, capacities, false},
    {UNIT_FLOPS, flops, true},
    {UNIT_OPS, operations, true},
    {UNIT_HZ, clocks, false},
    {UNIT_SECONDS, times, true},
};

static struct quantity_text digits(double value, int decimals, bool keeps_zeros)
{
    struct quantity_text result = {"unknown"};
    if (!known(value))
        return result;
    if (fabs(value) >= 1e15) {
        snprintf(result.text, sizeof(result.text), "%.3g", value);
        return result;
    }

    char plain[32], *end = result.text;
    int length = snprintf(plain, sizeof(plain), "%.*f", decimals > 9 ? 9 : decimals, fabs(value));
    while (!keeps_zeros && strchr(plain, '.') && strchr("0.", plain[length - 1]))
        plain[--length] = '\0';

    if (value < 0 && strpbrk(plain, "123456789"))
        *end++ = '-';
    size_t whole = strcspn(plain, ".");
    for (size_t i = 0; plain[i]; i++) {
        if (i > 0 && i < whole && (whole - i) % 3 == 0)
            *end++ = ',';
        *end++ = plain[i];
    }
    *end = '\0';
    return result;
}

struct quantity_text grouped(double value, int decimals)
{
    return digits(value, decimals, false);
}

static struct quantity_text with_name(double value, bool keeps_zeros, const char *space,
                                      const char *name)
{
    int decimals = fabs(value) >= 99.95 ? 0 : fabs(value) >= 9.995 ? 1 : 2;
    struct quantity_text result;
    snprintf(result.text, sizeof(result.text), "%.24s%.1s%.20s",
             digits(value, decimals, keeps_zeros).text, space, name);
    return result;
}

struct quantity_text quantity_in(double value, const char *unit, enum unit_system system)
{
    if (!known(value) || !unit || !*unit)
        return grouped(value, 2);
    if (text_equal(unit, UNIT_RATIO))
        return with_name(fabs(value) < 0.1 ? round(value * 1000) / 10 : round(value * 100), false,
                         "", "%");
    if (text_equal(unit, UNIT_CELSIUS))
        return with_name(value, false, " ", "°C");

    for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
        if (!text_equal(unit, units[i].name))
            continue;
        const struct scale *scale = units[i].scales;
        if (scale == decimal_rates && system == UNITS_IEC)
            scale = binary_rates;
        while (fabs(value) < scale->from * scale->factor)
            scale++;
        return with_name(value / scale->factor, units[i].keeps_zeros, " ", scale->name);
    }
    return with_name(value, false, " ", unit);
}

struct quantity_text quantity(double value, const char *unit)
{
    return quantity_in(value, unit, UNITS_SI);
}
