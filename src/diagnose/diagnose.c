#include "diagnose/diagnose.h"

#include "diagnose/examine.h"
#include "diagnose/gap.h"
#include "diagnose/identity.h"
#include "diagnose/judge.h"
#include "diagnose/rules.h"
#include "diagnose/verdict.h"
#include "diagnose/wiring.h"

/* Findings appear in this order: what the machine is, each GPU alone, then the GPUs together. */
static const struct rule {
    report_rule *of_report;
    device_rule *of_device;
} rules[] = {
    {.of_report = identity_no_driver},
    {.of_report = identity_driver_legacy},
    {.of_report = identity_spec_mismatch},
    {.of_report = identity_memory_size},
    {.of_report = identity_unknown_architecture},
    {.of_report = identity_dual_gpu_board},
    {.of_report = identity_no_display},

    {.of_device = rule_wrong_results},
    {.of_device = rule_memory_errors},
    {.of_device = rule_reset_required},
    {.of_device = rule_gpu_busy},
    {.of_device = rule_mig_slice},
    {.of_device = rule_vgpu},
    {.of_device = rule_confidential_computing},
    {.of_device = rule_memory_slow},
    {.of_device = rule_compute_slow},
    {.of_device = rule_numa_remote},
    {.of_device = rule_host_link_slow},
    {.of_device = rule_above_peak},
    {.of_device = rule_small_buffer},
    {.of_device = rule_ecc_overhead},
    {.of_device = rule_pageable_memory},
    {.of_device = note_normal_copy},
    {.of_device = note_unknown_card},

    /* These mark the figures that they concern, so they follow the rules that read verdicts. */
    {.of_device = rule_power_brake},
    {.of_device = rule_thermal_throttle},
    {.of_device = rule_power_capped},
    {.of_device = rule_clock_low},
    {.of_device = rule_pcie_narrow},
    {.of_report = wiring_old_generation},

    {.of_report = peer_wrong_results},
    {.of_report = peer_unavailable},
    {.of_report = peer_slow},
    {.of_report = wiring_nvlinks_down},
    {.of_report = wiring_narrow_switch},
    {.of_report = wiring_shared_uplink},
    {.of_report = wiring_gpu_missing},
    {.of_report = outlier_in_machine},

    {.of_device = rule_not_measured},
    {.of_report = rule_links_not_measured},
};

void diagnose(struct report *report)
{
    for (size_t d = 0; d < report->device_count; d++) {
        judge_device(report->devices[d]);
        gap_account(report->devices[d]);
    }

    for (const struct rule *rule = rules; rule < rules + ARRAY_SIZE(rules); rule++) {
        if (rule->of_report)
            rule->of_report(report);
        for (size_t d = 0; rule->of_device && d < report->device_count; d++)
            rule->of_device(report, report->devices[d]);
    }
    examine(report);
    verdict_conclude(report);
}
