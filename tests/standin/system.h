/* All that the stand-ins need of the system. Each function aborts where it cannot go on. */
#ifndef GG_STANDIN_SYSTEM_H
#define GG_STANDIN_SYSTEM_H

#include <stddef.h>

/* The file's first bytes, shared with every process that maps it. It is made if it is missing. */
void *system_map_file(const char *path, size_t bytes);

/* Adds a line, after the id of this process, so that no other process's line breaks into it. */
void system_log(const char *path, const char *line);

/* Pages that cost nothing until they are touched, or NULL. */
void *system_reserve(size_t bytes);
void system_release(void *pages, size_t bytes);

void system_sleep_s(double duration_s);
_Noreturn void system_hang(void);
void system_crash(void);
void system_kill(void);

#endif
