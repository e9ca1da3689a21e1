#include "diagnose/diagnose.h"

#include "diagnose/judge.h"
#include "diagnose/rules.h"

#define LIST_RULES(name) name##_rules,
static const struct rule *const tables[] = {RULE_FILES(LIST_RULES)};

static void run_rule(const struct rule *rule, struct machines *machines)
{
    struct report *report = machines->report;
    const struct machine whole = {
        .report = report, .scratch = machines->items[0].scratch, .host = report->host};
    for (size_t i = 0; rule->of_incident && i < report->incident_count; i++)
        rule->of_incident(&whole, &report->incidents[i]);
    for (size_t i = 0; rule->of_kernel_log && i < report->incident_count; i++) {
        const struct incident *incident = &report->incidents[i];
        const struct machine *machine =
            machines_find(machines, incident->device ? incident->device->host : incident->host);
        if (incident->kind == INCIDENT_KERNEL_LOG)
            rule->of_kernel_log(machine ? machine : &whole, incident);
    }
    if (rule->of_report)
        rule->of_report(&whole);
    for (size_t i = 0; rule->of_machine && i < machines->count; i++)
        rule->of_machine(&machines->items[i]);
    for (size_t i = 0; rule->of_device && i < report->device_count; i++)
        rule->of_device(&machines->items[machines->index_of_device[i]], report->devices[i]);
    machines_file_findings(machines);
}

void diagnose(struct report *report)
{
    for (size_t d = 0; d < report->device_count; d++) {
        judge_device(report->devices[d]);
        gap_account(report->devices[d]);
    }

    struct pool *scratch = pool_new();
    struct machines machines = machines_of(report, scratch);
    for (enum stage stage = STAGE_IDENTITY; stage < STAGE_END; stage++)
        for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
            for (const struct rule *rule = tables[i]; rule->stage; rule++)
                if (rule->stage == stage)
                    run_rule(rule, &machines);
    for (size_t i = 0; i < machines.count; i++)
        examine(&machines.items[i]);
    pool_free(scratch);
    verdict_conclude(report);
}

void diagnose_boards(struct report *report)
{
    struct pool *scratch = pool_new();
    struct machines machines = machines_of(report, scratch);
    for (const struct rule *rule = board_rules; rule->stage; rule++)
        run_rule(rule, &machines);
    pool_free(scratch);
}

/* Sensors and names alone do not show that a card works. */
static bool shows_work(const struct check *check)
{
    const struct check_kind *kind = check_kind(check->id);
    return kind &&
           (kind->figures || kind->subject == FOR_DIAGNOSED_GPU || kind->evidence == BY_LIKE_CARDS);
}

void verdict_conclude(struct report *report)
{
    bool worked = false, undone = report->partial || report->incomplete;
    enum verdict worst = VERDICT_OK;
    for (size_t i = 0; i < report->check_count; i++) {
        const struct check *check = report->checks[i];
        worked |= check->status == CHECK_PASSED && shows_work(check);
        undone |= check->status == CHECK_NOT_CHECKED && check->needed;
        if (check->status == CHECK_FAILED)
            worst = VERDICT_FAIL;
        else if (check->status == CHECK_WARNED && worst < VERDICT_WARN)
            worst = VERDICT_WARN;
    }
    for (size_t i = 0; i < report->finding_count; i++)
        if (verdict_of(report->findings[i]->severity) > worst)
            worst = verdict_of(report->findings[i]->severity);
    report->verdict = worst == VERDICT_OK && (undone || !worked) ? VERDICT_UNKNOWN : worst;
}
