/* What the steps of catalogue_apply share. */
#ifndef GG_CATALOGUE_SUBJECT_H
#define GG_CATALOGUE_SUBJECT_H

#include "catalogue/identify.h"

struct subject {
    struct device *device;
    struct identity identity;
    const struct card *card;                 /* or NULL */
    const struct architecture *architecture; /* or NULL */
    const struct chip *chip;                 /* or NULL, as on all of NVIDIA's */
};

void subject_add_facts(struct subject *subject);
void subject_note_identity(const struct subject *subject);
void subject_add_memory_peak(const struct subject *subject);
void subject_add_link_peak(const struct subject *subject);
void subject_add_compute_peaks(const struct subject *subject);

/* Of a subject with a chip. Unknown where a log may have counted pairs, and no row tells. */
double subject_unit_count(const struct subject *subject);

/* Whether the device's name has this part. */
bool subject_is_named(const struct subject *subject, const char *part);

/* Whether a fact came from a cell of the catalogue that no source confirms. */
bool subject_doubts(const struct subject *subject, const char *id, const char *column);

/* "derived" if the device reported both facts, else "catalogue". */
const char *subject_source(const struct subject *subject, const char *id, const char *other_id);

/* Removes the notes that start so. An earlier call may have left one that no longer holds. */
void subject_forget_notes(const struct subject *subject, const char *start);

/* Adds a note unless the device has it already. */
void subject_note(const struct subject *subject, const char *note);

#endif
