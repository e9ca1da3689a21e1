#include "os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <stdlib.h>

#include "os/windows/system.h"

#define SHARE_ALL (FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE)
#define RENAME_TRIES 20

/* Sets errno on failure. It opens folders too, where no access is asked for. */
static HANDLE open_handle(const char *path, DWORD access, DWORD creation)
{
    struct pool *pool = pool_new();
    HANDLE file = CreateFileW(wide_of(pool, path), access, SHARE_ALL, NULL, creation,
                              access ? FILE_ATTRIBUTE_NORMAL : FILE_FLAG_BACKUP_SEMANTICS, NULL);
    int cause = file == INVALID_HANDLE_VALUE ? errno_from_system() : errno;
    pool_free(pool);
    errno = cause;
    return file == INVALID_HANDLE_VALUE ? NULL : file;
}

static FILE *stream_of(HANDLE file, int flags, const char *mode)
{
    int descriptor = file ? _open_osfhandle((intptr_t)file, flags | _O_NOINHERIT) : -1;
    return descriptor < 0 ? NULL : _fdopen(descriptor, mode);
}

FILE *file_open_to_read(const char *path)
{
    HANDLE file = open_handle(path, GENERIC_READ, OPEN_EXISTING);
    if (!file && errno == EACCES)
        errno = file_info(path).kind == FILE_FOLDER ? EISDIR : EACCES;
    return stream_of(file, _O_RDONLY, "rb");
}

FILE *file_open_to_append(const char *path)
{
    return stream_of(open_handle(path, GENERIC_WRITE, OPEN_EXISTING), _O_APPEND, "ab");
}

static struct file_info info_of(HANDLE file)
{
    BY_HANDLE_FILE_INFORMATION about;
    DWORD type = GetFileType(file);

    /* Pipes and devices have no number, and none may be taken for another. */
    static _Atomic uint64_t unnumbered;
    if (type == FILE_TYPE_CHAR || type == FILE_TYPE_PIPE)
        return (struct file_info){.kind = FILE_SPECIAL, .number = ++unnumbered};
    if (!GetFileInformationByHandle(file, &about))
        return (struct file_info){.cause = errno_from_system()};

    uint64_t number = (uint64_t)about.nFileIndexHigh << 32 | about.nFileIndexLow;
    return (struct file_info){
        .kind = about.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY ? FILE_FOLDER : FILE_REGULAR,
        .bytes = (uint64_t)about.nFileSizeHigh << 32 | about.nFileSizeLow,
        .volume = about.dwVolumeSerialNumber,
        .number = number ? number : ++unnumbered}; /* as on some network drives */
}

struct file_info file_info(const char *path)
{
    HANDLE file = open_handle(path, 0, OPEN_EXISTING);
    if (!file)
        return (struct file_info){.cause = errno};
    struct file_info info = info_of(file);
    CloseHandle(file);
    return info;
}

struct file_info file_info_of_stream(FILE *stream)
{
    return _fileno(stream) < 0 ? (struct file_info){.cause = EBADF}
                               : info_of((HANDLE)_get_osfhandle(_fileno(stream)));
}

bool file_writable(const char *path)
{
    HANDLE file = open_handle(path, GENERIC_WRITE, OPEN_EXISTING);
    return file && CloseHandle(file);
}

const char *file_link_target(struct pool *pool, const char *path)
{
    DWORD attributes = GetFileAttributesW(wide_of(pool, path));
    if (attributes == INVALID_FILE_ATTRIBUTES || !(attributes & FILE_ATTRIBUTE_REPARSE_POINT))
        return NULL;
    HANDLE file = open_handle(path, 0, OPEN_EXISTING);
    if (!file)
        return NULL;
    DWORD count = GetFinalPathNameByHandleW(file, NULL, 0, 0);
    wchar_t *target = pool_alloc(pool, (count + 1) * sizeof(*target));
    bool named = count && GetFinalPathNameByHandleW(file, target, count + 1, 0);
    CloseHandle(file);
    return named ? utf8_of(pool, target) : NULL;
}

const char *file_through_links(struct pool *pool, const char *path)
{
    const char *target = file_link_target(pool, path);
    return target ? target : path;
}

bool replacement_begin(struct replacement *replacement, struct pool *pool, const char *path)
{
    if (strpbrk(basename(path), "<>:\"|?*")) {
        errno = EINVAL;
        return false;
    }

    HANDLE file = NULL;
    *replacement = (struct replacement){.path = path};
    errno = EEXIST;
    for (unsigned i = 0; !file && errno == EEXIST; i++) {
        replacement->temporary =
            pool_printf(pool, "%.*s.gpugauge-%lu-%u", (int)(basename(path) - path), path,
                        GetCurrentProcessId(), i);
        file = open_handle(replacement->temporary, GENERIC_WRITE, CREATE_NEW);
    }
    replacement->stream = stream_of(file, 0, "wb");
    if (file && !replacement->stream)
        replacement_discard(replacement);
    return replacement->stream != NULL;
}

/*
 * ReplaceFile keeps the old file's permissions. Virus scanners and the indexer hold a new file for
 * a moment, in which it cannot be renamed.
 */
static bool take_place(const struct replacement *replacement)
{
    struct pool *pool = pool_new();
    const wchar_t *from = wide_of(pool, replacement->temporary);
    const wchar_t *to = wide_of(pool, replacement->path);
    int cause = EBUSY;
    for (int i = 0; i < RENAME_TRIES && (cause == EBUSY || cause == EACCES); i++) {
        Sleep(i ? 50 : 0);
        bool moved = ReplaceFileW(to, from, NULL, REPLACEFILE_IGNORE_MERGE_ERRORS, NULL, NULL) ||
                     MoveFileExW(from, to, MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH);
        cause = moved ? 0 : errno_from_system();
    }
    pool_free(pool);
    errno = cause;
    return !cause;
}

bool replacement_commit(struct replacement *replacement)
{
    FILE *stream = replacement->stream;
    if (fflush(stream) == 0 && _commit(_fileno(stream)) == 0) {
        replacement->stream = NULL;
        if (fclose(stream) == 0 && take_place(replacement))
            return true;
    }
    replacement_discard(replacement);
    return false;
}

void replacement_discard(struct replacement *replacement)
{
    int cause = errno;
    struct pool *pool = pool_new();
    if (replacement->stream)
        fclose(replacement->stream);
    DeleteFileW(wide_of(pool, replacement->temporary));
    pool_free(pool);
    errno = cause;
}

const char *folder_of(struct pool *pool, const char *path)
{
    size_t length = (size_t)(basename(path) - path);
    bool is_root = length == 1 || (length <= 3 && length > 1 && path[1] == ':');
    return length ? pool_strndup(pool, path, length - !is_root) : ".";
}

bool folder_make(const char *path)
{
    struct pool *pool = pool_new();
    int cause = CreateDirectoryW(wide_of(pool, path), NULL) ? 0 : errno_from_system();
    pool_free(pool);
    errno = cause;
    return !cause;
}

static const char *path_in(struct pool *pool, const char *folder, const char *name)
{
    return pool_printf(pool, "%s%s%s", folder, *basename(folder) ? "/" : "", name);
}

static int by_name(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* `cause` is 0, or the errno of a folder that cannot be read. */
static const char *const *list_names(struct pool *pool, const char *path, int *cause)
{
    const char **names = NULL;
    size_t count = 0;
    WIN32_FIND_DATAW entry;
    HANDLE search = FindFirstFileW(wide_of(pool, path_in(pool, path, "*")), &entry);
    bool found = search != INVALID_HANDLE_VALUE;
    *cause = found || GetLastError() == ERROR_FILE_NOT_FOUND ? 0 : errno_from_system();
    for (bool more = found; more; more = FindNextFileW(search, &entry))
        if (entry.cFileName[0] != L'.' && !(entry.dwFileAttributes & FILE_ATTRIBUTE_HIDDEN))
            POOL_PUSH(pool, names, count, utf8_of(pool, entry.cFileName));
    if (found)
        FindClose(search);
    if (count)
        qsort(names, count, sizeof(*names), by_name);
    POOL_PUSH(pool, names, count, NULL);
    return names;
}

const char *const *folder_list(struct pool *pool, const char *path)
{
    return list_names(pool, path, &(int){0});
}

struct ancestor {
    struct file_info info;
    const struct ancestor *parent;
};

static bool walk(const char *path, const struct ancestor *parent, file_visitor *visit,
                 void *context)
{
    struct ancestor self = {file_info(path), parent};
    if (self.info.kind != FILE_FOLDER)
        return visit(path, self.info, !parent, context);
    for (const struct ancestor *above = parent; above; above = above->parent)
        if (file_same(above->info, self.info))
            return true; /* a link that leads back */

    int cause;
    struct pool *pool = pool_new();
    const char *const *name = list_names(pool, path, &cause);
    bool go_on = !cause || visit(path, (struct file_info){.cause = cause}, !parent, context);
    for (; go_on && *name; name++)
        go_on = walk(path_in(pool, path, *name), &self, visit, context);
    pool_free(pool);
    return go_on;
}

bool folder_walk(const char *root, file_visitor *visit, void *context)
{
    return walk(root, NULL, visit, context);
}
