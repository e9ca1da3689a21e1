/* The parts of a page. Each adds its blocks, or nothing if the report has nothing for it. */
#ifndef GG_RENDER_LAYOUT_PARTS_H
#define GG_RENDER_LAYOUT_PARTS_H

#include "model/kinds.h"
#include "render/layout/labels.h"
#include "render/layout/layout.h"

struct layout {
    const struct report *report;
    struct page *page;
    struct pool *pool; /* the page's */
    enum medium medium;
    bool quiet, verbose, why;
    bool every_row;                 /* and not the headline measurements alone */
    bool every_gap;                 /* and not those alone that are worth a look */
    bool sums_up_hosts;             /* a fleet */
    bool many_hosts;                /* so a device's id does not identify it */
    const struct device *described; /* the last one whose peaks and facts were all listed */
    const char **common_notes;      /* every device has them, so they are said once */
    size_t common_note_count;
    const char *legend; /* under the last table of figures; the next one need not repeat it */
};

/* device.c */
const char *device_name(const struct device *device);
const char *device_place(struct layout *layout, const char *id, const char *host);
bool place_is_device(const char *id, const char *host, const struct device *device);
void add_device_title(struct layout *layout, const struct device *device);
/* Those of the device, or the report's own if it is NULL. */
void add_facts(struct layout *layout, const char *heading, const struct device *device);
void add_description(struct layout *layout, const struct device *device);
void add_peak_steps(struct layout *layout, const struct device *device);
void find_common_notes(struct layout *layout);
void add_device_notes(struct layout *layout, const struct device *device);
void add_report_notes(struct layout *layout); /* and the common ones */

/* figures.c */
void add_figures(struct layout *layout, const struct device *device);
void add_conditions(struct layout *layout, const struct device *device);

/* gaps.c */
void add_surprises(struct layout *layout, const struct measurements *shown);
void add_waterfalls(struct layout *layout, const struct device *device);

/* curves.c */
void add_curves(struct layout *layout, const struct device *device);
void add_timeline(struct layout *layout, const struct device *device);

/* findings.c */
void add_device_findings(struct layout *layout, const struct device *device);
void add_machine_findings(struct layout *layout); /* those of no device in the report */
void add_all_findings(struct layout *layout);

/* checks.c */
const char *check_label(const char *id);
const char *passed_sentence(struct layout *layout);      /* NULL if no check passed */
const char *not_checked_sentence(struct layout *layout); /* NULL if all were made */
void add_checks(struct layout *layout);

/* verdict.c */
void add_verdict(struct layout *layout);
void add_overview(struct layout *layout);

/* tree.c */
void add_tree(struct layout *layout);

/* pairs.c */
void add_matrices(struct layout *layout);

/* summaries.c */
void add_card_list(struct layout *layout);
void add_comparison(struct layout *layout);
void add_groups(struct layout *layout);

#endif
