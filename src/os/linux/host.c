#include "os/host.h"

#include <sched.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <unistd.h>

const char *host_system_name(struct pool *pool)
{
    struct utsname system;
    return uname(&system) == 0 ? pool_strdup(pool, system.nodename) : "localhost";
}

double host_cpu_count(void)
{
    return (double)sysconf(_SC_NPROCESSORS_ONLN);
}

double host_usable_cpu_count(void)
{
    cpu_set_t cpus;
    return sched_getaffinity(0, sizeof(cpus), &cpus) == 0 ? CPU_COUNT(&cpus) : host_cpu_count();
}

void *host_pages_allocate(size_t bytes)
{
    void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return NULL;
    madvise(pages, bytes, MADV_HUGEPAGE);
    return pages;
}

void host_pages_free(void *pages, size_t bytes)
{
    munmap(pages, bytes);
}
