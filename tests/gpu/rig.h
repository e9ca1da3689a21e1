/* The device that GPUGAUGE_TEST_DEVICE names, open for a whole group of tests. */
#ifndef GG_TESTS_GPU_RIG_H
#define GG_TESTS_GPU_RIG_H

#include "unit/check.h"

#include <stdlib.h>

#include "backend/backend.h"
#include "catalogue/apply.h"

static struct {
    struct report *report;
    struct device *device;
    struct session *session;
} rig;

static inline int rig_open(void **state)
{
    (void)state;
    const char *id = getenv("GPUGAUGE_TEST_DEVICE");
    const struct backend *backend = backend_of(id);
    struct error error = {.message = "set GPUGAUGE_TEST_DEVICE to a device's id, such as cuda:0"};
    rig.report = report_new("test");
    if (backend && backend->discover(rig.report, &error))
        rig.device = report_find_device(rig.report, id, NULL);
    if (rig.device) {
        catalogue_apply(rig.device);
        rig.session = backend->open(rig.device, &error);
    }
    if (!rig.session)
        print_error("%s\n", error.message);
    return rig.session ? 0 : -1;
}

static inline int rig_close(void **state)
{
    (void)state;
    if (rig.session)
        rig.session->backend->close(rig.session);
    report_free(rig.report);
    return 0;
}

#endif
