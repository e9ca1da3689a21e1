/* Quantities as text. Reports hold base units, and only this file scales them for reading. */
#ifndef GG_BASE_UNITS_H
#define GG_BASE_UNITS_H

#include "base/common.h"

#define UNIT_BYTES "B"
#define UNIT_BYTES_PER_S "B/s"
#define UNIT_FLOPS "FLOP/s"
#define UNIT_OPS "OP/s"
#define UNIT_TOKENS_PER_S "tokens/s"
#define UNIT_HZ "Hz"
#define UNIT_SECONDS "s"
#define UNIT_WATTS "W"
#define UNIT_CELSIUS "C"
#define UNIT_RATIO "ratio" /* a fraction, shown as a percentage */

enum unit_system { UNITS_SI, UNITS_IEC };

/* Returned by value, so that `quantity(...).text` can be an argument of printf. */
struct quantity_text {
    char text[48];
};

/*
 * "3,230 GB/s", "66.1 TFLOP/s", "79.2 GiB", "1,980 MHz", "9.40 µs", "96%", or "unknown".
 * `system` affects B/s alone: capacities are always binary. A NULL unit gives a plain number.
 */
struct quantity_text quantity_in(double value, const char *unit, enum unit_system system);
struct quantity_text quantity(double value, const char *unit); /* in UNITS_SI */

/* "16,896", "102.4": groups of thousands, and at most `decimals` places. */
struct quantity_text grouped(double value, int decimals);

#endif
