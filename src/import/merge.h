/* What is kept when a text says two things of one GPU or link. A fault always is. */
#ifndef GG_IMPORT_MERGE_H
#define GG_IMPORT_MERGE_H

#include "model/report.h"

#define REPEATS_KEPT_WHOLE 16 /* figures of one id on one GPU or link */

struct omissions {
    size_t harmless; /* figures that lie between two like ones which were kept */
    size_t unread;   /* figures and GPUs that there was no room for, and that could be a fault */
};

/* Sets the fact, unless it counts or flags a fault and is worse already. */
void merge_fact(struct facts *to, const struct fact *fact);

/* Adds a word to FACT_THROTTLE. Once there are very many, only those of a slowdown are added. */
void merge_throttle(struct facts *to, const char *word);

/* `from` is the later sample. */
void merge_facts(struct facts *to, const struct facts *from);

/* A further figure of one kind gets an "@" suffix. */
void merge_rows(struct measurements *to, const struct measurements *from,
                struct omissions *omissions);

void merge_links(struct link *to, const struct link *from, struct omissions *omissions);

#endif
