/* Devices as a driver or a log reports them, for the tests of peaks and identity. */
#ifndef GG_TESTS_REPORTED_H
#define GG_TESTS_REPORTED_H

#include "check.h"

#include "catalogue/apply.h"

/* A member that is left out was not reported. */
struct reported {
    const char *name, *capability;
    double sms, mhz, memory_mhz, bus_bits, memory_gib;
    const char *pci_id, *vendor;
};

static inline void report_number(struct device *device, const char *id, double number)
{
    if (number != 0)
        facts_set_number(&device->facts, id, number, SOURCE_DRIVER);
}

static inline struct device *add_reported(struct report *report, struct reported reported)
{
    const char *id = pool_printf(report->pool, "cuda:%zu", report->device_count);
    struct device *device = report_add_device(report, id, reported.name, NULL);
    facts_set_text(&device->facts, FACT_COMPUTE_CAPABILITY, reported.capability, SOURCE_DRIVER);
    facts_set_text(&device->facts, FACT_PCI_ID, reported.pci_id, SOURCE_DRIVER);
    facts_set_text(&device->facts, FACT_VENDOR, reported.vendor, SOURCE_DRIVER);
    report_number(device, FACT_SM_COUNT, reported.sms);
    report_number(device, FACT_CLOCK, reported.mhz * 1e6);
    report_number(device, FACT_MEMORY_CLOCK, reported.memory_mhz * 1e6);
    report_number(device, FACT_MEMORY_BUS_BITS, reported.bus_bits);
    report_number(device, FACT_MEMORY_BYTES, reported.memory_gib * GIB);
    catalogue_apply(device);
    return device;
}

/* Adds to the report that a REPORT_TEST has as its state. */
#define GPU(...) add_reported(*state, (struct reported){.name = __VA_ARGS__})
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

static inline int open_report(void **state)
{
    *state = report_new("check");
    return 0;
}

static inline int close_report(void **state)
{
    report_free(*state);
    return 0;
}

#define REPORT_TEST(function) cmocka_unit_test_setup_teardown(function, open_report, close_report)

#endif
