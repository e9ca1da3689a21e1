/* Text that does not depend on the caller's locale or on a file's encoding. */
#ifndef GG_OS_LOCALE_H
#define GG_OS_LOCALE_H

#include <stddef.h>

/* Between the two calls, this thread reads and writes figures with a decimal point. */
void *c_locale_enter(void);
void c_locale_leave(void *callers);

/*
 * Returns UTF-8 that the caller frees and that a NUL follows, and sets `length` to its own. A last
 * character that was cut in two is dropped. Fails with errno: EINVAL for an unknown encoding,
 * ENOMEM, or another for bytes that are not in that encoding.
 */
char *utf8_from(const char *encoding, const char *bytes, size_t *length);

#endif
