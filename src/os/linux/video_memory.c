/* Linux gives no process a budget. */
#include "os/video_memory.h"

struct video_adapter *video_adapter_open(uint64_t luid, unsigned pci_vendor)
{
    (void)luid, (void)pci_vendor;
    return NULL;
}

struct video_memory video_memory_now(struct video_adapter *adapter)
{
    (void)adapter;
    return (struct video_memory){UNKNOWN, UNKNOWN, UNKNOWN};
}

void video_adapter_close(struct video_adapter *adapter)
{
    (void)adapter;
}
