#include "import/bug_report.h"

#include <stdlib.h>

#include "import/prefix.h"
#include "import/reader.h"
#include "model/maker.h"

#define START "Start of NVIDIA bug report log file"
#define END "End of NVIDIA bug report log file"
#define KERNEL_TAG " kernel: "
#define RULE "____________________"
#define START_WITHIN_BYTES 1024

/* The sieve leaves the first line only of a report that lacks its last. */
static void read_unfinished(struct parser *parser, const char *line)
{
    if (text_starts(line, START))
        parser_break_off(parser, "the report has no end, so the text is cut or the script hung");
}

const struct log_reader bug_report_reader = {
    .tool = "nvidia-bug-report",
    .about =
        "Its kernel logs, nvidia-smi, lspci and /proc/driver/nvidia, as one machine. The state "
        "that it shows decides whether a logged fault still stands.",
    .starts = PATTERNS(START),
    .read = read_unfinished,
};

enum section { OUTSIDE, AWAITS_HEADING, PASSED_OVER, FOR_READERS, KERNEL_LOG, GPU_INFORMATION };

struct sieve {
    struct kernel_log *log;
    enum section section;
    struct kernel_device *gpu; /* of GPU_INFORMATION */
};

char *system_log_as_text(const char *bytes, size_t length)
{
    bool is_report = memmem(bytes, min_size(length, START_WITHIN_BYTES), START, strlen(START));
    bool has_hole =
        memchr(bytes, '\0', length) && memmem(bytes, length, KERNEL_TAG, strlen(KERNEL_TAG));
    char *text = is_report || has_hole ? malloc(length + 1) : NULL;
    if (!text)
        return NULL;
    /* Typeset spaces and a byte-order mark are all that matters beyond ASCII. */
    for (size_t i = 0; i < length; i++)
        text[i] = bytes[i] && !(bytes[i] & 0x80) ? bytes[i] : ' ';
    text[length] = '\0';
    return text;
}

/* What follows the tool's name in a line such as "/usr/bin/lspci -nn", or NULL. */
static const char *arguments_of(const char *line, const char *tool)
{
    const char *end = strchrnul(line, ' ');
    size_t length = strlen(tool);
    if (*line != '/' || (size_t)(end - line) <= length || strncmp(end - length, tool, length) != 0)
        return NULL;
    return end;
}

/* One section may hold several commands. */
static bool read_command(struct sieve *sieve, const char *line)
{
    const char *smi = arguments_of(line, "/nvidia-smi"), *lspci = arguments_of(line, "/lspci");
    if (!smi && !lspci)
        return false;
    bool wanted = smi ? scan_any(smi, PATTERNS(" --query$", " -q$", " nvlink --status$",
                                               " nvlink -s$", " topo -m$", " topo --matrix$"))
                      : strstr(lspci, "vv") || strstr(lspci, " -v ");
    sieve->section = wanted ? FOR_READERS : PASSED_OVER;
    sieve->log->lists_the_bus |= wanted && lspci;
    return true;
}

static void read_heading(struct sieve *sieve, const char *line)
{
    const char *gpus = strstr(line, "/proc/driver/nvidia/");
    sieve->section = PASSED_OVER;
    if (scan(line, "Scanning kernel log files") || scan(line, "dmesg:$")) {
        sieve->section = KERNEL_LOG;
    } else if (gpus && (gpus = strstr(gpus, "gpus/")) && strstr(gpus, "/information")) {
        uint64_t address = pci_address_of(gpus + strlen("gpus/"));
        sieve->gpu = kernel_log_device(sieve->log, address, VENDOR_NVIDIA);
        sieve->section = GPU_INFORMATION;
    }
}

static void read_kernel_line(struct kernel_log *log, const char *line)
{
    size_t boots_ago = 0;
    if (!scan(line, "journalctl -b -%u:", &boots_ago) && !scan(line, "/%*:$")) {
        kernel_log_read(log, (struct span){0}, line);
        /* A boot with no word of the driver counts too, but not a log that could not be read. */
        log->saw_gpu_driver |= *line == '[' || strstr(line, "Linux version");
        return;
    }
    kernel_log_end_source(log);
    log->period = boots_ago ? OF_EARLIER_BOOT : OF_THIS_BOOT;
}

static void read_information(struct sieve *sieve, const char *line)
{
    const char *value;
    if (scan(line, "Model: %r", &value) && !scan(value, "Unknown"))
        sieve->gpu->name = pool_strdup(sieve->log->pool, value);
    else if (scan(line, "GPU UUID: %r", &value))
        nvidia_set_uuid(sieve->log, sieve->gpu, value);
}

/* Returns whether the line is left for the readers. */
static bool sift_line(struct sieve *sieve, const char *line)
{
    if (text_starts(line, RULE) || text_starts(line, END)) {
        kernel_log_end_source(sieve->log);
        sieve->section = *line == '_' ? AWAITS_HEADING : OUTSIDE;
    } else if (!*line || (sieve->section != KERNEL_LOG && read_command(sieve, line))) {
        return false;
    } else if (sieve->section == AWAITS_HEADING) {
        read_heading(sieve, line);
    } else if (sieve->section == KERNEL_LOG) {
        read_kernel_line(sieve->log, line);
    } else if (sieve->section == GPU_INFORMATION) {
        read_information(sieve, line);
    } else {
        return sieve->section == FOR_READERS;
    }
    return false;
}

/* `line` without as many prefixes as the report's first line has; NULL if it has others. */
static const char *after_prefixes(const char *line, const char *first_prefixes)
{
    struct prefix model, prefix;
    for (; prefix_scan(first_prefixes, &model); first_prefixes += model.length) {
        if (!prefix_scan(line, &prefix) || prefix.kind != model.kind)
            return NULL;
        line += prefix.length;
    }
    return line + (*line == LINE_BAR);
}

void bug_report_sift(struct lines *lines, struct kernel_log *log)
{
    struct sieve sieve = {.log = log};
    const char *prefixes = "";
    char *to = lines->first;
    const char *end = lines->end;
    lines->end = to;
    for (const char *line = to, *next, *start; line < end; line = next) {
        next = line_after(line);
        bool kept = sieve.section == OUTSIDE;
        if (kept && (start = strstr(line, START))) {
            prefixes =
                pool_strndup(log->pool, line, min_size((size_t)(start - line), START_WITHIN_BYTES));
            log->state_is_later = true;
            sieve.section = PASSED_OVER;
            kept = !memmem(line, (size_t)(end - line), END, strlen(END));
            line = start;
        } else if (!kept && (start = after_prefixes(line, prefixes))) {
            line = start;
            kept = sift_line(&sieve, line);
        }

        size_t length = kept ? (size_t)(next - line) - 1 : 0;
        memmove(to, line, length);
        to[length] = '\0';
        to += length + 1;
        if (length)
            lines->end = to;
    }
}
