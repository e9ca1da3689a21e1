/* Where the gpugauge program is, and how it is started here. */
#ifndef GG_OS_LINUX_PROGRAM_H
#define GG_OS_LINUX_PROGRAM_H

#include "os/process.h"

struct program {
    const char *path; /* or a name to look for on the PATH */
    char **words;     /* grown by POOL_PUSH */
    size_t word_count;
};

bool program_find(struct pool *pool, struct program *program, struct error *error);

#endif
