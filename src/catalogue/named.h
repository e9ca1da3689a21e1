/* Cards that the user names, as devices of a report. */
#ifndef GG_CATALOGUE_NAMED_H
#define GG_CATALOGUE_NAMED_H

#include "base/error.h"
#include "model/report.h"

struct card;

/* Adds the device "card:N", with the facts and peaks of one GPU. */
struct device *describe_card(struct report *report, const struct card *card);

/*
 * `--card NAME`: names each GPU of a log that the catalogue cannot place, and settles which version
 * it is where several share its name. Call it before catalogue_apply. It checks the name in any
 * case.
 */
bool spec_assume_card(struct report *report, const char *name, struct error *error);

#endif
