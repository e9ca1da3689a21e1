/* A display adapter's connectors, as the kernel's modesetting driver shows them in sysfs. */
#ifndef GG_PROBE_DISPLAY_H
#define GG_PROBE_DISPLAY_H

#include "model/report.h"

/* Those that take a cable or a panel. A text is NULL where there are none. */
struct connectors {
    const char *states;    /* "HDMI-A-1 connected, DP-1 unknown" */
    const char *connected; /* "HDMI-A-1 and DP-2" */
    unsigned monitors;
};

struct connectors display_connectors(struct pool *pool, const char *folder);

/*
 * Sets FACT_CONNECTORS, FACT_MONITORS, FACT_MODESET and FACT_DISPLAY_OUTPUTS, each where sysfs
 * settles it, for the PCI device in `folder`. FACT_KERNEL_DRIVER must be set already.
 */
void display_describe(struct facts *facts, const char *folder);

#endif
