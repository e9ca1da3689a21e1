/* From the tally and the devices to the report's profile. These are pure functions. */
#ifndef GG_PROFILE_CONCLUDE_H
#define GG_PROFILE_CONCLUDE_H

#include "model/report.h"
#include "profile/declared.h"

/* A kernel of the profile, with what it was made from. */
struct judged_kernel {
    struct profiled_kernel *shown;
    const struct work_tally *work;
    double sms_used; /* the share that its blocks, and those of kernels beside it, can reach */
};

struct conclusion {
    struct report *report;
    struct profile *profile;
    const struct tally *tally;
    const struct declared_work *declared;
    size_t declared_count;

    double cause_s[TIME_CAUSE_COUNT];
    struct judged_kernel *kernels;           /* in the profile's order */
    double bound_s[BOUND_COMMUNICATION + 1]; /* of the kernels' part of the account */
    bool shared;                             /* a GPU was, so a gap may be another program's turn */
    bool misses_work;                        /* of the program's own, which a gap may be too */
};

/* Set the first five members. The profile has its `wall_s`, and the report has been diagnosed. */
void conclude(struct conclusion *conclusion);

/* The rest is for the files that do it. */

/* ceilings.c: what turns a GPU's counters into rates, and rates into shares. */
struct ceilings {
    const struct device *device; /* NULL if the report lacks it */
    double memory, fp32, tensor;
    double fp32_per_cycle, tensor_per_cycle; /* operations of the whole GPU */
    double clock_hz;
    double sensed_share; /* of the kernels' time, since the sensors start late and end early */
    bool shared;         /* with another program, whose work the counters and sensors include */
};

struct ceilings ceilings_of(const struct conclusion *conclusion, const struct gpu_tally *gpu);

/* By the driver's sensors: the seconds that the unit would have taken at its peak. */
double sensed_s(const struct ceilings *ceilings, const char *condition);

/* The unit that the sensors prove busy for most of `seconds`, if `other_s` of work went beside. */
enum bound sensed_bound(const struct ceilings *ceilings, double seconds, double other_s);

void add_kernels(struct conclusion *conclusion);      /* kernels.c */
void add_advice_items(struct conclusion *conclusion); /* advice.c */
void set_answer(struct conclusion *conclusion);       /* answer.c, as are the next two */
void name_sick_machine(struct conclusion *conclusion);
void explain_limits(struct conclusion *conclusion);

#endif
