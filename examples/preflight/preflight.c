/* Checks a GPU before a job starts: `preflight cuda:0 && ./train`. */
#include <gpugauge/gpugauge.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    gg_request *request = gg_request_new("check");
    gg_request_set(request, "device", argc > 1 ? argv[1] : "gpu");
    gg_request_set(request, "timeout", "60s");

    gg_report *report;
    gg_status status = gg_run(request, &report);
    if (status != GG_OK)
        fprintf(stderr, "preflight: %s\n", gg_request_error(request));
    gg_request_free(request);
    if (status != GG_OK)
        return status;

    for (size_t i = 0; i < gg_device_count(report); i++)
        printf("%s: triad %.1f GB/s\n", gg_device_id(report, i),
               gg_device_measured(report, i, "memory.triad") / 1e9);
    for (size_t i = 0; i < gg_finding_count(report); i++)
        if (gg_finding_severity(report, i) >= GG_SEVERITY_WARN)
            fprintf(stderr, "%s: %s\n", gg_finding_id(report, i), gg_finding_summary(report, i));

    int exit_code = gg_report_verdict(report) == GG_VERDICT_FAIL;
    if (gg_report_incomplete(report)) {
        fprintf(stderr, "preflight: %s\n", gg_report_incomplete(report));
        exit_code = GG_FAILED;
    }
    gg_report_free(report);
    return exit_code;
}
