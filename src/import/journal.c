#include "import/journal.h"

#include <jansson.h>
#include <stdlib.h>

#include "os/clock.h"

#define CURSOR "\"__CURSOR\"" /* every entry has it, whichever fields were asked for */

struct plain_journal {
    struct pool *pool;
    char *bytes;
    size_t length;
};

static void append(struct plain_journal *to, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++)
        POOL_PUSH(to->pool, to->bytes, to->length, text[i]);
}

static const char *field(const json_t *entry, const char *name, const char *otherwise)
{
    const char *value = json_string_value(json_object_get(entry, name));
    return value ? value : otherwise;
}

static const char *header_of(struct pool *pool, const json_t *entry)
{
    long long microseconds = strtoll(field(entry, "__REALTIME_TIMESTAMP", ""), NULL, 10);
    const char *date = clock_date_of(pool, (double)microseconds / 1e6);
    const char *program = field(entry, "SYSLOG_IDENTIFIER", "kernel");
    return pool_printf(pool, "%s %.64s %.64s%s: ", date ? date : "",
                       field(entry, "_HOSTNAME", "localhost"), program,
                       text_equal(program, "kernel") ? "" : "[0]");
}

/* A message that holds a control character is a list of its bytes. */
static void append_message(struct plain_journal *to, const char *header, const json_t *message)
{
    const char *text = json_string_value(message);
    size_t length = text ? json_string_length(message) : json_array_size(message);
    append(to, header, strlen(header));
    for (size_t i = 0; i < length; i++) {
        json_int_t byte = json_integer_value(json_array_get(message, i));
        char c = (char)(text ? text[i] : byte > 0 && byte < 0x80 ? byte : ' ');
        append(to, &c, 1);
        if (c == '\n')
            append(to, header, strlen(header));
    }
}

static void append_entry(struct plain_journal *to, const json_t *entry, const json_t *before)
{
    const char *header = header_of(to->pool, entry);
    if (before && text_equal(field(entry, "_HOSTNAME", ""), field(before, "_HOSTNAME", "")) &&
        !text_equal(field(entry, "_BOOT_ID", ""), field(before, "_BOOT_ID", ""))) {
        append(to, header, strlen(header));
        append(to, "-- Reboot --\n", strlen("-- Reboot --\n"));
    }
    append_message(to, header, json_object_get(entry, "MESSAGE"));
}

char *journal_as_text(struct pool *pool, const char *text, size_t *length)
{
    if (!memmem(text, *length, CURSOR, strlen(CURSOR)))
        return NULL;

    struct plain_journal plain = {.pool = pool};
    json_t *before = NULL;
    for (const char *at = text, *end = text + *length, *next; at < end; at = next) {
        json_error_t stop = {0};
        json_t *entry =
            *at == '{' ? json_loadb(at, (size_t)(end - at), JSON_DISABLE_EOF_CHECK, &stop) : NULL;
        next = at + min_size((size_t)stop.position, (size_t)(end - at));
        if (json_object_get(entry, "__CURSOR")) {
            append_entry(&plain, entry, before);
            json_decref(before);
            before = entry;
            continue;
        }
        /* What was parsed in vain is not tried again, so that time stays linear. */
        json_decref(entry);
        while (next < end && *next != '\n' && *next != '\r')
            next++;
        next += next < end;
        append(&plain, at, (size_t)(next - at));
    }
    json_decref(before);
    *length = plain.length;
    append(&plain, "", 1);
    return plain.bytes;
}
