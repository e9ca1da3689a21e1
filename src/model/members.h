/*
 * The members of the report's structs and their keys in JSON, as tables. Writing, reading and
 * copying all walk these, so a new member is one new row.
 */
#ifndef GG_MODEL_MEMBERS_H
#define GG_MODEL_MEMBERS_H

#include "model/report.h"

enum member_type {
    MEMBER_POOL,
    MEMBER_ID, /* a text that is the record's key in a MEMBER_MAP */
    MEMBER_TEXT,
    MEMBER_NUMBER,
    MEMBER_FLAG,
    MEMBER_CHOICE,
    MEMBER_ANSWER,
    MEMBER_FACTS,      /* {"id": {"value": 1, "source": "driver"}} */
    MEMBER_CONDITIONS, /* {"id": 1} */
    MEMBER_OTHER_KEYS, /* conditions that stand among the record's own keys; the last member */
    MEMBER_TEXTS,
    MEMBER_NUMBERS,
    MEMBER_RECORD, /* a pointer to one, or NULL */
    MEMBER_LIST,   /* of pointers to records */
    MEMBER_MAP,    /* the same, written as an object */
};

enum presence {
    IF_SET,   /* left out when unknown, false or empty */
    ALWAYS,   /* written even so */
    REQUIRED, /* and a report without it is refused */
};

struct member {
    const char *key;
    enum member_type type;
    enum presence presence;
    size_t offset;
    size_t count_offset;         /* of the lists */
    const struct record *record; /* of MEMBER_RECORD, MEMBER_LIST and MEMBER_MAP */
    const char *const *words;    /* of MEMBER_CHOICE: by value, and then NULL */
};

struct record {
    size_t bytes;
    const struct member *members;
    size_t member_count;
};

extern const struct record report_record, device_record, link_record, measurement_record,
    peak_record, finding_record, check_record, node_record;
extern const struct record profile_record, account_entry_record, profiled_kernel_record,
    profiled_gpu_record, profile_step_record, profile_advice_record;

/* The words of the saved report, by the value of the enum. */
extern const char *const status_names[], *const verdict_names[];
extern const char *const severity_names[], *const check_status_names[];
extern const char *const bound_names[], *const time_cause_names[];

/* NOLINTBEGIN(bugprone-macro-parentheses): `member` is a name that is declared. */
#define FOR_EACH_MEMBER(member, record)                                                            \
    for (const struct member *member = (record)->members;                                          \
         member < (record)->members + (record)->member_count; member++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* The member at `offset` of `object`, as an lvalue of `type`. */
#define MEMBER_AT(type, object, offset) (*(type *)((char *)(object) + (offset)))

/* An empty record: its numbers unknown, and its own allocations coming from `pool`. */
void *record_new(const struct record *record, struct pool *pool);

/* Where a record that stands in a MEMBER_MAP keeps its key. */
const char **record_id(const struct record *record, const void *object);

/* Any list is an array of slots, and each slot is like an object with this one member. */
struct member member_in_slot(const struct member *list);
void *member_slot(const struct member *list, const void *object, size_t index);
void *member_add_slot(const struct member *list, void *object, struct pool *pool);

/* An item of a MEMBER_LIST or a MEMBER_MAP. */
void *member_item(const struct member *member, const void *object, size_t index);

static inline size_t member_length(const struct member *member, const void *object)
{
    return MEMBER_AT(const size_t, object, member->count_offset);
}

#endif
