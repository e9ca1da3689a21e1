/*
 * What the reader of one tool's output is, and what it works with. A paste is cut into runs, each
 * of one tool. A reader fills the gpu_list of its run, which is then joined to that of the paste.
 */
#ifndef GG_IMPORT_READER_H
#define GG_IMPORT_READER_H

#include "import/gpu_list.h"
#include "import/scan.h"

struct reading {
    const struct reader *reader;
    void *state;       /* the reader's own, zeroed at the start of each run */
    struct pool *pool; /* lasts as long as the run */
    struct gpu_list run;
    const char *driver_version, *cuda_version; /* of every GPU of the run */
    size_t gpus_announced;  /* by the tool, which a note holds against the text; or 0 */
    const char *last_words; /* with which the tool gave up, or NULL */
    bool follows_failure;   /* the run began where another ended in one */
    size_t row_count;
    struct measurement *spare_row; /* stands in for the rows of a run that has too many */

    struct report *report;   /* of the whole paste */
    const char *host, *task; /* whose output is being read; the task may be NULL */
    size_t first_incident;   /* of that host */
    const char *gap;         /* why some of that host's output is not in the report, or NULL */
    size_t line_number;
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

/* Declare it as NAME_reader, and add NAME to the list in readers.c. */
struct reader {
    const char *tool;
    const char *listed_as; /* in help and messages, where that is not `tool` */
    const char *about;     /* for the manual: what is taken, and how; NULL if another row says it */
    enum numbering numbering;
    size_t state_bytes;

    /* How its output is recognised. Each of the three may be NULL. */
    const char *const *starts, *const *marks; /* PATTERNS for CLAIM_START and CLAIM_LINE */
    enum claim (*claim)(const char *line);    /* for what a pattern cannot say */
    bool lists_devices;                       /* the tool prints "Device 0: NAME", as several do */

    /* Gets every line that is not blank until another run starts, people's own words included. */
    void (*read)(struct reading *reading, const char *line);
    void (*finish)(struct reading *reading); /* or NULL */
};

extern const struct reader *const readers[]; /* NULL follows the last */

/*
 * The GPU that the tool gives this number, added if it is new. NULL past the limit.
 */
struct gpu *reading_gpu(struct reading *reading, size_t number);

/* The same, with its name. One of that number and another name is another GPU. */
struct gpu *reading_named_gpu(struct reading *reading, size_t number, struct span name);

/* Always a new one. */
struct gpu *reading_new_gpu(struct reading *reading, size_t number);

/* NULL if either is, or if they are one GPU. */
struct link *reading_link(struct reading *reading, struct gpu *from, struct gpu *to);

/* These do nothing to a NULL `gpu`. A name may show a MIG slice or a CPU. */
void gpu_set_name(struct gpu *gpu, struct span name);
void gpu_set_address(struct gpu *gpu, size_t domain, size_t bus, size_t slot);
void gpu_set_number(struct gpu *gpu, const char *fact, double number);
void gpu_add_to_number(struct gpu *gpu, const char *fact, double number);
void gpu_set_text(struct gpu *gpu, const char *fact, const char *text);
void gpu_set_flag(struct gpu *gpu, const char *fact, bool flag);
void gpu_make_cpu(struct gpu *gpu);

/* Takes "0000:3B:00.0", "00000000:3b:00" or "0:2:0". With a NULL `gpu` it only checks. */
bool gpu_scan_address(struct gpu *gpu, const char *text);

bool reading_has_figures(const struct reading *reading);

/* An impossible value makes the row an error. */
void row_set_figure(struct measurement *row, double value);

/* Adds a row, even if there is one of that id. */
struct measurement *reading_add(struct reading *reading, struct measurements *rows, const char *id,
                                double value);

/* Whether `figure`, which its tool prints with decimals, has lost them to the end of the text. */
bool reading_cut_short(struct reading *reading, const char *figure);

/* A sentence for the report. It is said once, however often it applies. */
void reading_note(struct reading *reading, const char *format, ...) PRINTF_LIKE(2, 3);

/*
 * The present line should have given a figure, so its host cannot pass, unless the text merely ends
 * there. `why` is also the error if nothing else gives one.
 */
void reading_reject(struct reading *reading, const char *why_format, ...) PRINTF_LIKE(2, 3);

/* The tool gave up with `message`. Its figures so far stand, but cannot make a card pass. */
void reading_break_off(struct reading *reading, const char *message);

/* Names figures that the report has no place for. */
void reading_leave_out(struct reading *reading, struct span what);

/* Records an incident of no one GPU, unless its host has one of that kind. Copies `seen`. */
void reading_fail(struct reading *reading, struct incident incident);

/* A copy in the run's pool that is short enough to show, and safe to. */
const char *reading_quote(struct reading *reading, struct span text);

static inline struct span span_of(const char *text)
{
    return (struct span){text, strlen(text)};
}

#endif
