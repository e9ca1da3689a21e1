/* Any text as the name of a card: typed for `spec` and `compare`, or given by a driver. */
#include "catalogue/apply.h"
#include "command/request.h"
#include "compare/compare.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct report *scratch = report_new("spec"), *comparison = report_new("compare");
    const char *name = pool_strndup(scratch->pool, (const char *)data, size);
    struct error error;
    gg_request *request = gg_request_new("spec");
    gg_request_add(request, name);
    struct report *report = request_run(request);
    if (report)
        require_sound_outputs(report);
    else
        require_refusal(&request->error);
    report_free(report);
    gg_request_free(request);

    if (!compare_add_card(comparison, name, &error))
        require_refusal(&error);
    else if (compare_add_card(comparison, "1070", &error) && compare_finish(comparison, &error))
        require_sound_outputs(comparison);

    catalogue_apply(report_add_device(scratch, "cuda:0", name, "host"));
    report_free(scratch);
    report_free(comparison);
    return 0;
}
