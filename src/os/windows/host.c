#include "os/host.h"

#include "os/quota.h"
#include "os/windows/system.h"

const char *host_system_name(struct pool *pool)
{
    wchar_t name[256];
    return GetComputerNameExW(ComputerNameDnsHostname, name, &(DWORD){ARRAY_SIZE(name)})
               ? utf8_of(pool, name)
               : "localhost";
}

double host_cpu_count(void)
{
    return GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}

double host_usable_cpu_count(void)
{
    DWORD_PTR own, all;
    bool bound = GetProcessAffinityMask(GetCurrentProcess(), &own, &all) && own != all;
    return bound ? __builtin_popcountll(own) : host_cpu_count();
}

/* Large pages need a privilege that accounts do not have by default. */
void *host_pages_allocate(size_t bytes)
{
    void *pages = VirtualAlloc(NULL, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
    if (!pages)
        errno_from_system();
    return pages;
}

void host_pages_free(void *pages, size_t bytes)
{
    (void)bytes;
    VirtualFree(pages, 0, MEM_RELEASE);
}

struct quota quota_now(void)
{
    MEMORYSTATUSEX memory = {.dwLength = sizeof(memory)};
    if (!GlobalMemoryStatusEx(&memory))
        return (struct quota){UNKNOWN, UNKNOWN, UNKNOWN};
    return (struct quota){UNKNOWN, (double)memory.ullTotalPhys,
                          (double)min_size(memory.ullAvailPhys, memory.ullAvailPageFile)};
}

struct quota quota_under(const char *root)
{
    (void)root;
    return quota_now();
}
