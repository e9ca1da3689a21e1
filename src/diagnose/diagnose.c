#include "diagnose/diagnose.h"

#include "diagnose/examine.h"
#include "diagnose/gap.h"
#include "diagnose/judge.h"
#include "diagnose/rules.h"
#include "diagnose/verdict.h"

#define LIST_RULES(name) name##_rules,
static const struct rule *const tables[] = {RULE_FILES(LIST_RULES)};

static void run_rule(const struct rule *rule, struct machines *machines)
{
    struct report *report = machines->report;
    if (rule->of_report)
        rule->of_report(report);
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
