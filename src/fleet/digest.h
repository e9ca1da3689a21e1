/* The little that a fleet keeps of each report, so that its memory grows with cards alone. */
#ifndef GG_FLEET_DIGEST_H
#define GG_FLEET_DIGEST_H

#include <jansson.h>

#include "diagnose/outlier.h"
#include "model/checks.h"
#include "vendor/vendor.h"

/* A report that is this far behind the median host's says nothing of the node today. */
#define STALE_AFTER_DAYS 7

/* Which report something came from. */
struct origin {
    double created_s; /* since 1970; unknown for a log */
    size_t file;
    bool measured; /* it holds a figure */
};

/* An undated report is older than any other. Any is newer than NULL. */
static inline bool origin_is_newer(const struct origin *origin, const struct origin *than)
{
    return !than || known_or(origin->created_s, -INFINITY) > known_or(than->created_s, -INFINITY);
}

/* As origin_is_newer, but a report with figures comes before any without. */
static inline bool origin_outranks(const struct origin *origin, const struct origin *than)
{
    return than && origin->measured != than->measured ? origin->measured
                                                      : origin_is_newer(origin, than);
}

/* How one check of a card or host came out, over all the files that list it. */
struct check_outcome {
    enum check_status worst;
    const struct origin *passed, *lacked; /* the newest that passed it, and that needed it */
    const char *reason;                   /* NULL unless some file left it undone */
};

/* Settings in which like cards should agree. */
enum trait { TRAIT_DRIVER, TRAIT_VBIOS, TRAIT_LINK, TRAIT_NETWORK, TRAIT_POWER_LIMIT, TRAIT_COUNT };

/* The facts that count what a card has corrected or repaired. */
#define WEAR_COUNTS 7
extern const char *const wear_facts[WEAR_COUNTS];

/* One kind of figure of one group. */
struct group_series {
    const char *id;
    struct outlier_sample sample; /* without the figures of stale reports */
    struct outlier_norm norm;
};

struct card_group {
    const char *name;
    struct group_series **series;
    size_t series_count;
    struct fleet_card **cards; /* filled when all is read, host by host */
    size_t card_count;
};

/* Of two figures for one card, the later one counts. */
struct card_figure {
    struct group_series *series;
    const struct origin *origin;
    struct outlier_figure figure;
};

/* A finding of severity `warn` or `fail`. Its texts belong to the digest. */
struct kept_finding {
    struct finding finding;
    const struct origin *last_seen;
};

struct kept_findings {
    struct kept_finding *items;
    size_t count;
};

struct fleet_card {
    struct host *host;
    const char *id, *name, *uuid, *serial, *pci_address;
    const struct vendor *vendor;
    bool is_usable_gpu;
    struct card_group *group; /* NULL for a nameless one */
    const char *traits[TRAIT_COUNT];
    double wear[WEAR_COUNTS];
    const struct origin *origin; /* of all the above */
    const struct origin *last_seen;
    struct card_figure *figures;
    size_t figure_count;
    struct kept_findings findings;
    struct check_outcome *outcomes; /* in the order of check_kinds; other cards may share them */
};

struct host {
    const char *name;
    struct fleet_card **cards;
    size_t card_count;
    size_t gpu_count;                   /* of the usable ones, once settled */
    const struct fleet_card *first_gpu; /* likewise; may be NULL */
    bool measured;
    const struct origin *newest; /* of its dated reports; one with figures comes first */
    struct kept_findings findings;
    struct check_outcome *outcomes; /* in the order of check_kinds */
};

struct digest {
    struct pool *pool;
    json_t *host_numbers, *group_numbers; /* from a name to its place in the arrays */
    struct host **hosts;
    size_t host_count;
    struct card_group **groups;
    size_t group_count;
    struct pair_run **pair_runs;
    size_t pair_run_count;
    json_t *texts;   /* its keys: see digest_text */
    double median_s; /* the date of the median host, once settled; may be unknown */
};

/* The report that is being added to the digest. */
struct intake {
    struct digest *digest;
    const struct report *report;
    const char *host;
    const struct origin *origin;
    struct pool *scratch;
    bool only_pairs; /* its figures were all of pairs of hosts, which the fleet judges itself */
};

/* Takes in a diagnosed report, and may change it. `host` stands in where it names none. */
void digest_add(struct digest *digest, struct report *report, const char *host, size_t file);

/* Puts everything in an order that does not depend on that of reading, and fills the groups. */
void digest_settle(struct digest *digest);

bool digest_is_stale(const struct digest *digest, const struct origin *origin);

/* The host of that name, or the report's own for NULL. It is added if it is new. */
struct host *digest_host(const struct intake *intake, const char *name);

/* Keeps the report's own findings, checks and verdict. `cards` are those of its devices. */
void digest_add_verdicts(const struct intake *intake, struct fleet_card *const *cards);

bool host_has_finding(const struct host *host, const char *id);

/* A lasting copy of a text that many cards share, which is stored once. NULL stays NULL. */
const char *digest_text(struct digest *digest, const char *text);

/* The number of `name` in the object `numbers`, which is `next` if it is new. */
size_t digest_number_of(json_t *numbers, const char *name, size_t next);

/* One for each row of check_kinds. The copy of NULL has seen no check. */
struct check_outcome *outcomes_copy(struct pool *pool, const struct check_outcome *outcomes);
bool outcomes_equal(const struct check_outcome *a, const struct check_outcome *b);

/* Takes in `check`, whose reason must outlive `outcomes`. The order of calls does not matter. */
void outcomes_add(struct check_outcome *outcomes, const struct check *check,
                  const struct origin *origin);

/*
 * Lists the checks of a settled digest, and those that the report's findings warn or fail. One
 * entry with no host stands for all that passed a check, or for a check that was made nowhere.
 * The fleet's own checks are `reports`, and `gpu-count` and `like-cards` if it could make them.
 */
void fleet_list_checks(const struct digest *digest, bool counted_gpus, bool compared_cards,
                       struct report *report);

#endif
