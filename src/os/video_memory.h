/*
 * What the system says of this process's memory on a GPU, where the system and not the driver
 * decides what lies on the card. That is so under Windows' display driver model, WDDM.
 */
#ifndef GG_OS_VIDEO_MEMORY_H
#define GG_OS_VIDEO_MEMORY_H

#include "base/common.h"

struct video_memory {
    double budget_bytes;  /* beyond which its buffers may be moved to the host */
    double on_card_bytes; /* what counts against the budget */
    double on_host_bytes; /* pinned buffers, and those that did not fit */
};

/* By its LUID or, if that is 0, as the only GPU of its PCI vendor. NULL if there is no such GPU. */
struct video_adapter *video_adapter_open(uint64_t luid, unsigned pci_vendor);

/* Both accept NULL, of which everything is unknown. */
struct video_memory video_memory_now(struct video_adapter *adapter);
void video_adapter_close(struct video_adapter *adapter);

#endif
