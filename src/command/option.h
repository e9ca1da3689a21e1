/* An option is one row: its name, its help, the type of its value and where that goes. */
#ifndef GG_COMMAND_OPTION_H
#define GG_COMMAND_OPTION_H

#include "base/parse.h"
#include "base/pool.h"

struct words {
    const char **items;
    size_t count;
};

enum option_type {
    OPTION_FLAG,     /* bool */
    OPTION_TEXT,     /* const char *, which is NULL until it is given */
    OPTION_TEXTS,    /* struct words, with an item for each use */
    OPTION_LIST,     /* the same, and commas also part items */
    OPTION_QUANTITY, /* double, which is unknown until it is given */
};

/* What a shell offers for an argument or a value. */
enum completion { COMPLETE_NOTHING, COMPLETE_FILES, COMPLETE_BENCHMARKS };

/* A list of them ends with a row of zeros. Options of one name agree on whether a value follows. */
struct command_option {
    const char *name;
    const char *value; /* its name in the help; NULL if it takes none */
    const char *help;  /* NULL if only the library takes it */
    enum option_type type;
    size_t offset;
    bool in_settings;
    enum dimension dimension;
    char letter;
    const char *choices; /* the only values, separated by spaces */
    const char *hints;   /* some values, for the completions */
    const char *implied; /* the value, if none is given */
    enum completion completion;
};

#define QUANTITY_OF(what) OPTION_QUANTITY, .dimension = DIMENSION_##what
#define IN_REQUEST(member) .offset = offsetof(struct gg_request, member)
#define IN_SETTINGS(type, member) .offset = offsetof(type, member), .in_settings = true

/* Loops over the rows of `list`, which may be NULL. */
#define FOR_EACH_OPTION(option, list)                                                              \
    for (const struct command_option *(option) = (list); (option) && (option)->name; (option)++)

const struct command_option *option_named(const struct command_option *list, const char *name);

/* Reads `value`, which is NULL for a flag, into the option's member of `record`. */
bool option_store(const struct command_option *option, const char *value, void *record,
                  struct pool *pool, struct error *error);

/* "-o, --output FILE" */
const char *option_spelling(struct pool *pool, const struct command_option *option);

const char *words_joined(struct pool *pool, const char *const *words, size_t count);

/* The rows that several commands have. */
/* clang-format off */
#define DEVICE_OPTION {"device", "ID", \
    "Use cuda:0, opencl:1, cpu:0 and so on; gpu for every GPU, or all for the CPU too. Repeatable", \
    OPTION_LIST, IN_REQUEST(devices), .letter = 'd', .hints = "gpu all cuda:0 opencl:0 cpu:0"}
#define EXPECT_GPUS_OPTION {"expect-gpus", "N", "Fail with gpu-missing if a machine has fewer", \
    QUANTITY_OF(COUNT), IN_REQUEST(expected_gpus)}
#define TIMEOUT_OPTION {"timeout", "TIME", \
    "Give up after this long, keeping what was measured (default: when one step takes 60s)", \
    QUANTITY_OF(DURATION), IN_REQUEST(run.timeout_s)}
#define LIVE_OPTIONS DEVICE_OPTION, EXPECT_GPUS_OPTION, TIMEOUT_OPTION
#define LIST_OPTION {"list", NULL, "List what can be named", OPTION_FLAG, IN_REQUEST(list)}
#define LOG_OPTIONS \
    {"card", "NAME", "The card, where a log does not name it", OPTION_TEXT, IN_REQUEST(card)}, \
    {"encoding", "NAME", "The encoding of the logs, as iconv names it (default: UTF-8)", \
     OPTION_TEXT, IN_REQUEST(encoding), .hints = "UTF-16LE WINDOWS-1252"}
/* clang-format on */

#endif
