/* Raising a finding, and building its sentences. */
#ifndef GG_DIAGNOSE_WORDING_H
#define GG_DIAGNOSE_WORDING_H

#include "base/units.h"
#include "diagnose/machine.h"

/* For the arguments of a printf. */
#define RATE(value) quantity(value, UNIT_BYTES_PER_S).text
#define SIZE(value) quantity(value, UNIT_BYTES).text
#define HERTZ(value) quantity(value, UNIT_HZ).text
#define WATTS(value) quantity(value, UNIT_WATTS).text
#define CELSIUS(value) quantity(value, UNIT_CELSIUS).text
#define PERCENT(value) quantity(value, UNIT_RATIO).text

/* Raises a finding on `device` or, where that is NULL, on the machine as a whole. */
struct finding *machine_add_finding(const struct machine *machine, const char *id,
                                    enum severity severity, const struct device *device,
                                    const char *summary_format, ...) PRINTF_LIKE(5, 6);

/* Raises a finding on an incident's device or host, with its remedy or else any `advice`. */
struct finding *incident_add_finding(const struct machine *whole, const struct incident *incident,
                                     const char *id, enum severity severity, const char *summary,
                                     const char *advice);

/* Each adds whole sentences to the finding that was raised last. */
void add_evidence(const struct machine *machine, const char *format, ...) PRINTF_LIKE(2, 3);
void add_advice(const struct machine *machine, const char *format, ...) PRINTF_LIKE(2, 3);

/* Adds to a text that starts as NULL, after `separator` unless it is the first phrase. */
void add_phrase(struct pool *pool, const char **text, const char *separator, const char *format,
                ...) PRINTF_LIKE(4, 5);

#endif
