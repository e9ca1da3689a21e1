/* The arithmetic of `peak`, for figures that a person types. */
#ifndef GG_COMMAND_PEAK_H
#define GG_COMMAND_PEAK_H

#include "command/request.h"

/* The options of `peak`, as typed; NULL where not given. */
struct peak_request {
    const char *memory_clock, *pin_rate, *bus_width, *memory_type;
    const char *cores, *clock;
    const char *pcie_generation, *pcie_lanes;
};

/* Adds one device, whose peaks have the steps as their formulas. */
bool spec_calculate(struct report *report, const struct peak_request *request, struct error *error);

#endif
