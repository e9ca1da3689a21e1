/*
 * What the reader of one tool's output is, and what it works with. A paste is cut into runs, each
 * of one tool. A reader fills the GPU list of its run, which is then joined to that of the paste.
 */
#ifndef GG_IMPORT_READER_H
#define GG_IMPORT_READER_H

#include "import/ranks.h"
#include "import/scan.h"

struct parser {
    const struct log_reader *reader;
    void *state;       /* the reader's own, zeroed at the start of each run */
    struct pool *pool; /* lasts as long as the run */
    struct gpu_list run;
    const char *driver_version, *cuda_version; /* of every GPU of the run */
    size_t gpus_announced;   /* by the tool, to be compared with those shown; or 0 */
    const char *fatal_error; /* with which the tool gave up, or NULL */
    bool follows_failure;    /* one is recorded: where the run began, or by its reader */
    size_t row_count;
    struct measurement *spare_row; /* stands in for the rows of a run that has too many */

    struct report *report;         /* of the whole paste */
    struct rank_hosts *rank_hosts; /* likewise */
    const char *host, *task;       /* whose output is being read; the task may be NULL */
    size_t first_incident;         /* of that host */
    const char *gap;    /* why some of that host's output is not in the report, or NULL */
    bool shows_machine; /* a note says something of that host, if of no GPU */
    size_t line_number;
    struct span stamp; /* the line's innermost, as "[ 74.660496]" or "Aug 10 15:36:05"; or empty */
    bool on_last_line; /* which may have been cut anywhere */
    const char *cause; /* why output that was recognised gave nothing */
    const char *left_out;
    size_t notes_left_out;
};

enum claim {
    CLAIM_NONE,
    CLAIM_LINE,  /* only this tool prints such a line */
    CLAIM_START, /* and only at the start of a run */
};

/* Declare it as NAME_reader, and add NAME to the list in import.c. */
struct log_reader {
    const char *tool;
    const char *listed_as; /* in help and messages, where that is not `tool` */
    const char *about;     /* for the manual: what is taken, and how; NULL if another row says it */
    enum numbering numbering;
    size_t state_bytes;

    /* How its output is recognised. Each of the three may be NULL. */
    const char *const *starts, *const *marks; /* PATTERNS for CLAIM_START and CLAIM_LINE */
    enum claim (*claim)(const char *line);    /* for what a pattern cannot say */
    const char *const *own_failures; /* PATTERNS that `read` gets, and that do not end its run */
    bool lists_devices;              /* the tool prints "Device 0: NAME", as several do */

    /* Gets every line that is not blank until another run starts, people's own words included. */
    void (*read)(struct parser *parser, const char *line);
    void (*finish)(struct parser *parser); /* or NULL */
};

/* The state and the `read` of a reader that parses its JSON in `finish`. */
struct gathered_json {
    char *text;
    size_t length;
};
void gather_json(struct parser *parser, const char *line);

/* The GPU that the tool gives this number, added if it is new. NULL past the limit. */
struct log_gpu *parser_gpu(struct parser *parser, size_t number);

/* The same, with its name. One of that number and another name is another GPU. */
struct log_gpu *parser_named_gpu(struct parser *parser, size_t number, struct span name);

/* Always a new one. */
struct log_gpu *parser_new_gpu(struct parser *parser, size_t number);

/* NULL if either is, or if they are one GPU. */
struct link *parser_link(struct parser *parser, struct log_gpu *from, struct log_gpu *to);

/* These do nothing to a NULL `gpu`. A name may show a MIG slice or a CPU. */
void gpu_set_name(struct log_gpu *gpu, struct span name);
void gpu_set_address(struct log_gpu *gpu, size_t domain, size_t bus, size_t slot);
void gpu_set_number(struct log_gpu *gpu, const char *fact, double number);
void gpu_add_to_number(struct log_gpu *gpu, const char *fact, double number);
void gpu_set_text(struct log_gpu *gpu, const char *fact, const char *text);
void gpu_set_flag(struct log_gpu *gpu, const char *fact, bool flag);

/* Does nothing unless `word` is one of Windows' driver models. */
void gpu_set_driver_model(struct log_gpu *gpu, struct span word);

/* These need a GPU. */
void gpu_set_capability(struct log_gpu *gpu, size_t major, size_t minor);
void gpu_make_cpu(struct log_gpu *gpu);

/* Takes "0000:3B:00.0", "00000000:3b:00" or "0:2:0". With a NULL `gpu` it only checks. */
bool gpu_scan_address(struct log_gpu *gpu, const char *text);

bool parser_has_figures(const struct parser *parser);

/* An impossible value makes the row an error. */
void row_set_figure(struct measurement *row, double value);

/* Keeps the number that its tool printed, with what that counts: 73475.7 and "MiB/s". */
void row_set_printed(struct measurement *row, double number, const char *unit);

/* Adds a row, even if there is one of that id. */
struct measurement *parser_add(struct parser *parser, struct measurements *rows, const char *id,
                               double value);

/* Whether `figure`, which its tool prints with decimals, has lost them to the end of the text. */
bool parser_cut_short(struct parser *parser, const char *figure);

/* A sentence for the report. It is said once, however often it applies. */
void parser_note(struct parser *parser, const char *format, ...) PRINTF_LIKE(2, 3);

/*
 * The present line should have given a figure, so its host cannot pass, unless the text merely ends
 * there. `why` is also the error if nothing else gives one.
 */
void parser_reject(struct parser *parser, const char *why_format, ...) PRINTF_LIKE(2, 3);

/* The tool gave up with `message`. Its figures so far stand, but cannot make a card pass. */
void parser_break_off(struct parser *parser, const char *message);

/* Names figures that the report has no place for. */
void parser_leave_out(struct parser *parser, struct span what);

/* Records an incident of no one GPU, unless its host has one of that kind. Copies `seen`. */
void parser_fail(struct parser *parser, struct incident incident);

/* A copy in the run's pool that is shortened and safe to print. */
const char *parser_quote(struct parser *parser, struct span text);

/* Whether `line` is a message with which a tool gives up: no driver, a lost GPU or a crash. */
bool is_failure(const char *line);

/* The same, and records the failure. A GPU that it names as lost is added to `paste`. */
bool failure_read(struct parser *parser, struct gpu_list *paste, const char *line);

#endif
