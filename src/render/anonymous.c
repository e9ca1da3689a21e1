/*
 * A report that can be posted. Hosts become "host-1", "host-2", so that their GPUs stay apart.
 * UUIDs and serial numbers go. Every sentence is searched for all three, and for the paths that
 * the report lists. Ids, units and the hardware's own names are left whole, though a log may be
 * called "H100.txt".
 */
#include <ctype.h>
#include <limits.h>
#include <stdlib.h>

#include "model/members.h"
#include "model/report_types.h"
#include "render/formats.h"
#include "render/hosts.h"

#define WITHHELD "(withheld)"
#define LONGEST_SECRET 4096 /* bytes, as in the longest path */
#define SHORTEST_SERIAL 5   /* "0" and "N/A" stand for none */

struct secret {
    const char *text, *replacement;
    size_t length;
    const char *host; /* whose number it takes, or NULL */
};

struct scrubber {
    struct pool *pool;
    struct secret *secrets;
    size_t count, longest;
    bool has_length[LONGEST_SECRET + 1];
    bool keeps_hosts;   /* all but those that are named by a path */
    bool guesses_files; /* by their extensions, for a report too old to list them */
};

static void add_secret(struct scrubber *scrubber, struct secret secret)
{
    if (secret.length == 0)
        return;
    size_t length = min_size(secret.length, LONGEST_SECRET);
    scrubber->has_length[length] = true;
    scrubber->longest = max_size(scrubber->longest, length);
    POOL_PUSH(scrubber->pool, scrubber->secrets, scrubber->count, secret);
}

static void add_replacement(struct scrubber *scrubber, const char *text, const char *replacement)
{
    add_secret(scrubber, (struct secret){text, replacement, strlen(text), NULL});
}

static void add_host(struct scrubber *scrubber, const char *host)
{
    if (scrubber->keeps_hosts && !strchr(host, '/'))
        return;
    add_secret(scrubber, (struct secret){host, NULL, strlen(host), host});
    if (strchr(host, '.') && !strchr(host, '/') && isalpha((unsigned char)*host))
        add_secret(scrubber, (struct secret){host, NULL, strcspn(host, "."), host});
}

/* A comparison heads a column with a card's name, a device's id, or a path as it was typed. */
static bool is_column_of_a_file(const struct device *device)
{
    const char *column = facts_text(&device->facts, FACT_COLUMN);
    return column && !facts_find(&device->facts, FACT_BOARDS) && !text_equal(column, device->id);
}

static void add_device(struct scrubber *scrubber, const struct device *device, size_t index)
{
    for (size_t i = 0; i < device->facts.count; i++) {
        const struct fact *fact = &device->facts.items[i];
        if (fact_kind(fact->id)->privacy == PRIVACY_IDENTIFIES && fact->text &&
            strlen(fact->text) >= SHORTEST_SERIAL)
            add_replacement(scrubber, fact->text, WITHHELD);
    }

    /* The longest match wins, so replacing a name by itself keeps the words in it. */
    if (device->name && strchr(device->name, ' '))
        add_replacement(scrubber, device->name, device->name);
    if (is_column_of_a_file(device))
        add_replacement(scrubber, facts_text(&device->facts, FACT_COLUMN),
                        pool_printf(scrubber->pool, "run-%zu", index + 1));
}

/* Release 1.0 quoted unlisted files in two sentences. The file that its advice names is public. */
static void add_unlisted_files(struct scrubber *scrubber, const struct report *report)
{
    static const char example[] = ", such as ", advised[] = "data/architectures.csv";
    add_replacement(scrubber, advised, advised);
    for (size_t i = 0; i < report->finding_count; i++) {
        const char *summary = report->findings[i]->summary;
        const char *end = summary ? strstr(summary, " cannot be read, so its host") : NULL;
        if (end)
            add_replacement(
                scrubber, pool_strndup(scrubber->pool, summary, (size_t)(end - summary)), WITHHELD);
    }
    for (size_t i = 0; i < report->note_count; i++) {
        const char *note = report->notes[i];
        const char *path = text_starts(note, "Files that hold no") ? strstr(note, example) : NULL;
        if (path && *(path += strlen(example)))
            add_replacement(scrubber, pool_strndup(scrubber->pool, path, strlen(path) - 1),
                            WITHHELD);
    }
}

/*
 * Logs of one name make hosts such as "/data/node1/bandwidth". Where hosts are kept, these lose the
 * folders that they share. One with more than a folder left is numbered instead.
 */
static void shorten_host_paths(struct scrubber *scrubber)
{
    const char *first = NULL;
    size_t shared = SIZE_MAX;
    for (size_t i = 0; i < scrubber->count; i++) {
        const char *host = scrubber->secrets[i].host;
        first = first ? first : host;
        size_t folders = 0;
        for (size_t at = 0; host && host[at] && host[at] == first[at]; at++)
            folders = host[at] == '/' ? at + 1 : folders;
        shared = host ? min_size(shared, folders) : shared;
    }
    for (size_t i = 0; i < scrubber->count; i++) {
        struct secret *secret = &scrubber->secrets[i];
        const char *rest = secret->host ? secret->host + shared : NULL;
        if (rest && strchr(rest, '/') == strrchr(rest, '/'))
            secret->replacement = rest;
    }
}

static void collect(struct scrubber *scrubber, const struct report *report)
{
    struct hosts hosts = hosts_named(scrubber->pool, report);
    for (size_t i = 0; i < hosts.count; i++)
        add_host(scrubber, hosts.names[i]);
    if (scrubber->keeps_hosts)
        shorten_host_paths(scrubber);
    for (size_t i = 0; i < report->device_count; i++)
        add_device(scrubber, report->devices[i], i);
    for (size_t i = 0; i < report->file_count; i++)
        add_replacement(scrubber, report->files[i], WITHHELD);
    if (scrubber->guesses_files)
        add_unlisted_files(scrubber, report);
}

static int by_text(const void *left, const void *right)
{
    const struct secret *a = left, *b = right;
    int order = memcmp(a->text, b->text, min_size(a->length, b->length));
    return order ? order : (a->length > b->length) - (a->length < b->length);
}

static int by_host(const void *left, const void *right)
{
    const struct secret *a = left, *b = right;
    return strverscmp(a->host ? a->host : "", b->host ? b->host : "");
}

/* Of equal texts the first is kept: a host's whole name, its short one, the rest, a path. */
static int precedence(const struct secret *secret)
{
    bool shortened = secret->text[secret->length] != 0;
    return secret->host ? shortened : 2 + text_equal(secret->replacement, WITHHELD);
}

static int by_text_and_precedence(const void *left, const void *right)
{
    int order = by_text(left, right);
    return order ? order : precedence(left) - precedence(right);
}

static void name_and_sort(struct scrubber *scrubber)
{
    struct secret *secrets = scrubber->secrets;
    if (scrubber->count == 0)
        return;

    qsort(secrets, scrubber->count, sizeof(*secrets), by_host);
    const char *replacement = NULL;
    for (size_t i = 0, hosts = 0; i < scrubber->count; i++) {
        if (!secrets[i].host)
            continue;
        if (!replacement || !text_equal(secrets[i].host, secrets[i - 1].host))
            replacement = pool_printf(scrubber->pool, "host-%zu", ++hosts);
        if (!secrets[i].replacement)
            secrets[i].replacement = replacement;
    }

    qsort(secrets, scrubber->count, sizeof(*secrets), by_text_and_precedence);
    size_t kept = 1;
    for (size_t i = 1; i < scrubber->count; i++)
        if (by_text(&secrets[i], &secrets[kept - 1]))
            secrets[kept++] = secrets[i];
    scrubber->count = kept;
}

static const struct secret *find_secret(const struct scrubber *scrubber, const char *text,
                                        size_t length)
{
    struct secret key = {.text = text, .length = length};
    return scrubber->count ? bsearch(&key, scrubber->secrets, scrubber->count, sizeof(key), by_text)
                           : NULL;
}

static bool in_word(char character)
{
    return isalnum((unsigned char)character);
}

static const struct secret *secret_at(const struct scrubber *scrubber, const char *text)
{
    for (size_t length = strnlen(text, scrubber->longest); length > 0; length--) {
        if (!scrubber->has_length[length] || in_word(text[length]))
            continue;
        const struct secret *secret = find_secret(scrubber, text, length);
        if (secret)
            return secret;
    }
    return NULL;
}

/* Each of these gives the length of what it finds at `text`, or 0. */

static size_t uuid_at(const char *text)
{
    static const char shape[] = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
    size_t prefix = text_starts(text, "GPU-") || text_starts(text, "MIG-") ? 4 : 0;
    for (size_t i = 0; shape[i]; i++)
        if (shape[i] == '-' ? text[prefix + i] != '-' : !isxdigit((unsigned char)text[prefix + i]))
            return 0;
    return prefix + strlen(shape);
}

/* A home folder can also turn up in a message of the system's, which no source lists. */
static size_t file_name_at(const struct scrubber *scrubber, const char *text)
{
    static const char *const extensions[] = {".json", ".txt", ".log",  ".out", ".err",
                                             ".csv",  ".md",  ".html", ".prom"};
    size_t length = strcspn(text, " \"'(),:;");
    length -= length && text[length - 1] == '.';
    if (text_starts(text, "/home/") || text_starts(text, "~/"))
        return length;
    if (!scrubber->guesses_files || memchr(text, '%', length))
        return 0;
    for (size_t i = 0; i < ARRAY_SIZE(extensions); i++) {
        size_t tail = strlen(extensions[i]);
        if (length > tail && !strncasecmp(text + length - tail, extensions[i], tail))
            return length;
    }
    return 0;
}

static const char *scrubbed(const struct scrubber *scrubber, const char *text)
{
    char *copy = NULL;
    size_t size = 0;
    FILE *out = NULL;
    const char *done = text;
    for (const char *at = text; at && *at;) {
        bool starts_word = at == text || !in_word(at[-1]);
        size_t length = at == text || strchr(" \"'(", at[-1]) ? file_name_at(scrubber, at) : 0;
        if (!length && starts_word)
            length = uuid_at(at);
        const struct secret *secret = starts_word ? secret_at(scrubber, at) : NULL;
        secret = secret && secret->length >= length ? secret : NULL;
        if (!length && !secret) {
            at++;
            continue;
        }
        out = out ? out : open_memstream(&copy, &size);
        if (!out)
            return WITHHELD;
        fwrite(done, 1, (size_t)(at - done), out);
        fputs(secret ? secret->replacement : WITHHELD, out);
        done = at += secret ? secret->length : length;
    }
    if (!out)
        return text;

    fputs(done, out);
    text = fclose(out) == 0 ? pool_strdup(scrubber->pool, copy) : WITHHELD;
    free(copy);
    return text;
}

static bool is_among(const char *word, const char *const *words)
{
    while (*words && !text_equal(*words, word))
        words++;
    return *words != NULL;
}

static void scrub_facts(const struct scrubber *scrubber, struct facts *facts)
{
    for (const struct fact_kind *kind = fact_kinds; kind->id; kind++)
        if (kind->privacy == PRIVACY_IDENTIFIES)
            facts_remove(facts, kind->id);
    for (size_t i = 0; i < facts->count; i++)
        if (fact_kind(facts->items[i].id)->privacy != PRIVACY_PUBLIC)
            facts->items[i].text = scrubbed(scrubber, facts->items[i].text);
}

static const char *scrubbed_member(const struct scrubber *scrubber, const struct record *record,
                                   const char *key, const char *text)
{
    static const char *const fixed[] = {
        "id",     "device",  "from",   "to",   "command", "program_version", "created", "unit",
        "x_unit", "x_label", "counts", "tool", "source",  "formula",         "cause",   "kind",
        "path",   "section", "label",  NULL};
    if (!text || is_among(key, fixed) || (record == &device_record && text_equal(key, "name")))
        return text;
    if (!text_equal(key, "host"))
        return scrubbed(scrubber, text);
    const struct secret *secret = find_secret(scrubber, text, strlen(text));
    return secret && secret->host ? secret->replacement : text;
}

/* The model's tables bound the depth. NOLINTNEXTLINE(misc-no-recursion) */
static void scrub_record(const struct scrubber *scrubber, const struct record *record, void *object)
{
    FOR_EACH_MEMBER (member, record) {
        enum member_type type = member->type;
        if (type == MEMBER_TEXT) {
            const char **text = &MEMBER_AT(const char *, object, member->offset);
            *text = scrubbed_member(scrubber, record, member->key, *text);
        } else if (type == MEMBER_FACTS || type == MEMBER_CONDITIONS || type == MEMBER_OTHER_KEYS) {
            scrub_facts(scrubber, &MEMBER_AT(struct facts, object, member->offset));
        } else if (type == MEMBER_TEXTS) {
            const char **texts = MEMBER_AT(const char **, object, member->offset);
            for (size_t i = 0; i < member_length(member, object); i++)
                texts[i] = scrubbed(scrubber, texts[i]);
        } else if (type == MEMBER_RECORD && MEMBER_AT(void *, object, member->offset)) {
            scrub_record(scrubber, member->record, MEMBER_AT(void *, object, member->offset));
        } else if (type == MEMBER_LIST || type == MEMBER_MAP) {
            for (size_t i = 0; i < member_length(member, object); i++)
                scrub_record(scrubber, member->record, member_item(member, object, i));
        }
    }
}

/* File lists came with checks, but an empty one is not saved. A fleet may quote older reports. */
static bool predates_file_list(const struct report *report)
{
    return !report->file_count && (!report->check_count || report_type(report)->of_many_hosts);
}

struct report *anonymous_copy(const struct report *report, bool keep_hosts)
{
    struct report *copy = report_copy(report);
    struct scrubber scrubber = {
        .pool = copy->pool, .keeps_hosts = keep_hosts, .guesses_files = predates_file_list(report)};
    collect(&scrubber, copy);
    name_and_sort(&scrubber);
    copy->files = NULL;
    copy->file_count = 0;
    scrub_record(&scrubber, &report_record, copy);
    return copy;
}

/* A log's host is its file's name. In a sentence, "nvidia-smi" or "H100" means something else. */
static bool is_named_by_a_common_word(const struct report *report)
{
    if (!report_type(report)->from_logs || !report->host)
        return false;
    const char *card = report->device_count ? report->devices[0]->name : NULL;
    return !strpbrk(report->host, "0123456789") || (card && strstr(card, report->host));
}

struct report *shareable_copy(const struct report *report)
{
    struct pool *pool = pool_new();
    bool several = report_type(report)->of_many_hosts || hosts_named(pool, report).count > 1;
    pool_free(pool);

    /* Of a lone machine, a page shows these two names alone. */
    struct report *copy = anonymous_copy(report, several || is_named_by_a_common_word(report));
    if (!several)
        copy->host = NULL;
    for (size_t i = 0; !several && i < copy->node_count; i++)
        if (text_equal(copy->nodes[i]->kind, "machine"))
            copy->nodes[i]->name = NULL;
    return copy;
}
