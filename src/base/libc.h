/*
 * All that the code outside src/os/ uses of the C library beyond ISO C. They behave as in glibc.
 * Where a system lacks one, its folder in src/os/ defines it.
 */
#ifndef GG_BASE_LIBC_H
#define GG_BASE_LIBC_H

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

int fnmatch(const char *pattern, const char *text, int flags);

/* Otherwise the headers above have declared these. */
#if !defined(__linux__) || defined(__STRICT_ANSI__)
char *basename(const char *path); /* GNU's, which leaves `path` as it is */
void *memmem(const void *bytes, size_t length, const void *wanted, size_t wanted_length);
void *mempcpy(void *to, const void *from, size_t length);
void *memrchr(const void *bytes, int wanted, size_t length);
FILE *open_memstream(char **bytes, size_t *length);
char *stpcpy(char *to, const char *from);
int strcasecmp(const char *a, const char *b);
char *strcasestr(const char *text, const char *wanted);
char *strchrnul(const char *text, int wanted);
int strncasecmp(const char *a, const char *b, size_t length);
size_t strnlen(const char *text, size_t most);
char *strsep(char **rest, const char *separators);
int strverscmp(const char *a, const char *b);
int vasprintf(char **text, const char *format, va_list arguments);
#endif

/* There, what was written to a stream in memory is fetched when it is closed, and no earlier. */
#ifdef _WIN32
int fclose_with_memstreams(FILE *stream);
#define fclose fclose_with_memstreams
#endif

#endif
