/*
 * What a source saw go wrong, where no fact or row of one device can hold it. Sources record
 * incidents, and the rules of diagnose/driver.c make findings of them. Only those are saved.
 */
#ifndef GG_MODEL_INCIDENT_H
#define GG_MODEL_INCIDENT_H

#include "model/report.h"

enum incident_kind {
    INCIDENT_CRASH,         /* of a driver, and the worker with it */
    INCIDENT_LOST,          /* a GPU stopped answering */
    INCIDENT_NO_DRIVER,     /* no driver started, or none showed a GPU */
    INCIDENT_NO_GPU,        /* nothing shows one, so the CPU stands in */
    INCIDENT_WRONG_RESULTS, /* another tool's check of its data failed */
};

/* Any text may be NULL. Each is static, or from the report's pool. */
struct incident {
    enum incident_kind kind;
    const struct device *device; /* NULL where it concerns no single device of the report */
    const char *host;            /* of a log's incident that has no device */
    const char *subject;         /* the GPU if it is no device, or the data that was wrong */
    const char *step;            /* of the run; with no GPU, what was done with the CPU */
    const char *seen, *remedy;   /* whole sentences */
};

void report_add_incident(struct report *report, struct incident incident);

#endif
