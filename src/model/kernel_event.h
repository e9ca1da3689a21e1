/* What a kernel log says of one GPU. Like incidents, these last only until the diagnosis. */
#ifndef GG_MODEL_KERNEL_EVENT_H
#define GG_MODEL_KERNEL_EVENT_H

#include "model/report.h"

#define EVENT_MOST_LABELS 8

enum fault_class { FAULT_OF_PROGRAM, FAULT_OF_DRIVER, FAULT_OF_HARDWARE, FAULT_UNCLASSED };

/* What shows, later on, that a fault is over. */
enum fault_proof {
    OVER_IF_NO_RECOVERY, /* the driver asks for no recovery action */
    OVER_IF_ANSWERING,
    OVER_IF_NO_ECC_COUNT, /* the volatile count is zero again, which takes a reset */
    OVER_NEVER,           /* wear, which outlasts a reboot */
};

/* One kind of message. */
struct fault_kind {
    const char *finding;
    enum severity severity; /* while it stands */
    enum fault_class class;
    enum fault_proof proof;
    const char *meaning; /* a noun phrase */
    const char *step;    /* whole sentences */
    bool follows;        /* it usually comes with another, which says more */
};

/* The messages between two resets. One fault gives many, so the gravest stands for all. */
struct kernel_event {
    const struct fault_kind *kind; /* NULL if there were none */
    const char *label, *message;   /* of that one; the label is as "Xid 79" */
    const char *labels[EVENT_MOST_LABELS];
    size_t message_count;
    const char *recovery_action; /* that the driver asked for, or NULL */
    bool recovered;              /* the driver has reset the GPU by itself */
};

struct kernel_history {
    const char *address;         /* NULL where the log names none */
    struct kernel_event cleared; /* before a reset, a reload of the driver or a reboot */
    struct kernel_event standing;
    struct kernel_event during_run;
    size_t hardware_relapses; /* how many of the cleared events were the hardware's failures */
    bool state_is_later;      /* the report's facts were read after `standing` */
};

#endif
