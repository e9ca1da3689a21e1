/*
 * Keeps a session's buffers on the card. Under WDDM an allocation that does not fit succeeds in the
 * host's memory, and a process that is over its budget has buffers moved there, both without a
 * word. Elsewhere `is_paged` is false, and these functions change nothing.
 */
#ifndef GG_BACKEND_RESIDENCY_H
#define GG_BACKEND_RESIDENCY_H

#include "backend/backend.h"
#include "os/video_memory.h"

/* `luid` may be 0. */
void residency_open(struct session *session, const struct device *device, uint64_t luid,
                    unsigned pci_vendor);
void residency_close(struct session *session);

/* How much of what the driver calls free would stay on the card. */
size_t residency_room(const struct session *session, size_t free_bytes);

/* These fail with ERROR_NO_MEMORY. The first is for a buffer that was allocated since `before`. */
bool residency_check_buffer(struct session *session, struct video_memory before, size_t bytes,
                            struct error *error);
bool residency_check_budget(const struct session *session, struct error *error);

#endif
