/* What stands behind the public handle of a report. */
#ifndef GG_API_REPORT_H
#define GG_API_REPORT_H

#include "gpugauge/gpugauge.h"
#include "model/report.h"

struct gg_report {
    struct report *report;
};

#endif
