/* Whether gpugauge had the GPU to itself. */
#ifndef GG_DIAGNOSE_SHARING_H
#define GG_DIAGNOSE_SHARING_H

#include "model/report.h"

/*
 * Whether another program was seen at work. One that only holds the GPU open is not. It reads the
 * rows' `healthy_from`, since a desktop's light use counts only against a slow figure.
 */
bool sharing_disturbed(const struct device *device);

#endif
