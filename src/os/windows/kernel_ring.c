#include "os/kernel_ring.h"

char *kernel_ring_read(const char *root, struct error *error)
{
    (void)root;
    fail(error, ERROR_UNSUPPORTED, "Windows' event log is not read");
    return NULL;
}
