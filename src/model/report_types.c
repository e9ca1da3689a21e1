#include "model/report_types.h"

static const struct report_type types[] = {
    {"check", "GPU check", .judges = true, .measures_each_device = true, .needs_essentials = true,
     .headline_only = true, .mentions_displays = true},
    {"info", "GPUs in this machine", .asks_about_displays = true},
    {"bench", "GPU benchmark", .judges = true, .measures_each_device = true},
    {"topo", "GPU wiring", .view = VIEW_WIRING},
    {"stress", "GPU stress test", .judges = true, .measures_each_device = true},
    {"profile", "GPU profile", .view = VIEW_PROFILE},
    {"watch", "GPU activity", .view = VIEW_ACTIVITY},
    {"learn", "How a GPU works", VIEW_LESSONS, .of_no_machine = true},
    {"spec", "GPU specification", VIEW_CARDS, .of_no_machine = true},
    {"peak", "Peak arithmetic", VIEW_ARITHMETIC, .of_no_machine = true},
    {"fit", "Language model", VIEW_FIT, .of_no_machine = true},
    {"compare", "GPU comparison", VIEW_COMPARISON, .of_no_machine = true},
    {"explain", "GPU log, explained", .judges = true, .from_logs = true, .shows_gaps = true},
    {"fleet", "GPU fleet", VIEW_FLEET, .judges = true, .of_no_machine = true,
     .of_many_hosts = true},
    {"bandwidthTest", "GPU report", VIEW_BANDWIDTH_TEST, .judges = true},
    {NULL, "GPU report", .judges = true},
};

const struct report_type *report_type(const struct report *report)
{
    const struct report_type *type = types;
    while (type->command && !text_equal(type->command, report->command))
        type++;
    return type;
}
