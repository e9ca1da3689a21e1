/*
 * A rule reads a report and adds findings to it. Each has a row in the table of diagnose.c, and
 * each finding a section in docs/findings.md.
 *
 * Rules run after the devices' own figures have been judged: their `floor`, `verdict` and
 * `disturbed` are set. A disturbed figure has no verdict, so no finding about a rate rests on it. A
 * report may hold tens of thousands of devices, so a rule for one device does not walk the others.
 */
#ifndef GG_DIAGNOSE_RULES_H
#define GG_DIAGNOSE_RULES_H

#include "model/report.h"

typedef void device_rule(struct report *report, struct device *device);
typedef void report_rule(struct report *report);

/* faults.c */
device_rule rule_wrong_results, rule_memory_errors;

/* repairs.c */
device_rule rule_reset_required;

/* sharing.c */
device_rule rule_gpu_busy, rule_mig_slice, rule_vgpu, rule_confidential_computing;

/* unmeasured.c */
device_rule rule_not_measured;
report_rule rule_links_not_measured;

/* speed.c */
device_rule rule_memory_slow, rule_compute_slow, rule_above_peak, rule_small_buffer,
    rule_ecc_overhead, note_normal_copy, note_unknown_card;

/* host_link.c */
device_rule rule_host_link_slow, rule_pcie_narrow, rule_numa_remote, rule_pageable_memory;

/* throttle.c */
device_rule rule_power_brake, rule_thermal_throttle, rule_power_capped, rule_clock_low;

#endif
