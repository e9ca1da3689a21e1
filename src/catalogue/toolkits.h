/*
 * Which CUDA a driver runs, and which GPUs a toolkit or a PyTorch build has code for. A version is
 * 100 times its major plus its minor, and 0 where it is unknown. A capability is 61 for 6.1.
 */
#ifndef GG_CATALOGUE_TOOLKITS_H
#define GG_CATALOGUE_TOOLKITS_H

#include "model/report.h"

#define ANY_MINOR 99

int version_number(const char *text); /* accepts NULL, and "12.x" */

/* The newest CUDA that the device's driver runs, as it says or as its branch implies. */
int driver_cuda(const struct device *device);
bool driver_runs(int newest_cuda, int cuda);
int first_driver_for(int cuda); /* the oldest branch that runs its programs, or 0 */

/* The first and the last toolkit that build for the device. Either may be NULL. */
struct toolkit_range {
    const char *first, *last; /* the last is NULL while new ones still do */
};

struct toolkit_range toolkits_for(const struct device *device);

/* "CUDA 8.0 to 12.x", "CUDA 11.8 or later"; or NULL. */
const char *toolkit_range_words(struct pool *pool, struct toolkit_range range);

/* Of the wheels that the PyTorch project builds for x86, such as "2.8.0+cu128". */
enum answer pytorch_has_code(const char *version, int cuda, int capability);

/* The newest kind of wheel for it that such a driver runs: "cu126"; or NULL. */
const char *pytorch_wheel_for(int capability, int newest_cuda);

#endif
