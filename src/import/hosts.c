#include "import/hosts.h"

#include <jansson.h>
#include <stdlib.h>

#include "import/scan.h"

#define MOST_OUTPUTS 10000
#define LABEL_MOST_BYTES 255
#define SHARED_LABEL_LEAST_LINES 3
#define LOWER_CASE "abcdefghijklmnopqrstuvwxyz"
#define NAME_CHARACTERS LOWER_CASE "ABCDEFGHIJKLMNOPQRSTUVWXYZ" DIGITS "-_."

/* What stands before a line. */
struct line_label {
    size_t length;
    struct span host, task; /* either may be empty */
};

struct split {
    struct pool *pool;
    struct host_texts *hosts;
    struct task_output **outputs;
    size_t output_count;
    size_t shared_length; /* of a word that starts every line, or 0 */
    json_t *stems;        /* of the labels in use */
    json_t *host_numbers, *output_numbers;
};

/* `srun --label` writes "3: ", and pdsh and clush "gpu03: ". A word like "Error:" names no host. */
static bool scan_label(const char *line, struct line_label *label)
{
    size_t length = strspn(line, NAME_CHARACTERS);
    if (!length || length >= LABEL_MOST_BYTES || line[length] != ':' ||
        !strchr(" ", line[length + 1]))
        return false;

    bool is_prose = *line >= 'A' && *line <= 'Z' && strspn(line + 1, LOWER_CASE) + 1 == length;
    *label = (struct line_label){.length = length + 1};
    if (strspn(line, DIGITS) == length)
        label->task = (struct span){line, length};
    else if (!is_prose)
        label->host = (struct span){line, length};
    return true;
}

static const char *after_label(const char *line, size_t length)
{
    return line + length + quoting_length(line + length);
}

/* "gpu01:" and "gpu02:" share a stem, so a host that printed nothing of use is still seen. */
static size_t stem_length(const char *line, const struct line_label *label)
{
    size_t length = label->length - 1;
    while (length && strchr(DIGITS, line[length - 1]))
        length--;
    return length;
}

static void put(json_t *table, const char *key, size_t length, size_t number)
{
    if (json_object_setn_new_nocheck(table, key, length, json_integer((json_int_t)number)) != 0)
        abort(); /* as a pool does */
}

static void find_stems(struct split *split, const struct lines *lines,
                       bool (*is_output)(const char *line))
{
    struct line_label label;
    for (const char *line = lines->first; line < lines->end; line = line_after(line))
        if (*line && scan_label(line, &label) && json_object_size(split->stems) <= MOST_OUTPUTS &&
            !json_object_getn(split->stems, line, stem_length(line, &label)) &&
            is_output(after_label(line, label.length)) && !is_output(line))
            put(split->stems, line, stem_length(line, &label), 0);
}

/* A word of any form is a label if it starts every line, as from `docker compose logs`. */
static size_t shared_label_length(const struct lines *lines)
{
    const char *label = NULL;
    size_t length = 0, count = 0;
    for (const char *line = lines->first; line < lines->end; line = line_after(line)) {
        if (!*line)
            continue;
        if (!label)
            length = strcspn(label = line, " ");
        if (strncmp(line, label, length) != 0 || (line[length] && line[length] != ' '))
            return 0;
        count += !line[length] || label[length - 1] == ':';
    }
    return count >= SHARED_LABEL_LEAST_LINES ? length : 0;
}

static struct line_label label_of(const struct split *split, const char *line)
{
    struct line_label label;
    if (json_object_size(split->stems) && scan_label(line, &label) &&
        json_object_getn(split->stems, line, stem_length(line, &label)))
        return label;
    return (struct line_label){.length = *line ? split->shared_length : 0};
}

static const char *next_with_text(const char *line, const char *end)
{
    for (line = line_after(line); line < end && !*line;)
        line++;
    return line < end ? line : "";
}

/* clush -b draws 15 dashes, and dshbak 16. */
static bool is_rule(const char *line)
{
    return text_equal(line, "---------------") || text_equal(line, "----------------");
}

/* "gpu03", or "gpu[01-04] (4)" for hosts that printed the same, between two rules. Or empty. */
static struct span heading_at(const char *line, const char *end)
{
    if (*line != '-' || !is_rule(line))
        return (struct span){0};
    const char *name = next_with_text(line, end);
    size_t length = strspn(name, NAME_CHARACTERS "[],"), count;
    bool fits = length && length <= LABEL_MOST_BYTES && *name != '-' &&
                (!name[length] || scan(name + length, " (%u)$", &count)) &&
                is_rule(next_with_text(name, end));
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

static struct task_output *output_of(struct split *split, size_t host_index, struct span task)
{
    char key[LABEL_MOST_BYTES + 32];
    size_t length = (size_t)snprintf(key, sizeof(key), "%zu %.*s", host_index, (int)task.length,
                                     task.length ? task.text : "");
    const json_t *number = json_object_getn(split->output_numbers, key, length);
    if (number && split->outputs)
        return split->outputs[json_integer_value(number)];

    struct host_text *host = split->hosts->items[host_index];
    struct task_output *output = pool_alloc(split->pool, sizeof(*output));
    output->task = task.length ? pool_strndup(split->pool, task.text, task.length) : NULL;
    put(split->output_numbers, key, length, split->output_count);
    POOL_PUSH(split->pool, split->outputs, split->output_count, output);
    POOL_PUSH(split->pool, host->outputs, host->output_count, output);
    return output;
}

static void sort_lines(struct split *split, struct lines *lines)
{
    size_t host = host_number(split, span_of("")), number = 0;
    struct task_output *plain = output_of(split, host, span_of("")), *previous = NULL;
    char *to = lines->first;
    const char *end = lines->end;
    lines->end = to;
    for (const char *line = to, *next; line < end && split->output_count <= MOST_OUTPUTS;
         line = next) {
        next = line_after(line);
        number++;
        struct span heading = heading_at(line, end);
        if (heading.length)
            plain = output_of(split, host = host_number(split, heading), span_of(""));

        struct line_label label = label_of(split, line);
        struct task_output *output = plain;
        if (label.host.length || label.task.length)
            output = output_of(split, label.host.length ? host_number(split, label.host) : host,
                               label.task);

        const char *rest = label.length ? after_label(line, label.length) : line;
        char *moved = memmove(to, rest, (size_t)(next - rest));
        to += next - rest;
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
                          .shared_length = shared_label_length(lines),
                          .stems = json_object(),
                          .host_numbers = json_object(),
                          .output_numbers = json_object()};
    find_stems(&split, lines, is_output);
    sort_lines(&split, lines);
    json_decref(split.stems);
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

struct line_cursor place_at_start(const struct line_range *passage)
{
    return passage ? (struct line_cursor){passage, passage->first, passage->line_number}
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
    return place;
}
