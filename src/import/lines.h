/* Pasted text as plain lines, without what terminals, editors, mail and forums add to them. */
#ifndef GG_IMPORT_LINES_H
#define GG_IMPORT_LINES_H

#include "base/error.h"

/* The lines follow one another, each ended by a NUL. Blank ones stay, so that they are counted. */
struct lines {
    char *first;     /* the caller frees it */
    const char *end; /* past the last line that is not blank */
};

/*
 * Words are parted by one space, and the bars of a table count as spaces. `encoding` is an iconv
 * name, or NULL for UTF-8. Fails with ERROR_INPUT for bytes that are not text in that encoding.
 */
bool lines_read(struct lines *lines, const char *bytes, size_t length, const char *encoding,
                struct error *error);

/* Of the spaces, quoting marks and time stamps at its start, which lines_read drops. */
size_t quoting_length(const char *line);

static inline const char *line_after(const char *line)
{
    return line + strlen(line) + 1;
}

#endif
