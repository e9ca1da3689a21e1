/* What the build writes from the table of commands and options. Each goes to standard output. */
#ifndef GG_CLI_MANUAL_H
#define GG_CLI_MANUAL_H

#include "../help.h"

extern struct pool *pool; /* the program runs once, so one pool serves all of it */

typedef void manual_writer(void);
manual_writer write_man_page, write_markdown_page, write_bash, write_zsh, write_fish;

/* Copies a page from standard input, and rewrites the parts that come from the model's tables. */
manual_writer write_reference;

/* `text` with `escape` before each character that is in `special`. */
const char *escape_each(const char *text, const char *special, const char *escape);

#endif
