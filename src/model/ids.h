/* The ids of facts, conditions, peaks and causes. The .def files have their rows. */
#ifndef GG_MODEL_IDS_H
#define GG_MODEL_IDS_H

#include "base/pool.h"

#define FACT(constant, ...) extern const char constant[];
#include "model/causes.def"
#include "model/conditions.def"
#include "model/facts.def"
#include "model/peaks.def"
#undef FACT

/* The first half of the id of a GPU that only the PCI bus shows. */
#define PCI_DEVICE_PREFIX "pci:"

#define RECOVERY_NONE "None"
#define PYTORCH_WITHOUT_CUDA "none"

#define KERNEL_LOG_CLEAN "no standing fault"
#define KERNEL_LOG_WARNING "a warning"
#define KERNEL_LOG_FAULT "a fault"
#define FABRIC_READY "ready"
#define NETWORK_SOCKETS "Socket" /* as NCCL calls plain TCP */
#define GPUDIRECT_NONE "none"

#define THROTTLE_NONE "none" /* asked, and nothing held the clock down */
#define THROTTLE_IDLE "idle"
#define THROTTLE_APPLICATION_CLOCKS "application-clocks"
#define THROTTLE_POWER_CAP "power-cap"
#define THROTTLE_HARDWARE_SLOWDOWN "hardware-slowdown"
#define THROTTLE_SYNC_BOOST "sync-boost"
#define THROTTLE_THERMAL "thermal"
#define THROTTLE_HARDWARE_THERMAL "hardware-thermal"
#define THROTTLE_POWER_BRAKE "power-brake"
#define THROTTLE_DISPLAY "display"
#define THROTTLE_BOARD_LIMIT "board-limit"
#define THROTTLE_RELIABILITY "reliability"
/* A reason that has no word here is named by its bit, as in "0x800". */

enum prominence {
    SHOWN_NEVER,
    SHOWN_IN_DETAIL,
    SHOWN_IN_TABLES,
    SHOWN_ALWAYS,
    SHOWN_UNLESS_ZERO /* a count of faults: always, but a zero is a detail */
};

/* Ways to show a value that no unit gives. */
enum fact_style {
    AS_QUANTITY,
    AS_INDEX,
    AS_LANES,
    AS_STATE,
    AS_PARAMETERS,
    AS_PIN_RATE,
    AS_COUNT_OR_NONE,
    AS_SWITCH, /* a flag that is on or off */
};

/* What --anonymous does with it. */
enum fact_privacy {
    PRIVACY_SCRUBBED,   /* names and paths are taken out of its text */
    PRIVACY_PUBLIC,     /* it describes hardware, and stays as it is */
    PRIVACY_IDENTIFIES, /* it is removed, and withheld wherever it is quoted */
};

/* `fleet` parses only what it reads, so the rest looks unknown to it. */
enum fact_fleet_use { FLEET_SKIPS, FLEET_READS, FLEET_READS_OF_ARITHMETIC };

/* Which value stands where two logs give one. */
enum fact_merge {
    MERGE_KEEP_LATER,
    MERGE_KEEP_HIGHER,
    MERGE_KEEP_LOWER,
    MERGE_WITH_ITS_INSTANT, /* such facts explain a slowdown only together */
};

/* Its row in `compare`. */
enum fact_compare {
    COMPARE_NEVER,
    COMPARE_PLAIN,
    COMPARE_RATIO,
    COMPARE_SETTING, /* shown only where it changed between two runs of one GPU */
};

struct fact_kind {
    const char *id, *label;
    enum prominence prominence;
    enum fact_style style;
    const char *unit;
    const char *explanation; /* one sentence for a person who is new to GPUs, or NULL */
    enum fact_privacy privacy;
    enum fact_fleet_use fleet;
    enum fact_merge merge;
    enum fact_compare compare;
    const char *compare_label; /* where it is not `label` */
};

/* Each is in reading order, and ends with the neutral row, whose texts are NULL. */
extern const struct fact_kind fact_kinds[], condition_kinds[], peak_kinds[], cause_kinds[];

/* Never NULL: an id that no row has, such as a later release's, gets the neutral row. */
const struct fact_kind *fact_kind(const char *id);
const struct fact_kind *condition_kind(const char *id);
const struct fact_kind *peak_kind(const char *id);
const struct fact_kind *cause_kind(const char *id);

/* The id of a peak summed over a board's GPUs, and back again; NULL if `id` is not of a board. */
const char *peak_id_for_board(struct pool *pool, const char *id);
const char *peak_id_within_board(const char *id);

#endif
