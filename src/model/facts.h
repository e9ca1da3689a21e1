/* Named values: what a device is, or the conditions under which a figure was taken. */
#ifndef GG_MODEL_FACTS_H
#define GG_MODEL_FACTS_H

#include "base/pool.h"

#define SOURCE_DRIVER "driver"
#define SOURCE_SYSTEM "system" /* sysfs, hwloc or the CPU itself */
#define SOURCE_LOG "log"
#define SOURCE_CATALOGUE "catalogue"
#define SOURCE_DERIVED "derived"
#define SOURCE_USER "user"

enum fact_type { FACT_IS_NUMBER, FACT_IS_TEXT, FACT_IS_FLAG };

struct fact {
    const char *id;
    enum fact_type type;
    double number; /* a flag is 0 or 1 */
    const char *text;
    const char *source; /* NULL for conditions */
};

struct facts {
    struct pool *pool;
    struct fact *items;
    size_t count;
};

/* Setters copy their strings and replace an earlier value. An unknown value changes nothing. */
void facts_set_number(struct facts *facts, const char *id, double number, const char *source);
void facts_set_text(struct facts *facts, const char *id, const char *text, const char *source);
void facts_set_flag(struct facts *facts, const char *id, bool flag, const char *source);
void facts_set(struct facts *facts, const struct fact *fact);
void facts_set_all(struct facts *facts, const struct facts *from);
void facts_remove(struct facts *facts, const char *id);

/* The pointer holds until the next change of `facts`. */
struct fact *facts_find(const struct facts *facts, const char *id);
double facts_number(const struct facts *facts, const char *id);    /* or UNKNOWN */
const char *facts_text(const struct facts *facts, const char *id); /* or NULL */
bool facts_true(const struct facts *facts, const char *id);        /* false when unknown */
bool facts_false(const struct facts *facts, const char *id);       /* false when unknown */

/* Whether a text of comma-separated words, such as CONDITION_THROTTLE, has this one. */
bool facts_has_word(const struct facts *facts, const char *id, const char *word);
void facts_add_word(struct facts *facts, const char *id, const char *word, const char *source);

#endif
