/* The words for ids. An id of a later release is shown as it stands. */
#ifndef GG_RENDER_LAYOUT_LABELS_H
#define GG_RENDER_LAYOUT_LABELS_H

#include "model/report.h"
#include "render/page.h"

/* Those of at least this prominence, in reading order. */
struct facts facts_to_show(struct page *page, const struct facts *facts, enum prominence least);

const char *fact_label(struct page *page, const char *id);
const char *fact_value(struct page *page, const struct fact *fact);

/*
 * "2 GiB buffers, 1,980 MHz", or NULL. A condition is either one that the reader must know, which
 * stands beside its figure (SHOWN_ALWAYS), or else a detail (SHOWN_IN_DETAIL).
 */
const char *conditions_phrase(struct page *page, const struct facts *conditions,
                              enum prominence which);

/* "pageable", where the row `above` (which may be NULL) says the rest; otherwise NULL. */
const char *label_under(struct page *page, const char *id, const char *above);

const char *peak_label(struct page *page, const char *id);
const char *cause_label(struct page *page, const char *cause);

/* With four digits, for what is calculated: "6.463 TFLOP/s", "102.4 GB/s". */
const char *exact_quantity(struct page *page, double value, const char *unit,
                           enum unit_system units);

const char *capitalised(struct page *page, const char *text);

struct measurements in_reading_order(struct page *page, const struct measurements *list);
enum tone verdict_tone(enum verdict verdict);
const char *verdict_word(enum verdict verdict); /* NULL where it is unknown */

#endif
