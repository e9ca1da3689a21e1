#include "import/prefix.h"

#include "import/lines.h"

#define LOWER_CASE "abcdefghijklmnopqrstuvwxyz"
#define UPPER_CASE "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

static bool is_letter(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

/*
 * These take NULL, and return where the match ends or NULL. In a shape, 9 is a digit, + is any
 * further digits, and a space is also a bar.
 */
static const char *take(const char *at, const char *shape)
{
    for (; at && *shape; shape++) {
        if (*shape == '+')
            at += strspn(at, DIGITS);
        else if (*shape == '9' ? is_digit(*at)
                               : *at == *shape || (*shape == ' ' && *at == LINE_BAR))
            at++;
        else
            return NULL;
    }
    return at;
}

static const char *either(const char *first, const char *second)
{
    return first ? first : second;
}

static const char *at_word_end(const char *at)
{
    return at && (!*at || *at == ' ' || *at == LINE_BAR) ? at : NULL;
}

static const char *take_one_of(const char *at, const char *abbreviations)
{
    for (; at && *abbreviations; abbreviations += 3)
        if (*at == *abbreviations && strncmp(at, abbreviations, 3) == 0)
            return at + 3;
    return NULL;
}

static const char *take_weekday(const char *at)
{
    return take(take_one_of(at, "MonTueWedThuFriSatSun"), " ");
}

static const char *take_month(const char *at)
{
    return take_one_of(at, "JanFebMarAprMayJunJulAugSepOctNovDec");
}

static const char *take_time(const char *at)
{
    at = take(at, "99:99:99");
    return either(take(at, ".999+"), at);
}

static const char *take_iso_time(const char *at)
{
    at = take(at, "9999-99-99");
    return at && (*at == 'T' || *at == ' ') ? at + 1 + strspn(at + 1, DIGITS "-:.,+Z") : NULL;
}

static const char *take_syslog_time(const char *at)
{
    return take_time(take(take_month(at), " 9+ "));
}

static const char *take_ctime(const char *at)
{
    return take(take_syslog_time(take_weekday(at)), " 9999");
}

/* Jenkins's, and those of dmesg with and without -T or -H. */
static const char *take_bracketed_time(const char *at)
{
    if (*at++ != '[')
        return NULL;
    at += *at == ' ';
    size_t length = strspn(at, DIGITS "-/:.,+ TZ<");
    const char *end = either(take_ctime(at), take(take_month(at), "+ 9+:99"));
    end = either(end, take(take_month(at), " 9 99:99"));
    return take(either(end, length >= strlen("00:00") ? at + length : NULL), "]");
}

static const char *take_stamp(const char *at)
{
    if (*at == '[')
        return take_bracketed_time(at);
    if (is_digit(*at))
        return either(take_iso_time(at),
                      at_word_end(either(take_time(at), take(at, "9999999999.999999"))));

    /* nvidia-smi prints such a date as a line of its own, and Open MPI puts its tag right after. */
    const char *end = take_ctime(at);
    if (end && (*end == '[' || *end == '<'))
        return end;
    const char *zone = take(take_iso_time(take_weekday(at)), " ");
    return zone ? zone + strspn(zone, UPPER_CASE DIGITS "+-") : at_word_end(take_syslog_time(at));
}

size_t prefix_name_length(const char *text)
{
    size_t length = 0;
    while (is_letter(text[length]) || is_digit(text[length]) || text[length] == '-' ||
           text[length] == '_' || text[length] == '.')
        length++;
    return length < LABEL_MOST_BYTES ? length : 0;
}

static struct span span_between(const char *start, const char *end)
{
    return (struct span){start, (size_t)(end - start)};
}

static struct span without_number(struct span word)
{
    while (word.length && is_digit(word.text[word.length - 1]))
        word.length--;
    return word;
}

/* "kernel:" or "program[12]:". Only after syslog's own stamp is "program:" more than a word. */
static const char *take_program(const char *at, bool may_lack_pid, struct prefix *prefix)
{
    if (!at)
        return NULL;
    const char *name_end = at + strcspn(at, " [:"), *end = take(name_end, "[9+]:");
    bool of_kernel = take(at, "kernel:");
    end = at_word_end(either(end, of_kernel || may_lack_pid ? take(name_end, ":") : NULL));
    if (!end || name_end == at || name_end - at >= LABEL_MOST_BYTES)
        return NULL;
    prefix->kind = PREFIX_JOURNAL;
    prefix->of_kernel = of_kernel;
    prefix->stream = span_between(at, of_kernel ? at : name_end);
    return end;
}

static const char *take_stamped(const char *line, struct prefix *prefix)
{
    const char *end = take_stamp(line), *next = take(end, " ");
    if (!end)
        return NULL;
    prefix->stamp = span_between(line, end);
    prefix->of_kernel = take(either(take(line, "[ "), take(line, "[")), "9+.999999");
    if (!next)
        return end;

    /* GitLab numbers the stream, and marks a line that goes on from the last with a plus. */
    const char *stream = either(take(next, "99O"), take(next, "99E"));
    if (stream && end[-1] == 'Z')
        return stream + (*stream == '+');

    const char *rest = take_program(next, false, prefix);
    if (rest)
        return rest;
    size_t host_length = prefix_name_length(next);
    rest = take_program(take(next + host_length, " "), take_month(line), prefix);
    if (rest)
        prefix->host = (struct span){next, host_length};
    return either(rest, end);
}

/* Open MPI's "[job,rank][host:pid]<stdout>:", of which any bracket may be absent. */
static const char *take_mpi_tag(const char *at, struct prefix *prefix)
{
    struct prefix tag = {.kind = PREFIX_TAG, .stem = span_of("mpi")};
    const char *end = *at == '[' ? at + 1 + strcspn(at + 1, "[] ") : NULL;
    if (take(end, "]") && end - at < LABEL_MOST_BYTES) {
        tag.task = span_between(at + without_number(span_between(at, end)).length, end);
        at = end + 1;
    }
    size_t host_length = *at == '[' ? prefix_name_length(at + 1) : 0;
    if (host_length && (end = take(at + 1 + host_length, ":9+]"))) {
        tag.host = (struct span){at + 1, host_length};
        at = end;
    }
    at = take(at, "<std"); /* lines_read has made a space of the ">" */
    at = take(either(either(take(at, "out"), take(at, "err")), take(at, "diag")), " :");
    if (at)
        *prefix = tag;
    return at;
}

/* kubectl's "[pod/NAME/CONTAINER]". Two pods need not be on one host. */
static const char *take_pod(const char *at, struct prefix *prefix)
{
    const char *pod = take(at, "[pod/");
    const char *container = pod ? take(pod + prefix_name_length(pod), "/") : NULL;
    const char *end = container ? take(container + prefix_name_length(container), "]") : NULL;
    if (end)
        *prefix =
            (struct prefix){PREFIX_TAG, .host = span_between(pod, container - 1),
                            .stream = span_between(container, end - 1), .stem = span_of("pod")};
    return end;
}

/* BuildKit's "#12 0.345": the step, and the seconds since its start. */
static const char *take_build_step(const char *at, struct prefix *prefix)
{
    const char *step_end = take(at, "#9+"), *end = at_word_end(take(step_end, " 9+.9+"));
    if (!end || step_end - at >= LABEL_MOST_BYTES)
        return NULL;
    *prefix =
        (struct prefix){PREFIX_TAG, .stream = span_between(at, step_end), .stem = span_of("#")};
    return end;
}

/* The journal's verbose and export modes put other fields between the messages. */
static const char *take_message_field(const char *at, struct prefix *prefix)
{
    const char *end = take(at, "MESSAGE=");
    if (end)
        *prefix =
            (struct prefix){PREFIX_TAG, .stream = span_between(at, end), .stem = span_of("=")};
    return end;
}

/* Quoting, BuildKit's "=> =>" on a terminal, the marks of GitHub and Azure, and dmesg's -r and -x.
 */
static const char *take_mark(const char *at, struct prefix *prefix)
{
    static const char *const marks[] = {">", "#", "//", "= = #", "[error]", "[warning]", "<9 "};
    (void)prefix;
    for (size_t i = 0; i < ARRAY_SIZE(marks); i++)
        if (*at == *marks[i] && take(at, marks[i]))
            return take(at, marks[i]);
    at = take(at, "kern :");
    at = at ? at + strspn(at, LOWER_CASE) : NULL;
    return either(take(at, " :"), take(at, ":"));
}

/* MPICH's "[3]", and torchrun's "[rank3]:". */
static const char *take_rank(const char *at, struct prefix *prefix)
{
    const char *rank = *at == '[' ? at + 1 + strspn(at + 1, LOWER_CASE) : NULL;
    const char *end = take(rank, "9+]");
    if (!end || end - at >= LABEL_MOST_BYTES)
        return NULL;
    *prefix = (struct prefix){PREFIX_LABEL, .task = span_between(rank, end - 1),
                              .stem = span_between(at, rank)};
    return either(take(end, ":"), at_word_end(end));
}

/* `srun --label` writes "3:", pdsh and clush "gpu03:", and docker compose "worker-1 |". */
static const char *take_label(const char *at, struct prefix *prefix)
{
    struct span word = {at, prefix_name_length(at)};
    const char *end = at + word.length;
    bool is_container = *end == LINE_BAR && is_letter(*at);
    if (!word.length || !(is_container || at_word_end(take(end, ":"))))
        return NULL;

    /* Python's "RuntimeError:" starts a message of its own, and no host is called "Note" or
     * "ERROR". */
    if (word.length > strlen("Error") && take(end - strlen("Error"), "Error:"))
        return NULL;
    bool is_prose = (strchr(UPPER_CASE, *at) && strspn(at + 1, LOWER_CASE) + 1 == word.length) ||
                    span_is(word, "error") || span_is(word, "warning") || span_is(word, "fatal");
    *prefix = (struct prefix){PREFIX_LABEL, .stem = without_number(word)};
    if (is_container || !prefix->stem.length)
        prefix->task = word;
    else if (!is_prose)
        prefix->host = word;
    return end + !is_container;
}

/* That of `cat -n`, or the seconds before each line with which BuildKit repeats a failed step. */
static const char *take_number(const char *at, struct prefix *prefix)
{
    *prefix = (struct prefix){PREFIX_NUMBER, .stem = span_of("9")};
    return at_word_end(either(take(at, "9+.9+"), take(at, "9+")));
}

bool prefix_scan(const char *line, struct prefix *prefix)
{
    static const char *(*const forms[])(const char *, struct prefix *) = {
        take_mpi_tag, take_stamped, take_pod,   take_build_step, take_message_field,
        take_mark,    take_rank,    take_label, take_number};
    *prefix = (struct prefix){0};
    for (size_t i = 0; *line && i < ARRAY_SIZE(forms); i++) {
        const char *end = forms[i](line, prefix);
        if (end) {
            prefix->length = (size_t)(either(take(end, " "), end) - line);
            return true;
        }
    }
    return false;
}

size_t quoting_length(const char *line)
{
    size_t length = 0;
    struct prefix prefix;
    while (prefix_scan(line + length, &prefix) && prefix.kind != PREFIX_LABEL &&
           prefix.kind != PREFIX_NUMBER)
        length += prefix.length;
    return length;
}
