/*
 * What a report means and how it is shown, by the command that made it. A saved report carries only
 * the command's name, and is judged and shown by layers that know no commands.
 */
#ifndef GG_MODEL_REPORT_TYPES_H
#define GG_MODEL_REPORT_TYPES_H

#include "model/report.h"

enum report_view {
    VIEW_DEVICES,
    VIEW_WIRING,
    VIEW_CARDS,
    VIEW_ARITHMETIC,
    VIEW_COMPARISON,
    VIEW_FLEET,
    VIEW_FIT,
    VIEW_ACTIVITY,
    VIEW_PROFILE,
    VIEW_LESSONS,
    VIEW_BANDWIDTH_TEST, /* the CUDA sample's text and CSV; VIEW_DEVICES in other formats */
};

struct report_type {
    const char *command, *title;
    enum report_view view;
    bool judges;               /* the verdict is its answer; others show one only if it is bad */
    bool measures_each_device; /* a device that is listed but not measured is a finding */
    bool needs_essentials;     /* the verdict cannot be ok without the essential checks */
    bool asks_about_displays;
    bool mentions_displays; /* only where a dark screen looks like a mistake */
    bool from_logs;         /* the figures are other tools', and a host may be named after a file */
    bool of_no_machine;     /* it is no evidence about one machine, so `fleet` passes over it */
    bool of_many_hosts;     /* its own host only summed up the others */
    bool headline_only;     /* a terminal or a post shows only the main rows */
    bool shows_gaps;        /* as if --why were given */
};

/* Never NULL: a command with no row gets a plain one. */
const struct report_type *report_type(const struct report *report);

#endif
