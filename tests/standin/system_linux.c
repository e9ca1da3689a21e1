#include "system.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

static int open_or_abort(const char *path, int flags)
{
    int file = open(path, flags | O_CREAT | O_CLOEXEC, 0666);
    if (file < 0) {
        perror(path);
        abort();
    }
    return file;
}

void *system_map_file(const char *path, size_t bytes)
{
    int file = open_or_abort(path, O_RDWR);
    if (ftruncate(file, (off_t)bytes) != 0)
        abort();
    void *mapped = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    return mapped;
}

void system_log(const char *path, const char *line)
{
    static _Atomic int file;
    if (!file)
        file = open_or_abort(path, O_WRONLY | O_APPEND);
    dprintf(file, "%ld %s\n", (long)getpid(), line);
}

void *system_reserve(size_t bytes)
{
    void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED)
        return NULL;
    madvise(pages, bytes, MADV_HUGEPAGE);
    return pages;
}

void system_release(void *pages, size_t bytes)
{
    munmap(pages, bytes);
}

void system_sleep_s(double duration_s)
{
    usleep((useconds_t)(duration_s * 1e6));
}

/* A call that is stuck in the kernel module heeds no signal but SIGKILL. */
void system_hang(void)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    for (;;)
        pause();
}

void system_crash(void)
{
    prctl(PR_SET_DUMPABLE, 0);
    signal(SIGSEGV, SIG_DFL);
    raise(SIGSEGV);
}

void system_kill(void)
{
    raise(SIGKILL);
}
