/* One GPU in a peer test, with the buffers that copies leave from and arrive in. */
#ifndef GG_MEASURE_PEER_ENDPOINT_H
#define GG_MEASURE_PEER_ENDPOINT_H

#include "measure/row.h"

/* Each copy lasts over half a millisecond on the fastest link of its kind. */
#define PEER_PCIE_BYTES (32 * MIB)
#define PEER_NVLINK_BYTES (256 * MIB)

struct endpoint {
    struct open_device open;
    uint32_t seed; /* of the pattern in `source`, which no other endpoint has */
    struct buffer source, target, tally;
    struct buffer host; /* pinned, on the GPU's NUMA node; empty if `host_error` says why */
    struct error host_error;
};

/*
 * Takes over an open device. The buffers hold `bytes` each, or less where memory is short. A
 * failure closes the device.
 */
bool endpoint_open(struct endpoint *endpoint, struct open_device open, size_t number, size_t bytes,
                   struct error *error);
void endpoint_release(struct endpoint *endpoint); /* its buffers alone */
void endpoint_close(struct endpoint *endpoint);

/* Fills `host` or `host_error`. Copies to the host need it, and so do those under a MiB. */
void endpoint_add_host_buffer(struct endpoint *endpoint);

/* A pinned buffer whose pages are on `node`, if the system allows that. */
bool endpoint_pin(struct endpoint *endpoint, double node, struct buffer *buffer,
                  struct error *error);

/* Fills the start of `target` with what no endpoint sends, and waits for that. */
bool endpoint_clear(struct endpoint *endpoint, size_t bytes, struct error *error);

/* Queues a kernel that copies the start of `source` to a buffer of any GPU that it can reach. */
bool endpoint_send_by_kernel(struct endpoint *endpoint, const struct buffer *to, size_t bytes,
                             struct error *error);

/* Fails with ERROR_WRONG_RESULTS unless the start of `target` is that of the sender's `source`. */
bool endpoint_check(struct endpoint *endpoint, const struct endpoint *sender, size_t bytes,
                    struct error *error);

#endif
