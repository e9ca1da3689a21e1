#include "diagnose/activity.h"

#include "diagnose/wording.h"
#include "model/kinds.h"

#define IDLE 0.01
#define IDLE_DESKTOP 0.10
#define MOST 0.5          /* of the time, of the SMs, or of what a unit or a link can do */
#define COPYING 0.1       /* of the host link, or of the SMs */
#define PAGEABLE_RATE 2e9 /* pageable copies may reach no more, however fast the link */
#define QUIET_RATE 1e8    /* the driver's own traffic stays well under this */
#define EXCHANGING 1e9    /* bytes a second over NVLink */
#define SHORTER_RUN 0.9   /* of the watched time */
#define SEE_PROFILE "`gpugauge profile -- PROGRAM` shows which kernels, and why."

/* The activity from the first work to the last, since a job may start or end while watched. */
struct work {
    struct pool *pool;
    const struct device *device;
    const struct measurement *row;
    double share; /* of the watched time */
    double busy;
};

static double figure(const struct work *work, const char *id)
{
    return facts_number(&work->row->conditions, id) / work->share;
}

/* Of the time in which a kernel ran. */
static double while_busy(const struct work *work, const char *id)
{
    double share = figure(work, id) / work->busy;
    return share > 1 ? 1 : share;
}

static double link_rate(const struct facts *conditions, const char *in, const char *out)
{
    return fmax(facts_number(conditions, in), facts_number(conditions, out));
}

static double pcie_rate(const struct facts *conditions)
{
    return link_rate(conditions, CONDITION_PCIE_IN, CONDITION_PCIE_OUT);
}

static double working_share(const struct measurement *row)
{
    double from_s = UNKNOWN, to_s = UNKNOWN;
    for (size_t i = 0; i < row->point_count; i++) {
        const struct point *point = row->series[i];
        if (point->value < IDLE && !(pcie_rate(&point->conditions) >= QUIET_RATE))
            continue;
        from_s = known_or(from_s, i ? row->series[i - 1]->x : 0);
        to_s = point->x;
    }
    double share = (to_s - from_s) / facts_number(&row->conditions, CONDITION_WATCHED);
    return share > 0 && share < SHORTER_RUN ? share : 1;
}

static const struct unit {
    const char *condition;
    enum bound bound;
    const char *state, *of_what, *advice;
} units[] = {
    {CONDITION_MEMORY_SHARE, BOUND_MEMORY, "limited by memory bandwidth",
     "of the memory's bandwidth", "Move fewer bytes: fuse kernels, or use a smaller type."},
    {CONDITION_TENSOR_SHARE, BOUND_TENSOR, "limited by the tensor cores",
     "of the tensor cores' time",
     "That is good use of a GPU. Only less work or a smaller type is faster."},
    {CONDITION_FP32_SHARE, BOUND_COMPUTE, "limited by FP32 compute", "of the FP32 units' time",
     "If these are matrix products, tensor cores do them faster in TF32 or BF16."},
    {CONDITION_FP64_SHARE, BOUND_COMPUTE, "limited by FP64 compute", "of the FP64 units' time",
     "Use FP32 where its precision will do."},
    {CONDITION_INTEGER_SHARE, BOUND_COMPUTE, "limited by integer compute",
     "of the integer units' time", SEE_PROFILE},
};

static const struct unit *busiest_unit(const struct work *work)
{
    const struct unit *busiest = units;
    for (const struct unit *unit = units; unit < units + ARRAY_SIZE(units); unit++)
        if (figure(work, unit->condition) > known_or(figure(work, busiest->condition), -1))
            busiest = unit;
    return busiest;
}

static struct activity_answer without_counters(const struct work *work)
{
    double memory = figure(work, CONDITION_MEMORY_BUSY);
    const char *seen = pool_printf(work->pool, "A kernel ran %s of the time", PERCENT(work->busy));
    if (known(memory))
        add_phrase(work->pool, &seen, ", ", "and the memory was in use %s",
                   PERCENT(fmin(memory, 1)));
    return (struct activity_answer){
        BOUND_UNKNOWN, "running kernels, with no counter to say how well",
        pool_printf(work->pool, "%s. Even a kernel of one thread counts as running.", seen),
        SEE_PROFILE};
}

static struct activity_answer of_kernels(const struct work *work)
{
    struct pool *pool = work->pool;
    const struct unit *unit = busiest_unit(work);
    double sms = while_busy(work, CONDITION_SM_SHARE), use = while_busy(work, unit->condition);
    double exchanged =
        link_rate(&work->row->conditions, CONDITION_NVLINK_IN, CONDITION_NVLINK_OUT) / work->share;
    const char *ran = pool_printf(pool, "Kernels ran %s of the time", PERCENT(work->busy));
    if (!known(sms) || !known(use))
        return without_counters(work);

    if (use >= MOST)
        return (struct activity_answer){
            unit->bound, unit->state,
            pool_printf(pool, "%s, and used %s %s.", ran, PERCENT(use), unit->of_what),
            unit->advice};
    if (sms < MOST && exchanged >= EXCHANGING)
        return (struct activity_answer){
            BOUND_COMMUNICATION, "limited by communication with other GPUs",
            pool_printf(pool, "%s on %s of the SMs, while NVLink carried %s.", ran, PERCENT(sms),
                        RATE(exchanged)),
            "Overlap the exchanges with computing, and look for a GPU that the others wait for."};
    if (sms < MOST)
        return (struct activity_answer){
            BOUND_OCCUPANCY, "limited by occupancy, with most SMs empty",
            pool_printf(pool, "%s, but on only %s of the SMs.", ran, PERCENT(sms)),
            "The kernels have too few blocks, are very short, or wait for other "
            "GPUs. " SEE_PROFILE};
    return (struct activity_answer){
        BOUND_UNKNOWN, "busy, with no one unit near its limit",
        pool_printf(pool, "%s on %s of the SMs, and the most that they used was %s %s.", ran,
                    PERCENT(sms), PERCENT(use), unit->of_what),
        "Kernels of different kinds take turns, or they wait on latency. " SEE_PROFILE};
}

static struct activity_answer of_work(const struct work *work)
{
    struct pool *pool = work->pool;
    const struct facts *facts = &work->device->facts;
    double copied = pcie_rate(&work->row->conditions) / work->share;
    double link = copied / device_peak(work->device, PEAK_HOST_LINK);
    bool is_desktop =
        facts_true(facts, FACT_DISPLAY_ACTIVE) && !(facts_number(facts, FACT_OTHER_PROCESSES) > 0);
    const char *carried = NULL;
    if (copied >= QUIET_RATE)
        carried =
            pool_printf(pool, "PCIe carried %s%s.", RATE(copied),
                        known(link) ? pool_printf(pool, ", %s of its peak", PERCENT(link)) : "");

    /* The driver's utilisation may count copies, so the SMs tell better whether kernels ran. */
    double kernels = known_or(figure(work, CONDITION_SM_SHARE), work->busy);
    bool copies_alone = kernels < COPYING && (link >= COPYING || copied >= PAGEABLE_RATE);
    if (carried && (copies_alone || (link >= MOST && link > kernels)))
        return (struct activity_answer){
            BOUND_TRANSFER, "limited by transfers over PCIe", carried,
            link >= MOST ? "Keep data on the GPU, or copy it while kernels run."
                         : "Pageable memory, or a host that is slow to fill it, gives so little. "
                           "Copy from pinned memory (`pin_memory=True` in PyTorch)."};
    if ((work->busy < IDLE && !carried) || (is_desktop && work->row->value < IDLE_DESKTOP))
        return (struct activity_answer){
            BOUND_UNKNOWN, "idle",
            pool_printf(pool, "Its utilisation was %s.", PERCENT(work->row->value)), NULL};
    if (work->busy >= MOST)
        return of_kernels(work);

    const char *seen =
        pool_printf(pool, "It had no kernel %s of the time. Faster kernels can save %s at most.",
                    PERCENT(1 - work->busy), PERCENT(work->busy));
    return (struct activity_answer){BOUND_HOST, "waiting for the host most of the time",
                                    carried ? pool_join(pool, seen, " ", carried) : seen,
                                    "Look at data loading, copies, synchronising and tiny "
                                    "launches, unless it waits for requests."};
}

struct activity_answer activity_answer(struct pool *pool, const struct device *device)
{
    const struct measurement *row = measurements_find(&device->measurements, KIND_ACTIVITY);
    if (!row || row->status != STATUS_OK || !known(row->value))
        return (struct activity_answer){
            BOUND_UNKNOWN, "not measured",
            pool_printf(pool, "Its activity is unknown: %s.",
                        row && row->reason ? row->reason : "no driver shows it"),
            NULL};

    struct work work = {pool, device, row, working_share(row), UNKNOWN};
    work.busy = fmin(row->value / work.share, 1);
    struct activity_answer answer = of_work(&work);
    double watched_s = facts_number(&row->conditions, CONDITION_WATCHED);
    if (work.share < 1)
        add_phrase(pool, &answer.evidence, " ",
                   "That is of the %s s from its first work to its last, out of %s s.",
                   grouped(watched_s * work.share, 1).text, grouped(watched_s, 1).text);
    return answer;
}
