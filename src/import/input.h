/* A file that a command is given, out of whatever it was saved in. */
#ifndef GG_IMPORT_INPUT_H
#define GG_IMPORT_INPUT_H

#include "base/error.h"
#include "base/pool.h"

/*
 * As file_read, but gzip is unpacked, UTF-16 with a byte-order mark becomes UTF-8 with one, and a
 * notebook becomes the output of its cells. The limit holds for what is unpacked too. An archive
 * that is damaged or cut short is refused, since the part that is missing could hold a fault.
 */
char *input_read(const char *path, size_t *length, struct error *error);

/* The same, of `*length` bytes from malloc and a NUL after them. It frees or returns `bytes`. */
char *input_unwrap(char *bytes, size_t *length, struct error *error);

/* `path` less its extension, and less a ".gz" after that. */
char *input_stem(struct pool *pool, const char *path);

#endif
