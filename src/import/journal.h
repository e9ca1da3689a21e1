/* `journalctl -o json` and `-o json-pretty`. */
#ifndef GG_IMPORT_JOURNAL_H
#define GG_IMPORT_JOURNAL_H

#include "base/pool.h"

/*
 * `text` with each entry as the journal's plain form has it, and the rest as it was. Returns NULL,
 * and leaves `*length` alone, if it holds no entry.
 */
char *journal_as_text(struct pool *pool, const char *text, size_t *length);

#endif
