/* Files and folders. A function that takes no error sets errno when it fails. */
#ifndef GG_OS_FILE_H
#define GG_OS_FILE_H

#include "base/error.h"
#include "base/pool.h"

#define FILE_LIMIT_BYTES (512 * MIB) /* a bug report holds whole kernel logs */

/*
 * Reads `path`, or standard input for "-", into memory that the caller frees. A NUL follows the
 * last byte. Fails with ERROR_INPUT, naming the file; one over the limit is refused unread.
 */
char *file_read(const char *path, size_t *length, struct error *error);

FILE *file_open_to_read(const char *path);
FILE *file_open_to_append(const char *path); /* it must exist */

enum file_kind { FILE_MISSING, FILE_REGULAR, FILE_FOLDER, FILE_SPECIAL };

struct file_info {
    enum file_kind kind;
    int cause; /* the errno of FILE_MISSING */
    uint64_t bytes, volume, number;
};

struct file_info file_info(const char *path); /* follows links */
struct file_info file_info_of_stream(FILE *stream);

static inline bool file_same(struct file_info a, struct file_info b)
{
    return a.kind != FILE_MISSING && a.kind == b.kind && a.volume == b.volume &&
           a.number == b.number;
}

bool file_writable(const char *path);
const char *file_link_target(struct pool *pool, const char *path); /* NULL if it is no link */

/* Unlike realpath, it also follows a link to a file that is not there yet. */
const char *file_through_links(struct pool *pool, const char *path);

/*
 * A file that takes the place and the permissions of `path` at once, or not at all. Until then it
 * is hidden and has no extension, so that collectors and `fleet` pass over it.
 */
struct replacement {
    const char *path, *temporary;
    FILE *stream;
};

bool replacement_begin(struct replacement *replacement, struct pool *pool, const char *path);
bool replacement_commit(struct replacement *replacement);
void replacement_discard(struct replacement *replacement);

const char *folder_of(struct pool *pool, const char *path);
bool folder_make(const char *path);

/* The names that are not hidden, in the order of strcmp, and then NULL. */
const char *const *folder_list(struct pool *pool, const char *path);

/*
 * Visits `root` if it is no folder, or else the files in it: to any depth, through links, and less
 * hidden entries. What cannot be read is visited as FILE_MISSING. Returns false as soon as a visit
 * does.
 */
typedef bool file_visitor(const char *path, struct file_info info, bool is_root, void *context);
bool folder_walk(const char *root, file_visitor *visit, void *context);

#endif
