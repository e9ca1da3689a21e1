/*
 * The commands that need no driver. Each fills an empty report, which needs no diagnosis. All fail
 * with ERROR_INPUT: a name with several meanings lists them, and an unknown one gets the nearest.
 */
#ifndef GG_CATALOGUE_COMMANDS_H
#define GG_CATALOGUE_COMMANDS_H

#include "base/error.h"
#include "model/report.h"

/* `spec NAME`: one device, with the figures of one GPU. */
bool spec_describe(struct report *report, const char *name, struct error *error);

/* `spec --list`: a device for each row of the catalogue. */
void spec_list(struct report *report);

/*
 * `--card NAME`: names each GPU of a log that the catalogue cannot place, and settles which version
 * it is where several share its name. Call it before catalogue_apply. It checks the name in any
 * case.
 */
bool spec_assume_card(struct report *report, const char *name, struct error *error);

/* The options of `peak`, as typed; NULL where not given. */
struct peak_request {
    const char *memory_clock, *pin_rate, *bus_width, *memory_type;
    const char *cores, *clock;
    const char *pcie_generation, *pcie_lanes;
};

/* `peak`: one device, whose peaks have the steps as their formulas. */
bool spec_calculate(struct report *report, const struct peak_request *request, struct error *error);

/*
 * `compare`: add the columns in the order of the arguments, then finish.
 *
 * compare_name_length says how many of the leading `words` make one name, so that `2x k40` and
 * `3060 ti` need no quotes. It is at least 1.
 */
size_t compare_name_length(const char *const *words, size_t count);
bool compare_add_card(struct report *report, const char *name, struct error *error);

/* Adds every device of a live run, saved report or log. `label` is the argument, as typed. */
bool compare_add_report(struct report *report, const struct report *from, const char *label,
                        struct error *error);

/* Makes the rows and the reading. Fails with fewer than two columns. */
bool compare_finish(struct report *report, struct error *error);

#endif
