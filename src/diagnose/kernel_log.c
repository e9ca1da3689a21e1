/* The events of the kernel log: one finding for each GPU, which says whether the fault stands. */
#include "catalogue/identify.h"
#include "diagnose/figure.h"
#include "diagnose/rules.h"
#include "model/kernel_event.h"
#include "model/report_types.h"

enum standing { STANDS, DURING_RUN, MAY_STAND, RECOVERED, OVER, CLEARED };

struct judged_event {
    const struct kernel_event *event;
    enum standing standing;
    enum severity severity;
};

static bool answers(const struct machine *machine, const struct device *gpu)
{
    return !device_is_bus_only(gpu) && !machine_find_finding(machine, FINDING_DEVICE_LOST, gpu) &&
           (!report_type(machine->report)->from_logs || device_reports(gpu, FACT_MEMORY_BYTES));
}

/* What the GPU's present state says of an earlier fault. */
static enum standing standing_on(const struct machine *machine, const struct device *gpu,
                                 const struct fault_kind *kind)
{
    const struct facts *facts = &gpu->facts;
    const char *action = facts_text(facts, FACT_RECOVERY_ACTION);
    double uncorrected = facts_number(facts, FACT_ECC_UNCORRECTED);
    if (!answers(machine, gpu) || (action && !text_equal(action, RECOVERY_NONE)))
        return STANDS;
    if (kind->proof == OVER_IF_NO_ECC_COUNT) {
        if (uncorrected > 0 || facts_true(facts, FACT_REMAP_PENDING))
            return STANDS;
        return uncorrected == 0 || action ? OVER : MAY_STAND;
    }
    return kind->proof == OVER_IF_ANSWERING || action ? OVER : MAY_STAND;
}

/* An event of no one GPU is over where it is for all of them. */
static enum standing standing_of(const struct machine *machine, const struct device *device,
                                 const struct fault_kind *kind)
{
    if (device)
        return standing_on(machine, device, kind);
    enum standing worst = machine->gpu_count ? OVER : STANDS;
    for (size_t i = 0; i < machine->gpu_count; i++) {
        enum standing standing = standing_on(machine, machine->gpus[i], kind);
        worst = standing < worst ? standing : worst;
    }
    return worst;
}

static struct judged_event judged(const struct kernel_event *event, enum standing standing,
                                  size_t relapses)
{
    const struct fault_kind *kind = event->kind;
    enum severity most = standing <= DURING_RUN ? SEVERITY_FAIL
                         : standing <= RECOVERED || kind->proof == OVER_NEVER || relapses > 1
                             ? SEVERITY_WARN
                             : SEVERITY_INFO;
    return (struct judged_event){event, standing, kind->severity < most ? kind->severity : most};
}

static void keep_graver(struct judged_event *worst, struct judged_event other)
{
    if (!worst->event || other.severity > worst->severity ||
        (other.severity == worst->severity &&
         other.event->kind->severity > worst->event->kind->severity))
        *worst = other;
}

/* The driver logs a kernel that strays or hangs, and such a kernel was then our own. */
static bool follows_untried_kernel(const struct incident *incident,
                                   const struct kernel_event *event)
{
    return event == &incident->history->during_run && event->kind->class != FAULT_OF_HARDWARE &&
           incident->device &&
           figure_with(&incident->device->measurements, CONDITION_UNTRIED_FAILURE);
}

/* The gravest of a history's events, and of those the latest. Its `event` is NULL if it has none.
 */
static struct judged_event gravest(const struct machine *machine, const struct incident *incident)
{
    const struct kernel_history *history = incident->history;
    struct judged_event worst = {0};
    if (history->during_run.kind) {
        struct judged_event event = judged(&history->during_run, DURING_RUN, 0);
        if (follows_untried_kernel(incident, event.event))
            event.severity = SEVERITY_INFO;
        keep_graver(&worst, event);
    }
    if (history->standing.kind) {
        enum standing standing =
            history->state_is_later ? standing_of(machine, incident->device, history->standing.kind)
                                    : STANDS;
        if (standing < RECOVERED && history->standing.recovered)
            standing = RECOVERED;
        keep_graver(&worst, judged(&history->standing, standing, 0));
    }
    if (history->cleared.kind)
        keep_graver(&worst, judged(&history->cleared, CLEARED, history->hardware_relapses));
    return worst;
}

static void add_account(const struct machine *machine, const struct kernel_history *history,
                        const struct kernel_event *event)
{
    const char *others = NULL;
    for (size_t i = 0; i < EVENT_MOST_LABELS && event->labels[i]; i++)
        if (!text_equal(event->labels[i], event->label))
            others = pool_join(machine->scratch, others, ", ", event->labels[i]);
    add_evidence(machine, "The log says: \"%s\"%s", event->message,
                 event->message[strlen(event->message) - 1] == '.' ? "" : ".");
    if (others)
        add_evidence(machine, "With it: %s.", others);
    if (event->message_count > 1)
        add_evidence(machine, "That is %s messages in all.",
                     grouped((double)event->message_count, 0).text);
    if (event->recovery_action)
        add_evidence(machine, "The driver's recovery action became \"%s\".",
                     event->recovery_action);
    if (event != &history->cleared && history->cleared.kind)
        add_evidence(machine, "Before an earlier reset or reboot: %s.", history->cleared.label);
    if (history->hardware_relapses > 1)
        add_evidence(machine, "The hardware failed before %zu separate resets or reboots.",
                     history->hardware_relapses);
}

/* The check follows the log even where the finding counts against another, such as the driver. */
static void mark_gpus(const struct machine *machine, const struct device *device,
                      enum severity severity)
{
    for (size_t i = 0; i < machine->gpu_count && severity != SEVERITY_INFO; i++) {
        struct facts *facts = &machine->gpus[i]->facts;
        if ((!device || device == machine->gpus[i]) &&
            !text_equal(facts_text(facts, FACT_KERNEL_LOG), KERNEL_LOG_FAULT))
            facts_set_text(facts, FACT_KERNEL_LOG,
                           severity == SEVERITY_FAIL ? KERNEL_LOG_FAULT : KERNEL_LOG_WARNING,
                           SOURCE_DERIVED);
    }
}

static void kernel_event(const struct machine *machine, const struct incident *incident)
{
    static const char *const classes[] = {
        [FAULT_OF_PROGRAM] = " That is the program's fault, not the card's.",
        [FAULT_OF_DRIVER] = " That is usually a fault of the driver or the firmware.",
        [FAULT_OF_HARDWARE] = " That is a fault of the hardware.",
        [FAULT_UNCLASSED] = "",
    };
    static const char *const standings[] = {
        [STANDS] = "",
        [DURING_RUN] = " It happened during this run.",
        [MAY_STAND] = " The GPU answers now, but nothing shows that it has been reset since.",
        [RECOVERED] = " The driver then reset the GPU, with success.",
        [OVER] = " It is over: the GPU answers, and shows no trace of it.",
        [CLEARED] = " A reset, a reload of the driver or a reboot has since cleared it.",
    };
    const struct kernel_history *history = incident->history;
    struct judged_event worst = gravest(machine, incident);
    if (!worst.event)
        return;
    const struct fault_kind *kind = worst.event->kind;
    bool is_xid = text_equal(kind->finding, FINDING_XID);
    bool unplaced = !incident->device && text_equal(kind->finding, FINDING_LINK_ERRORS);
    bool past = worst.standing >= OVER && kind->proof != OVER_NEVER;
    if (unplaced && worst.severity == SEVERITY_FAIL)
        worst.severity = SEVERITY_WARN;

    struct pool *pool = machine->scratch;
    struct finding *finding = machine_add_finding(
        machine, past && !is_xid ? FINDING_KERNEL_EVENT : kind->finding, worst.severity,
        incident->device, "The kernel log shows %s%s%s.%s%s%s", kind->meaning,
        is_xid ? pool_printf(pool, " (%s)", worst.event->label) : "",
        history->address ? pool_printf(pool, ", at %s", history->address) : "",
        classes[kind->class],
        worst.standing >= OVER && (!past || kind->class == FAULT_OF_PROGRAM)
            ? ""
            : standings[worst.standing],
        unplaced ? " The log does not show whether a GPU is below that port." : "");
    if (incident->host)
        finding->host = incident->host;
    add_account(machine, history, worst.event);
    if (follows_untried_kernel(incident, worst.event))
        add_evidence(machine,
                     "One of gpugauge's untried kernels failed, which is the likely cause.");

    if (past && worst.severity == SEVERITY_INFO && kind->class != FAULT_OF_PROGRAM)
        add_advice(machine, "Nothing needs doing now. Should it return:");
    else if (worst.event->recovery_action && strcasestr(worst.event->recovery_action, "reboot"))
        add_advice(machine, "The driver asks for a reboot, so a reset will not do.");
    add_advice(machine, "%s", kind->step);
    mark_gpus(machine, incident->device, worst.severity);
}

const struct rule kernel_log_rules[] = {
    {STAGE_RATES, .of_kernel_log = kernel_event},
    {0},
};
