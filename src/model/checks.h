/* What can be examined in a card or a machine, when that applies, and what evidence decides it. */
#ifndef GG_MODEL_CHECKS_H
#define GG_MODEL_CHECKS_H

#include "model/kinds.h"

#define CHECK_KIND(constant, ...) extern const char constant[];
#include "model/checks.def"
#undef CHECK_KIND

#define SECTION(heading)
#define FINDING(constant, ...) extern const char constant[];
#include "model/findings.def"
#undef FINDING
#undef SECTION

enum check_subject {
    FOR_ANY_DEVICE,
    FOR_GPU,
    FOR_DISCRETE_GPU, /* one with its own memory, and a link to the host */
    FOR_PCIE_GPU,
    FOR_TENSOR_GPU,
    FOR_NVLINK_GPU,
    FOR_DIAGNOSED_GPU, /* one that another tool's tests gave work */
    FOR_ECC_GPU,
    FOR_SWITCHED_GPU, /* one with links to an NVSwitch */
    FOR_RANK,         /* one that took part in a collective */
    FOR_MACHINE,
    FOR_NETWORK,  /* a machine that has the check's fact */
    FOR_ITS_GPUS, /* a machine that has any */
    FOR_SEVERAL_GPUS,
    FOR_LIKE_GPUS,
    FOR_FLEET,
};

/* What lets a check pass. */
enum check_evidence {
    BY_RECORD, /* its `figures`, `fact` or `condition` */
    BY_ANSWER, /* a driver shows the device */
    BY_CATALOGUE,
    BY_OWN_FIGURES, /* of gpugauge, which gives none unless the results were right */
    BY_CLOCK,
    BY_PCIE_LINK,
    BY_NVLINKS,
    BY_LINK_COUNTS,
    BY_PORTS,
    BY_KERNEL_LOG,
    BY_LIKE_CARDS,
    BY_WHOLE_RUN,
};

/*
 * A check passes only on its evidence. It is warned or failed by the worst of its figures and
 * findings, and otherwise it is not checked.
 */
struct check_kind {
    const char *id;
    const char *label; /* in lower case, for "Not checked: LABEL" */
    enum check_subject subject;

    enum check_evidence evidence;
    unsigned figures;      /* FAMILY_BITs */
    const char *fact;      /* of the device, or of the report for a machine */
    const char *condition; /* of any of the device's figures */
    const char *without;   /* why it is not checked where a live run has none of these */
    bool essential;        /* `check` gives no verdict on a card for which it has no such figure */
};

extern const struct check_kind check_kinds[];
extern const size_t check_kind_count;

static inline bool check_is_of_a_device(const struct check_kind *kind)
{
    return kind->subject < FOR_MACHINE;
}

/* Each returns NULL if there is none, as for an id of a later release. */
const struct check_kind *check_kind(const char *id);
const struct check_kind *check_kind_of_finding(const char *finding_id);

#endif
