/* Pasted text as plain lines, without what terminals, editors, mail and forums add to them. */
#ifndef GG_IMPORT_LINES_H
#define GG_IMPORT_LINES_H

#include "base/error.h"

#define LINE_BAR '\1' /* stands for a space that held the bar of a table or a label */

/* The lines follow one another, each ended by a NUL. Blank ones stay, so that they are counted. */
struct lines {
    char *first;     /* the caller frees it */
    const char *end; /* past the last line that is not blank */
};

/*
 * Words are parted by one space or one LINE_BAR, which hosts_split makes a space. `encoding` is an
 * iconv name, or NULL for UTF-8. Fails with ERROR_INPUT for bytes that are not text in that
 * encoding.
 */
bool lines_read(struct lines *lines, const char *bytes, size_t length, const char *encoding,
                struct error *error);

static inline const char *line_after(const char *line)
{
    return line + strlen(line) + 1;
}

#endif
