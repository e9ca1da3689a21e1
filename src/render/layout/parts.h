/* The parts of a page. Each adds its blocks, or nothing if the report has nothing for it. */
#ifndef GG_RENDER_LAYOUT_PARTS_H
#define GG_RENDER_LAYOUT_PARTS_H

#include "model/kinds.h"
#include "render/page.h"

/* The page being built, with the choices that shape it. */
struct page_builder {
    const struct report *report;
    struct page *page;
    struct pool *pool; /* the page's */
    enum medium medium;
    bool quiet, verbose, why;
    bool every_row;                 /* rather than the headline measurements alone */
    bool every_gap;                 /* even the slight ones */
    bool detailed;                  /* --verbose, or a document */
    bool folds;                     /* a document hides its details until they are asked for */
    bool faults_said;               /* at the top, so that the devices have only their notes */
    bool is_fleet;                  /* a fleet */
    bool many_hosts;                /* so a device's id does not identify it */
    const struct device *described; /* the last one whose peaks and facts were all listed */
    const char **common_notes;      /* every device has them, so they are said once */
    size_t common_note_count;
    const char *legend; /* under the last table of figures; the next one need not repeat it */
};

/* Unlike text_equal, this holds for two NULLs. */
static inline bool same_words(const char *a, const char *b)
{
    return a == b || text_equal(a, b);
}

/* labels.c: the words for ids. An id of a later release is shown as it stands. */

/* In reading order, and with the details only on a detailed page. */
struct facts facts_to_show(struct page_builder *builder, const struct facts *facts);

const char *fact_label(struct page *page, const char *id);
const char *fact_value(struct page *page, const struct fact *fact);

/*
 * "2 GiB buffers, 1,980 MHz", or NULL. A condition is either one that the reader must know, which
 * stands beside its figure (SHOWN_ALWAYS), or else a detail (SHOWN_IN_DETAIL).
 */
const char *conditions_phrase(struct page *page, const struct facts *conditions,
                              enum prominence which);

const char *peak_label(struct page *page, const char *id);
const char *cause_label(struct page *page, const char *cause);

/* With four digits, for what is calculated: "6.463 TFLOP/s", "102.4 GB/s". */
const char *exact_quantity(struct page *page, double value, const char *unit,
                           enum unit_system units);

const char *capitalised(struct page *page, const char *text);

struct measurements in_reading_order(struct page *page, const struct measurements *list);
enum tone verdict_tone(enum verdict verdict);
const char *verdict_word(enum verdict verdict); /* NULL where it is unknown */

/* `list`, with `item` added unless that is NULL. */
const char *join_if(struct pool *pool, const char *list, const char *separator, const char *item);

/* `list`, with ", LABEL 12 GB/s" added if the value is known. The label may be empty. */
const char *with_figure(struct page *page, const char *list, const char *label, double value,
                        const char *unit);

/* "1 host", "1,024 hosts". */
const char *count_of(struct pool *pool, double count, const char *noun);

/* device.c */
#define UNNAMED_GPU "Unnamed GPU"
const char *device_name(const struct device *device);
const char *device_place(struct page_builder *builder, const char *id, const char *host);
bool place_is_device(const char *id, const char *host, const struct device *device);
void add_device_title(struct page_builder *builder, const struct device *device);
void add_title_as(struct page_builder *builder, const struct device *device, const char *name,
                  const char *place);
/* Those of the device, or the report's own if it is NULL. */
void add_facts(struct page_builder *builder, const char *heading, const struct device *device);
void add_description(struct page_builder *builder, const struct device *device);
void add_peak_steps(struct page_builder *builder, const struct device *device);
void find_common_notes(struct page_builder *builder);
/* Each follows `place`, unless that is NULL. */
void add_device_notes(struct page_builder *builder, const struct device *device, const char *place);
void add_report_notes(struct page_builder *builder); /* and the common ones */

/* figures.c */
void add_figures(struct page_builder *builder, const struct device *device);
bool has_long_table(const struct device *device); /* of which the main rows are a summary */
void add_conditions(struct page_builder *builder, const struct device *device);

/* gaps.c */
void add_surprises(struct page_builder *builder, const struct measurements *shown);
void add_waterfalls(struct page_builder *builder, const struct device *device);

/* curves.c. A sample or a guide that the axes cannot hold is left out. */
void chart_add_sample(struct page *page, struct chart_block *chart, double x, double y,
                      const char *name, const char *detail); /* without a name it goes by x */
void chart_add_guide(struct page *page, struct chart_block *chart, const char *label, double at,
                     bool vertical);
void add_curves(struct page_builder *builder, const struct device *device);
void add_timeline(struct page_builder *builder, const struct device *device);

/* findings.c */
enum finding_scope { FINDINGS_OF_DEVICE, FINDINGS_UNDER_NO_DEVICE, FINDINGS_FAULTS, FINDINGS_ALL };
const struct finding *gravest_finding(const struct report *report); /* NULL if all are notes */
void add_findings(struct page_builder *builder, enum finding_scope scope,
                  const struct device *device);

/* causes.c: gives `shown`, the builder's report, the findings that say something of their own. */
void keep_causes(struct page_builder *builder, struct report *shown);

/* conclusion.c */
void add_conclusion(struct page_builder *builder);

/* machine.c */
void add_machine_answer(struct page_builder *builder);
void add_machine_table(struct page_builder *builder);

/* checks.c */
const char *check_label(const char *id);
const char *passed_sentence(struct page_builder *builder);      /* NULL if no check passed */
const char *not_checked_sentence(struct page_builder *builder); /* NULL if all were made */
void add_checks(struct page_builder *builder);

/* verdict.c */
struct standing {
    enum verdict verdict;
    const char *why; /* NULL where it is `ok` */
};
const struct standing *standings_of(struct page_builder *builder); /* one for each device */
bool has_several_devices(const struct report *report);             /* and a figure of one */
void add_verdict(struct page_builder *builder);
void add_overview(struct page_builder *builder);

/* profile.c */
void add_profile_answer(struct page_builder *builder);
void add_profile(struct page_builder *builder);

/* profile_charts.c */
void add_profile_charts(struct page_builder *builder);

/* activity.c */
void add_activity_answer(struct page_builder *builder);
void add_activity(struct page_builder *builder);

/* bad_nodes.c */
void add_bad_nodes(struct page_builder *builder);

/* fit.c */
void add_fit(struct page_builder *builder);

/* lessons.c */
void add_lessons(struct page_builder *builder); /* a whole page */

/* tree.c */
void add_tree(struct page_builder *builder);

/* pairs.c */
void add_matrices(struct page_builder *builder);

/* summaries.c */
void add_card_list(struct page_builder *builder);
void add_comparison(struct page_builder *builder);
void add_group(struct page_builder *builder, const struct group *group);

#endif
