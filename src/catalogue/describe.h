/* A row of the catalogue as a device of a report. */
#ifndef GG_CATALOGUE_DESCRIBE_H
#define GG_CATALOGUE_DESCRIBE_H

#include "catalogue/catalogue.h"
#include "model/report.h"

/* Adds the device "card:N", with the facts and peaks of one GPU. */
struct device *describe_card(struct report *report, const struct card *card);

#endif
