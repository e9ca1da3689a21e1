#include "os/file.h"

#include <errno.h>
#include <stdlib.h>

static char *too_large(struct error *error)
{
    fail(error, ERROR_INPUT, "larger than the limit of %zu MiB", FILE_LIMIT_BYTES / MIB);
    return NULL;
}

static char *read_stream(FILE *stream, size_t *length, struct error *error)
{
    size_t expected = file_info_of_stream(stream).bytes;
    if (expected > FILE_LIMIT_BYTES)
        return too_large(error);

    /* A file fits at the first try, which a fleet of thousands needs. A pipe has no size. */
    char *bytes = NULL;
    *length = 0;
    for (size_t room = expected + 64 * KIB; *length <= FILE_LIMIT_BYTES; room *= 2) {
        room = min_size(room, FILE_LIMIT_BYTES + 1);
        char *larger = realloc(bytes, room);
        if (larger) {
            bytes = larger;
            *length += fread(bytes + *length, 1, room - *length, stream);
        }
        if (!larger || ferror(stream)) {
            fail(error, ERROR_INPUT, "%s", strerror(errno));
            free(bytes);
            return NULL;
        }
        if (feof(stream)) {
            bytes[*length] = '\0';
            return bytes;
        }
    }
    free(bytes);
    return too_large(error);
}

char *file_read(const char *path, size_t *length, struct error *error)
{
    bool is_stdin = text_equal(path, "-");
    FILE *stream = is_stdin ? stdin : file_open_to_read(path);
    if (!stream) {
        fail(error, ERROR_INPUT, "%s: %s", path, strerror(errno));
        return NULL;
    }

    char *bytes = read_stream(stream, length, error);
    if (!bytes)
        fail_within(error, "%s", is_stdin ? "standard input" : path);
    if (!is_stdin)
        fclose(stream);
    return bytes;
}
