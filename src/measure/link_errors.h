/* Counts the errors that a GPU's links make while a job works them. */
#ifndef GG_MEASURE_LINK_ERRORS_H
#define GG_MEASURE_LINK_ERRORS_H

#include "model/report.h"

enum links_worked { HOST_LINK, ALL_LINKS };

/* The counts of the driver and of the system now, in the device's pool. */
struct facts link_errors_read(const struct device *device, enum links_worked links);

/* Reads them again, and adds what has risen since `before` to the device's FACT_NEW_*. */
void link_errors_record(struct device *device, enum links_worked links, const struct facts *before);

#endif
