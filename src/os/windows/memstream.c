/* Windows has no streams in memory. A temporary file stays in its cache, and goes when closed. */
#include <fcntl.h>
#include <io.h>
#include <stdlib.h>

#include "os/windows/system.h"

#undef fclose

/* The thread that opens one closes it. */
static _Thread_local struct memstream {
    FILE *stream;
    char **bytes;
    size_t *length;
    struct memstream *next;
} * open_streams;

static FILE *open_temporary(void)
{
    static _Atomic unsigned count;
    wchar_t folder[MAX_PATH + 1];
    if (!GetTempPathW(ARRAY_SIZE(folder), folder))
        return NULL;

    struct pool *pool = pool_new();
    const char *path = pool_printf(pool, "%sgpugauge-%lu-%llu-%u", utf8_of(pool, folder),
                                   GetCurrentProcessId(), GetTickCount64(), count++);
    HANDLE file =
        CreateFileW(wide_of(pool, path), GENERIC_READ | GENERIC_WRITE, 0, NULL, CREATE_NEW,
                    FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE, NULL);
    pool_free(pool);
    return file == INVALID_HANDLE_VALUE
               ? NULL
               : _fdopen(_open_osfhandle((intptr_t)file, _O_NOINHERIT), "w+b");
}

FILE *open_memstream(char **bytes, size_t *length)
{
    struct memstream *memory = malloc(sizeof(*memory));
    FILE *stream = memory ? open_temporary() : NULL;
    if (!stream) {
        free(memory);
        return NULL;
    }
    *memory = (struct memstream){stream, bytes, length, open_streams};
    open_streams = memory;
    return stream;
}

static bool read_back(const struct memstream *memory)
{
    long long written = _ftelli64(memory->stream);
    bool whole = written >= 0 && !ferror(memory->stream) && fseek(memory->stream, 0, SEEK_SET) == 0;
    size_t length = whole ? (size_t)written : 0;
    *memory->bytes = calloc(length + 1, 1);
    *memory->length = *memory->bytes ? fread(*memory->bytes, 1, length, memory->stream) : 0;
    return whole && *memory->bytes && *memory->length == length;
}

int fclose_with_memstreams(FILE *stream)
{
    struct memstream **link = &open_streams;
    while (*link && (*link)->stream != stream)
        link = &(*link)->next;

    struct memstream *memory = *link;
    bool whole = !memory || read_back(memory);
    if (memory)
        *link = memory->next;
    free(memory);
    return fclose(stream) == 0 && whole ? 0 : EOF;
}
