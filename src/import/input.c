#define ZLIB_CONST
#include "import/input.h"

#include <errno.h>
#include <jansson.h>
#include <stdlib.h>
#include <zlib.h>

#include "model/json.h"
#include "os/file.h"
#include "os/locale.h"

#define GZIP_MARK "\x1f\x8b"
#define GZIP_WINDOW_BITS (MAX_WBITS + 16) /* the 16 asks zlib for gzip's header and checksum */
#define JSON_LIMIT_BYTES (64 * MIB)       /* parsed JSON takes many times the room of its text */

/* A NUL follows the last byte. */
struct content {
    char *bytes;
    size_t length;
};

static bool replace(struct content *content, char *bytes, size_t length, struct error *error)
{
    if (!bytes)
        return fail(error, ERROR_FAILED, "there is not enough memory to read it");
    bytes[length] = '\0';
    free(content->bytes);
    *content = (struct content){bytes, length};
    return true;
}

/* Unpacks every member of the archive. With no `to`, it only checks them and counts the bytes. */
static bool inflate_members(struct content archive, char *to, size_t *length, struct error *error)
{
    z_stream stream = {.next_in = (const Bytef *)archive.bytes, .avail_in = (uInt)archive.length};
    Bytef piece[32 * KIB];
    int status = inflateInit2(&stream, GZIP_WINDOW_BITS);
    for (*length = 0; status == Z_OK && *length <= FILE_LIMIT_BYTES;) {
        stream.next_out = piece;
        stream.avail_out = sizeof(piece);
        status = inflate(&stream, Z_NO_FLUSH);
        if (to)
            memcpy(to + *length, piece, sizeof(piece) - stream.avail_out);
        *length += sizeof(piece) - stream.avail_out;

        /* Tapes and block devices pad an archive with zeros. */
        for (; status == Z_STREAM_END && stream.avail_in && !*stream.next_in; stream.avail_in--)
            stream.next_in++;
        if (status == Z_STREAM_END && stream.avail_in)
            status = inflateReset(&stream);
    }

    if (*length > FILE_LIMIT_BYTES)
        fail(error, ERROR_INPUT, "once unpacked, it is larger than the limit of %zu MiB",
             FILE_LIMIT_BYTES / MIB);
    else if (status != Z_STREAM_END)
        fail(error, ERROR_INPUT,
             "the gzip archive is %s (%s), so a fault could be missing from it; copy it again, or "
             "read what is left with 'zcat FILE | gpugauge explain -'",
             status == Z_BUF_ERROR ? "cut short" : "damaged",
             stream.msg ? stream.msg : "it has no end");
    inflateEnd(&stream);
    return status == Z_STREAM_END && *length <= FILE_LIMIT_BYTES;
}

/* Counting first refuses an archive of any size without holding a byte of it. */
static bool unpack_gzip(struct content *content, struct error *error)
{
    size_t length;
    if (!text_starts(content->bytes, GZIP_MARK))
        return true;
    if (!inflate_members(*content, NULL, &length, error))
        return false;

    char *bytes = malloc(length + 1);
    if (bytes && !inflate_members(*content, bytes, &length, error)) {
        free(bytes);
        return false;
    }
    return replace(content, bytes, length, error);
}

static bool decode_utf16(struct content *content, struct error *error)
{
    bool is_little = text_starts(content->bytes, "\xff\xfe");
    bool is_utf32 = content->length >= 4 && memcmp(content->bytes, "\xff\xfe\0\0", 4) == 0;
    if (is_utf32 || !(is_little || text_starts(content->bytes, "\xfe\xff")))
        return true;

    size_t length = content->length;
    char *text = utf8_from(is_little ? "UTF-16LE" : "UTF-16BE", content->bytes, &length);
    if (!text && errno != ENOMEM)
        return fail(error, ERROR_INPUT, "it starts as UTF-16, but is damaged further on");
    return replace(content, text, length, error);
}

/* With no `to`, it only counts. A notebook holds text as one string or as a list of its lines. */
static size_t append_text(char *to, size_t length, const json_t *text, bool are_lines_bare)
{
    size_t count = json_is_array(text) ? json_array_size(text) : 1;
    for (size_t i = 0; i < count; i++) {
        const json_t *piece = json_is_array(text) ? json_array_get(text, i) : text;
        if (to && json_is_string(piece))
            memcpy(to + length, json_string_value(piece), json_string_length(piece));
        length += json_string_length(piece);
        if (to && are_lines_bare)
            to[length] = '\n';
        length += are_lines_bare;
    }
    return length;
}

/* A stream may break off in the middle of a line, and go on in the cell's next output. */
static size_t append_cells(char *to, const json_t *cells)
{
    size_t length = 0;
    for (size_t i = 0; i < json_array_size(cells); i++) {
        const json_t *outputs = json_object_get(json_array_get(cells, i), "outputs"), *name = NULL;
        for (size_t j = 0; j < json_array_size(outputs); j++) {
            const json_t *output = json_array_get(outputs, j);
            const json_t *shown = json_object_get(json_object_get(output, "data"), "text/plain");
            if (length && !json_equal(name, json_object_get(output, "name")))
                length = append_text(to, length, NULL, true);
            name = json_object_get(output, "name");
            length =
                append_text(to, length, shown ? shown : json_object_get(output, "text"), false);
            if (json_object_get(output, "traceback"))
                length = append_text(to, length, json_object_get(output, "traceback"), true);
        }
    }
    return length;
}

static bool is_notebook(const char *text)
{
    return text[strspn(text, " \t\r\n")] == '{' && strstr(text, "\"cell_type\"");
}

static bool open_notebook(struct content *content, const char *text, struct error *error)
{
    json_error_t problem;
    json_t *notebook = json_loads(text, JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, &problem);
    if (!notebook)
        return fail(error, ERROR_INPUT,
                    "it is a notebook that is damaged or cut short: line %d: %s", problem.line,
                    problem.text);

    const json_t *cells = json_object_get(notebook, "cells");
    size_t length = append_cells(NULL, cells);
    char *output = length ? malloc(length + 1) : NULL;
    if (output)
        append_cells(output, cells);
    json_decref(notebook);
    return length
               ? replace(content, output, length, error)
               : fail(error, ERROR_INPUT,
                      "it is a notebook whose cells have no output; run them, and save it again");
}

static bool unwrap(struct content *content, struct error *error)
{
    if (!unpack_gzip(content, error) || !decode_utf16(content, error))
        return false;

    bool is_report = report_json_likely(content->bytes, content->length);
    const char *text = content->bytes;
    text += text_starts(text, "\ufeff") ? strlen("\ufeff") : 0;
    if (content->length > JSON_LIMIT_BYTES && (is_report || text[strspn(text, " \t\r\n")] == '{'))
        return fail(error, ERROR_INPUT, "larger than the limit of %zu MiB for JSON",
                    JSON_LIMIT_BYTES / MIB);
    return is_report || !is_notebook(text) || open_notebook(content, text, error);
}

char *input_unwrap(char *bytes, size_t *length, struct error *error)
{
    struct content content = {bytes, *length};
    if (!unwrap(&content, error)) {
        free(content.bytes);
        return NULL;
    }
    *length = content.length;
    return content.bytes;
}

char *input_read(const char *path, size_t *length, struct error *error)
{
    char *bytes = file_read(path, length, error);
    if (bytes && !(bytes = input_unwrap(bytes, length, error)))
        fail_within(error, "%s", text_equal(path, "-") ? "standard input" : path);
    return bytes;
}

char *input_stem(struct pool *pool, const char *path)
{
    char *stem = pool_strdup(pool, path), *name = stem + (strlen(path) - strlen(basename(path)));
    for (bool goes_on = true; goes_on;) {
        char *dot = strrchr(name, '.');
        if (!dot || dot == name)
            break;
        goes_on = text_equal(dot, ".gz");
        *dot = '\0';
    }
    return stem;
}
