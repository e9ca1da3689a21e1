/* What a device should deliver: the catalogue and the peak formulas, applied to a report. */
#ifndef GG_CATALOGUE_APPLY_H
#define GG_CATALOGUE_APPLY_H

#include "base/error.h"
#include "model/report.h"

/*
 * Adds the facts that the device's architecture and catalogue row give, never replacing what a
 * driver or a log said. Then computes its peaks, and sets the `peak` of each measurement. It may be
 * called again after more facts or measurements have arrived.
 */
void catalogue_apply(struct device *device);

struct card;

/* Adds the device "card:N", with the facts and peaks of one GPU. */
struct device *describe_card(struct report *report, const struct card *card);

/* Likewise, with the memory of a rebuilt card if that is the size that was typed. */
struct device *describe_typed_card(struct report *report, const struct card *card,
                                   const char *typed);

/*
 * `--card NAME`: names each GPU of a log that the catalogue cannot place, and settles which version
 * it is where several share its name. Call it before catalogue_apply. It checks the name in any
 * case.
 */
bool spec_assume_card(struct report *report, const char *name, struct error *error);

#endif
