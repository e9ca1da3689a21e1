/* Clocks, power, temperature, throttle reasons and the link, sampled while something runs. */
#ifndef GG_MEASURE_TELEMETRY_H
#define GG_MEASURE_TELEMETRY_H

#include "model/report.h"

struct telemetry;

/* Returns NULL where the device has no sensors. The other calls accept that and do nothing. */
struct telemetry *telemetry_open(const struct device *device);
void telemetry_close(struct telemetry *telemetry);

/*
 * Samples on a thread of its own between the two calls, at least once, and neither call waits long.
 * `telemetry_end` sets the CONDITION_* values that it could read: medians of the clocks and power,
 * the highest temperature, the throttle reasons seen, and, only if `read_link`, the best PCIe link.
 */
void telemetry_begin(struct telemetry *telemetry, bool read_link);
void telemetry_end(struct telemetry *telemetry, struct facts *conditions);

/* Reads the error counters now, as FACT_ECC_*, FACT_RETIRED_PAGES, FACT_REMAP* and so on. */
void telemetry_read_counters(struct telemetry *telemetry, struct facts *counters);

#endif
