/* Any bytes as a saved report, for `show` and `compare`. */
#include "compare/compare.h"
#include "fuzz.h"
#include "model/json.h"
#include "render/formats.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error error;
    struct report *report = report_read_json((const char *)data, size, &error);
    if (!report) {
        require_refusal(&error);
        return 0;
    }
    require_sound_outputs(report);
    report_free(anonymous_copy(report, false));

    struct report *comparison = report_new("compare");
    if (compare_add_report(comparison, report, "before", &error) &&
        compare_add_report(comparison, report, "after", &error) &&
        compare_finish(comparison, &error))
        require_sound_outputs(comparison);
    report_free(comparison);
    report_free(report);
    return 0;
}
