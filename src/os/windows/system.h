/* What the files of this folder share: Windows' header, its wide text and its error codes. */
#ifndef GG_OS_WINDOWS_SYSTEM_H
#define GG_OS_WINDOWS_SYSTEM_H

/* Some of Windows' macros have the names of the project's constants, so those come first. */
#include "base/error.h"
#include "base/pool.h"

#define WIN32_LEAN_AND_MEAN
#define NOGDI
#include <windows.h>

#undef ERROR_CANCELLED

wchar_t *wide_of(struct pool *pool, const char *text);
char *utf8_of(struct pool *pool, const wchar_t *text);

/* Sets errno from the thread's last error of Windows, and returns it. */
int errno_from_system(void);

/* For a function that waits: never shorter than `duration_s`, and never without end. */
DWORD milliseconds_of(double duration_s);

#endif
