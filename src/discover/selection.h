/* Which devices a request names. */
#ifndef GG_DISCOVER_SELECTION_H
#define GG_DISCOVER_SELECTION_H

#include "backend/backend.h"
#include "worker/request.h"

/* Fails with ERROR_INPUT for a word that is no id, and neither "gpu" nor "all". */
bool selection_check(const struct run_request *request, struct error *error);

bool selection_has(const struct run_request *request, const char *word);

/* The default, "gpu" or "all". */
bool selection_wants_every_gpu(const struct run_request *request);

/* Whether it has an id that starts with `family` and a colon. */
bool selection_names(const struct run_request *request, const char *family);

/*
 * Copies the devices that it selects from `found` to `report`, in the order of the request. A GPU
 * that two back ends see is taken through the better one, unless its other id is named. Returns the
 * first id that is not among `found`, or NULL.
 */
const char *selection_apply(const struct run_request *request, const struct report *found,
                            struct report *report);

/* Whether `a` and `b` are one piece of hardware, seen by two back ends. */
bool is_same_hardware(const struct device *a, const struct device *b);

#endif
