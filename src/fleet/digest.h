/* The little that a fleet keeps of each report, so that its memory grows with cards alone. */
#ifndef GG_FLEET_DIGEST_H
#define GG_FLEET_DIGEST_H

#include <jansson.h>

#include "diagnose/outlier.h"
#include "fleet/outcomes.h"
#include "vendor/vendor.h"

/* A report that is this far behind the median host's says nothing of the node today. */
#define STALE_AFTER_DAYS 7

/* Settings in which like cards should agree. */
enum trait { TRAIT_DRIVER, TRAIT_LINK, TRAIT_POWER_LIMIT, TRAIT_COUNT };

/* One kind of figure of one group. */
struct series {
    const char *id;
    struct outlier_sample sample; /* without the figures of stale reports */
    struct outlier_norm norm;
};

struct card_group {
    const char *name;
    struct series **series;
    size_t series_count;
    struct card **cards; /* filled when all is read, host by host */
    size_t card_count;
};

/* Of two figures for one card, the later one counts. */
struct figure {
    struct series *series;
    const struct origin *origin;
    struct outlier_figure figure;
};

/* A finding of severity `warn` or `fail`. Its texts are in the digest's pool. */
struct complaint {
    struct finding finding;
    const struct origin *last_seen;
};

struct alarms {
    struct complaint *items;
    size_t count;
};

struct card {
    struct host *host;
    const char *id, *name, *uuid, *pci_address;
    const struct vendor *vendor;
    bool is_usable_gpu;
    struct card_group *group; /* NULL for a nameless one */
    const char *traits[TRAIT_COUNT];
    const struct origin *origin; /* of all the above */
    const struct origin *last_seen;
    struct figure *figures;
    size_t figure_count, figure_capacity;
    struct alarms alarms;
    struct outcome *outcomes;
};

struct host {
    const char *name;
    struct card **cards;
    size_t card_count;
    bool measured;
    const struct origin *newest; /* of its dated reports; one with figures comes first */
    struct alarms alarms;
    struct outcome *outcomes;
};

struct digest {
    struct pool *pool;
    json_t *host_numbers, *group_numbers; /* from a name to its place in the arrays */
    struct host **hosts;
    size_t host_count;
    struct card_group **groups;
    size_t group_count;
    json_t *texts;   /* that many reports repeat */
    double median_s; /* the date of the median host, once settled; may be unknown */
};

/* One report on its way in. */
struct intake {
    struct digest *digest;
    const struct report *report;
    const char *host;
    const struct origin *origin;
    struct pool *scratch;
};

void digest_open(struct digest *digest, struct pool *pool);
void digest_close(struct digest *digest);

/* Takes in a diagnosed report. `host` stands in where it names none. */
void digest_add(struct digest *digest, const struct report *report, const char *host, size_t file);

/* Puts everything in an order that does not depend on that of reading, and fills the groups. */
void digest_settle(struct digest *digest);

bool digest_is_stale(const struct digest *digest, const struct origin *origin);

/* The host of that name, or the report's own for NULL. It is added if it is new. */
struct host *digest_host(const struct intake *intake, const char *name);

/* A copy of `text` that lasts until the digest is closed, and is made once. NULL stays NULL. */
const char *digest_text(struct digest *digest, const char *text);

/* The number of `name` in the object `numbers`, which is `next` if it is new. */
size_t digest_number_of(json_t *numbers, const char *name, size_t next);

#endif
