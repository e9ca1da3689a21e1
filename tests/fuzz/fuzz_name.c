/* Any text as the name of a card: typed for `spec` and `compare`, or given by a driver. */
#include "catalogue/apply.h"
#include "command/spec.h"
#include "compare/compare.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct report *described = report_new("spec"), *comparison = report_new("compare");
    const char *name = pool_strndup(described->pool, (const char *)data, size);
    struct error error;
    if (spec_describe(described, name, &error))
        require_sound_outputs(described);
    else
        require_refusal(&error);

    if (!compare_add_card(comparison, name, &error))
        require_refusal(&error);
    else if (compare_add_card(comparison, "1070", &error) && compare_finish(comparison, &error))
        require_sound_outputs(comparison);

    catalogue_apply(report_add_device(described, "cuda:0", name, "host"));
    report_free(described);
    report_free(comparison);
    return 0;
}
