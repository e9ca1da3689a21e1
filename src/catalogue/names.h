/* Card names, as drivers print them and as people type them. */
#ifndef GG_CATALOGUE_NAMES_H
#define GG_CATALOGUE_NAMES_H

#include "base/error.h"
#include "catalogue/catalogue.h"

#define NAME_BYTES 96

/* A driver's name without its vendor, letter case, spaces, punctuation or MIG suffix. */
struct name_key {
    char text[NAME_BYTES];
    bool cut_short; /* it ended with "..." */
};

struct name_key name_key(const char *driver_name); /* accepts NULL */

/* Whether a driver calls this card so. Several rows can share one name. */
bool card_has_driver_name(const struct card *card, const struct name_key *key);

/*
 * The card that a person means. Fails with ERROR_INPUT, and lists the choices if there are several
 * and no default, or the nearest names if there is none.
 */
const struct card *card_from_typed(const char *typed, struct error *error);

/* Whether a name that selected this card asks for a rebuilt one, as "4090 48GB" does. */
bool name_doubles_memory(const char *typed, const struct card *card);

/*
 * Steps through the cards whose names hold all that was typed, as "RTX 3060 Ti" holds "3060".
 * Start with `after` NULL; NULL is also the end.
 */
const struct card *next_card_fitting(const char *typed, const struct card *after);

/* Whether it has words such as "GeForce" and "RTX" and no others. */
bool name_is_only_brands(const char *typed);

#endif
