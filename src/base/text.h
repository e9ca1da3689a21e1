/* Text that came from outside: a driver, a log, a file name. */
#ifndef GG_BASE_TEXT_H
#define GG_BASE_TEXT_H

#include "base/pool.h"

/* A copy in which each byte that is not valid UTF-8 is U+FFFD. NULL stays NULL. */
const char *text_valid(struct pool *pool, const char *text);

/*
 * As text_valid, and safe on a terminal: tabs and line ends become spaces, and every other control
 * or direction-override character becomes U+FFFD.
 */
const char *text_printable(struct pool *pool, const char *text);

/* The columns that it takes on a terminal: two for a wide character, and none for an accent. */
size_t text_width(const char *text);

/* The length of its longest start that fits `width` columns and splits no character. */
size_t text_bytes_within(const char *text, size_t width);

#endif
