#include "model/incident.h"

void report_add_incident(struct report *report, struct incident incident)
{
    POOL_PUSH(report->pool, report->incidents, report->incident_count, incident);
}
