#include "import/hosts.h"

#include <jansson.h>
#include <stdlib.h>

#include "import/prefix.h"

#define MOST_OUTPUTS 10000
#define SHARED_LEAST_LINES 3
#define MOST_LABELS 6         /* one inside the other */
#define HEADING_MOST_LINES 64 /* with the lines of others that stand between its own */
#define TRIED_MOST_BYTES 1024 /* of a line, to tell whether it is a tool's */
#define STAMP_END '\2'        /* parts a line from the time stamp that is kept before it */

struct split {
    struct pool *pool;
    struct host_texts *hosts;
    struct task_output **outputs;
    size_t output_count;
    bool (*is_output)(const char *line);
    struct span shared;                       /* a word that starts every line */
    json_t *stems;                            /* of the labels in use, each with those around it */
    json_t *journal_hosts, *journal_programs; /* that logged a tool's output */
    json_t *host_numbers, *output_numbers;
    const char *numbers_end; /* of the last lines whose first words were rising numbers */
    bool numbers_count_lines;
};

/* A line, as its prefixes are taken off one by one. */
struct peeled {
    const char *rest;
    struct span host, stamp, tasks[MOST_LABELS];
    struct span journal_host, journal_program;
    uint64_t labels, stems; /* hashes of its labels so far and of their stems, or 0 */
    size_t label_count, task_count;
    bool of_kernel, numbered;
};

static void put(json_t *table, const char *key, size_t length, size_t number)
{
    if (json_object_setn_new_nocheck(table, key, length, json_integer((json_int_t)number)) != 0)
        abort(); /* as a pool does */
}

static bool is_among(const json_t *table, struct span word)
{
    return word.length && json_object_getn(table, word.text, word.length);
}

static void remember(json_t *table, struct span word)
{
    if (word.length && json_object_size(table) <= MOST_OUTPUTS && !is_among(table, word))
        put(table, word.text, word.length, 0);
}

static struct span key_of(const uint64_t *stems)
{
    return (struct span){(const char *)stems, sizeof(*stems)};
}

/* FNV-1a. */
static uint64_t hash_with(uint64_t stems, struct span stem)
{
    const uint64_t prime = 0x100000001b3;
    stems = (stems + 1) * prime;
    for (size_t i = 0; i < stem.length; i++)
        stems = (stems ^ (unsigned char)stem.text[i]) * prime;
    return stems;
}

/* Such a number may stand before only some of the lines, so it has no part in their stems. */
static bool is_outer_number(const struct peeled *line, const struct prefix *prefix)
{
    return prefix->kind == PREFIX_NUMBER && !line->stems && !line->numbered;
}

static void take_off(struct peeled *line, const struct prefix *prefix)
{
    line->rest += prefix->length;
    line->of_kernel |= prefix->of_kernel;
    /* kern.log gives the date and then the uptime, and only both together show a reboot. */
    if (prefix->stamp.length && prefix->of_kernel && line->stamp.length &&
        line->journal_host.length)
        line->stamp.length = (size_t)(prefix->stamp.text - line->stamp.text) + prefix->stamp.length;
    else if (prefix->stamp.length)
        line->stamp = prefix->stamp;
    if (prefix->kind == PREFIX_JOURNAL) {
        line->journal_host = prefix->host;
        line->journal_program = prefix->stream;
    } else if (is_outer_number(line, prefix)) {
        line->numbered = true;
    } else if (prefix->kind != PREFIX_PLAIN) {
        line->stems = hash_with(line->stems, prefix->stem);
        line->label_count++;
        line->host = prefix->host.length ? prefix->host : line->host;
        if (prefix->task.length && line->task_count < MOST_LABELS)
            line->tasks[line->task_count++] = prefix->task;
        line->labels = hash_with(line->labels, prefix->host);
        line->labels = hash_with(hash_with(line->labels, prefix->task), prefix->stream);
    }
}

static size_t word_length(const char *text)
{
    return strcspn(text, (const char[]){' ', LINE_BAR, '\0'});
}

/* Takes off what is certainly a prefix. Returns whether `doubtful`, which may be one, follows. */
static bool peel_certain(const struct split *split, struct peeled *line, struct prefix *doubtful)
{
    while (prefix_scan(line->rest, doubtful)) {
        if (doubtful->kind == PREFIX_LABEL || doubtful->kind == PREFIX_NUMBER)
            return !line->of_kernel && line->label_count < MOST_LABELS;
        take_off(line, doubtful);
    }

    size_t length = split->shared.length;
    if (!length || line->label_count || strncmp(line->rest, split->shared.text, length) != 0)
        return false;
    *doubtful = (struct prefix){PREFIX_LABEL, length + !!line->rest[length], .stem = split->shared};
    return true;
}

/* "gpu01:" and "gpu02:" share a stem, so a host that printed nothing of use is still seen. */
static bool is_in_use(const struct split *split, const struct peeled *line,
                      const struct prefix *label)
{
    uint64_t stems = hash_with(line->stems, label->stem);
    return is_among(split->stems, key_of(&stems));
}

/* Copies at most `length` bytes, with spaces for bars and none at the end. Returns that end. */
static char *copy_plain(char *to, const char *from, size_t length)
{
    length -= length && (from[length - 1] == LINE_BAR || from[length - 1] == ' ');
    memmove(to, from, length);
    for (char *bar = to; (bar = memchr(bar, LINE_BAR, length - (size_t)(bar - to)));)
        *bar = ' ';
    to[length] = '\0';
    return to + length;
}

static bool shows_output(const struct split *split, const char *text)
{
    char plain[TRIED_MOST_BYTES + 1];
    copy_plain(plain, text, strnlen(text, TRIED_MOST_BYTES));
    /* One word, such as a PCI address, may be the value after a key that only looks like a label.
     */
    return strchr(plain, ' ') && split->is_output(plain);
}

/*
 * Takes off doubtful prefixes until a tool's line is left, and returns whether one is. `stems` gets
 * theirs. A label before a time stamp, or a number before a tool's line, is a prefix even where
 * some reader would take the whole.
 */
static bool peel_to_output(const struct split *split, struct peeled *line, uint64_t *stems)
{
    struct prefix prefix, next;
    while (peel_certain(split, line, &prefix)) {
        const char *after = line->rest + prefix.length;
        bool is_prefix = (prefix_scan(after, &next) && next.stamp.length) ||
                         (prefix.kind == PREFIX_NUMBER && shows_output(split, after));
        if (!is_prefix && !is_in_use(split, line, &prefix) && shows_output(split, line->rest))
            return true;
        size_t index = line->label_count;
        take_off(line, &prefix);
        stems[index] = line->label_count > index ? line->stems : 0;
    }
    return shows_output(split, line->rest);
}

static bool is_default_name(struct span host)
{
    return text_starts(host.text, "localhost") || span_is(host, "archlinux");
}

/*
 * Any machine goes by a default name early in its boot. One that still does when a GPU fails at
 * work is a host of its own, whose fault another host's boot must not clear.
 */
static bool names_journal_host(const struct peeled *line)
{
    return line->journal_host.length &&
           (!is_default_name(line->journal_host) ||
            scan_any(line->rest, PATTERNS("%*Xid (", "%*fallen off the bus", "%*GPU reset")));
}

static bool may_teach(const struct split *split, const char *text)
{
    struct peeled line = {.rest = text};
    struct prefix prefix;
    while (peel_certain(split, &line, &prefix)) {
        if (!is_outer_number(&line, &prefix) && !is_in_use(split, &line, &prefix))
            return true;
        take_off(&line, &prefix);
    }
    return (names_journal_host(&line) && !is_among(split->journal_hosts, line.journal_host)) ||
           (line.journal_program.length &&
            !is_among(split->journal_programs, line.journal_program));
}

static void find_labels(struct split *split, const struct lines *lines)
{
    for (const char *text = lines->first; text < lines->end; text = line_after(text)) {
        struct peeled line = {.rest = text};
        uint64_t stems[MOST_LABELS] = {0};
        if (!may_teach(split, text) || !peel_to_output(split, &line, stems))
            continue;
        for (size_t i = 0; i < MOST_LABELS; i++)
            if (stems[i])
                remember(split->stems, key_of(&stems[i]));
        if (names_journal_host(&line))
            remember(split->journal_hosts, line.journal_host);
        remember(split->journal_programs, line.journal_program);
    }
}

/* A word of any form may be a label if it starts every line. */
static struct span shared_word(struct pool *pool, const struct lines *lines)
{
    struct span word = {0};
    size_t count = 0;
    for (const char *text = lines->first; text < lines->end; text = line_after(text)) {
        const char *rest = text + quoting_length(text);
        if (!word.length)
            word = (struct span){rest, word_length(rest)};
        if (*rest &&
            (word_length(rest) != word.length || memcmp(rest, word.text, word.length) != 0))
            return (struct span){0};
        count += *rest != 0;
    }
    if (count < SHARED_LEAST_LINES)
        return (struct span){0};
    return (struct span){pool_strndup(pool, word.text, word.length), word.length};
}

/* The rows of a table are numbered too, so one of these lines must be a tool's without its number.
 */
static void judge_numbers(struct split *split, const char *text, const char *end)
{
    split->numbers_count_lines = false;
    for (double last = -1; text < end; text = line_after(text)) {
        struct peeled line = {.rest = text};
        struct prefix prefix;
        bool is_numbered = peel_certain(split, &line, &prefix) && is_outer_number(&line, &prefix);
        if (!*line.rest)
            continue;
        struct span word = {line.rest, word_length(line.rest)};
        double number = is_numbered ? span_number(word) : last;
        if (!is_numbered || number < last ||
            (number == last && !memchr(word.text, '.', word.length)))
            break;
        last = number;

        uint64_t stems[MOST_LABELS];
        if (!split->numbers_count_lines)
            split->numbers_count_lines = peel_to_output(split, &line, stems) && line.numbered;
    }
    split->numbers_end = text;
}

static struct peeled peel(struct split *split, const char *text, const char *end)
{
    struct peeled line = {.rest = text};
    struct prefix prefix;
    while (peel_certain(split, &line, &prefix)) {
        bool is_number = is_outer_number(&line, &prefix);
        if (is_number && text >= split->numbers_end)
            judge_numbers(split, text, end);
        if (is_number ? !split->numbers_count_lines : !is_in_use(split, &line, &prefix))
            break;
        take_off(&line, &prefix);
    }

    /* The kernel's lines stay among the plain ones of a lone host, whose headings tell their boot.
     */
    if (!line.host.length && json_object_size(split->journal_hosts) > 1 &&
        is_among(split->journal_hosts, line.journal_host))
        line.host = line.journal_host;
    bool is_tool = is_among(split->journal_programs, line.journal_program);
    if (line.journal_program.length)
        line.labels = hash_with(line.labels, is_tool ? line.journal_program : span_of("others"));
    return line;
}

/* Moves `*text` to the next line with text under these labels, and returns that text, or "". */
static const char *next_text(const struct split *split, uint64_t labels, const char **text,
                             const char *end)
{
    struct split ahead = *split;
    ahead.numbers_end = end; /* so that looking ahead judges no numbers */
    for (size_t i = 0; i < HEADING_MOST_LINES && *text < end; i++) {
        *text = line_after(*text);
        struct peeled line = peel(&ahead, *text < end ? *text : "", end);
        if (*line.rest && line.labels == labels)
            return line.rest;
    }
    return "";
}

/* clush -b draws 15 dashes, and dshbak 16. */
static bool is_rule(const char *line)
{
    return text_equal(line, "---------------") || text_equal(line, "----------------");
}

/* "gpu03", or "gpu[01-04] (4)" for hosts that printed the same, between two rules. Or empty. */
static struct span heading_at(const struct split *split, const struct peeled *line, const char *end)
{
    const char *text = line->rest;
    if (*text != '-' || !is_rule(text))
        return (struct span){0};
    const char *name = next_text(split, line->labels, &text, end);
    size_t length = prefix_name_length(name), count;
    while (length && name[length] && strchr("[],", name[length]))
        length += 1 + prefix_name_length(name + length + 1);
    bool fits = length && length <= LABEL_MOST_BYTES && *name != '-' &&
                (!name[length] || scan(name + length, " (%u)$", &count)) &&
                is_rule(next_text(split, line->labels, &text, end));
    return (struct span){name, fits ? length : 0};
}

static size_t host_number(struct split *split, struct span name)
{
    const char *key = name.length ? name.text : "";
    const json_t *number = json_object_getn(split->host_numbers, key, name.length);
    if (number && split->hosts->items)
        return (size_t)json_integer_value(number);

    struct host_text *host = pool_alloc(split->pool, sizeof(*host));
    host->name = name.length ? pool_strndup(split->pool, key, name.length) : NULL;
    put(split->host_numbers, key, name.length, split->hosts->count);
    POOL_PUSH(split->pool, split->hosts->items, split->hosts->count, host);
    return split->hosts->count - 1;
}

static struct task_output *output_of(struct split *split, size_t host_index,
                                     const struct peeled *line)
{
    const uint64_t owner[] = {host_index, line->labels};
    const json_t *number =
        json_object_getn(split->output_numbers, (const char *)owner, sizeof(owner));
    if (number && split->outputs)
        return split->outputs[json_integer_value(number)];

    struct host_text *host = split->hosts->items[host_index];
    struct task_output *output = pool_alloc(split->pool, sizeof(*output));
    for (const struct span *task = line->tasks; task < line->tasks + line->task_count; task++)
        output->task = pool_join(split->pool, output->task, "/",
                                 pool_strndup(split->pool, task->text, task->length));
    put(split->output_numbers, (const char *)owner, sizeof(owner), split->output_count);
    POOL_PUSH(split->pool, split->outputs, split->output_count, output);
    POOL_PUSH(split->pool, host->outputs, host->output_count, output);
    return output;
}

/* Returns the end of the copy, past its NUL. */
static char *copy_line(char *to, const struct peeled *line, const char *next)
{
    if (*line->rest && line->stamp.length && line->stamp.text + line->stamp.length < line->rest) {
        memmove(to, line->stamp.text, line->stamp.length);
        to += line->stamp.length;
        *to++ = STAMP_END;
    }
    return copy_plain(to, line->rest, (size_t)(next - 1 - line->rest)) + 1;
}

static void sort_lines(struct split *split, struct lines *lines)
{
    size_t host = host_number(split, span_of("")), number = 0;
    uint64_t heading_label = 0; /* the host's, under which the last heading stood */
    struct task_output *previous = NULL;
    output_of(split, host, &(struct peeled){0});
    char *to = lines->first;
    const char *end = lines->end;
    lines->end = split->numbers_end = to;
    for (const char *text = to, *next; text < end && split->output_count <= MOST_OUTPUTS;
         text = next) {
        next = line_after(text);
        number++;
        struct peeled line = peel(split, text, end);
        struct span heading = heading_at(split, &line, end);
        if (heading.length) {
            host = host_number(split, heading);
            heading_label = hash_with(0, line.host);
        }
        bool has_own_host = line.host.length && hash_with(0, line.host) != heading_label;
        struct task_output *output =
            output_of(split, has_own_host ? host_number(split, line.host) : host, &line);

        char *moved = to;
        to = copy_line(to, &line, next);
        if (!*moved)
            continue;
        if (!previous || output != previous) {
            struct line_range *passage = pool_alloc(split->pool, sizeof(*passage));
            *passage = (struct line_range){.first = moved, .line_number = number};
            *(output->last ? &output->last->next : &output->first) = passage;
            output->last = passage;
        }
        lines->end = output->last->end = to;
        previous = output;
    }
}

bool hosts_split(struct host_texts *hosts, struct pool *pool, struct lines *lines,
                 bool (*is_output)(const char *line), struct error *error)
{
    *hosts = (struct host_texts){0};
    struct split split = {pool,
                          hosts,
                          .is_output = is_output,
                          .journal_hosts = json_object(),
                          .journal_programs = json_object(),
                          .stems = json_object(),
                          .host_numbers = json_object(),
                          .output_numbers = json_object()};
    split.shared = shared_word(pool, lines);
    find_labels(&split, lines);
    sort_lines(&split, lines);
    const char *journal_host = json_object_iter_key(json_object_iter(split.journal_hosts));
    if (journal_host && is_default_name(span_of(journal_host)))
        journal_host = NULL;
    hosts->lone_name = hosts->count == 2 ? hosts->items[1]->name : pool_strdup(pool, journal_host);
    json_decref(split.stems);
    json_decref(split.journal_hosts);
    json_decref(split.journal_programs);
    json_decref(split.host_numbers);
    json_decref(split.output_numbers);

    if (hosts->count == 2) {
        *hosts->items[0] = (struct host_text){NULL, split.outputs, split.output_count};
        hosts->count = 1;
    }
    return split.output_count <= MOST_OUTPUTS ||
           fail(error, ERROR_INPUT,
                "it holds the output of %d or more hosts or tasks; split it into several files",
                MOST_OUTPUTS);
}

static struct line_cursor place_at(const struct line_range *passage, const char *text,
                                   size_t number)
{
    const char *mark = strchr(text, STAMP_END);
    return (struct line_cursor){passage, mark ? mark + 1 : text, number,
                                .stamp = {text, mark ? (size_t)(mark - text) : 0}};
}

struct line_cursor place_at_start(const struct line_range *passage)
{
    return passage ? place_at(passage, passage->first, passage->line_number)
                   : (struct line_cursor){0};
}

struct line_cursor place_after(struct line_cursor place)
{
    do {
        place.line = line_after(place.line);
        place.line_number++;
        if (place.line == place.passage->end)
            return place_at_start(place.passage->next);
    } while (!*place.line);
    return place_at(place.passage, place.line, place.line_number);
}
