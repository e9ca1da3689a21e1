/* Any bytes as a config.json, and as a model's name. */
#include "catalogue/apply.h"
#include "catalogue/catalogue.h"
#include "fuzz.h"
#include "llm/llm.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct report *report = report_new("fit");
    struct pool *pool = report->pool;
    struct error error;
    struct llm llm;
    if (llm_from_config(&llm, pool, (const char *)data, size, &error) ||
        llm_from_typed(&llm, pool, pool_strndup(pool, (const char *)data, size), NULL)) {
        REQUIRE(llm_parameters(&llm) > 0 && llm.active_experts <= llm.experts);
        if (!(llm.format.layer_bits > 0))
            llm.format = *llm_format_named("Q4_0");
        facts_set_number(&describe_card(report, cards)->facts, FACT_BOARDS, 1, SOURCE_USER);
        llm_fit(report, &llm, UNKNOWN);
        require_sound_outputs(report);
    } else {
        require_refusal(&error);
    }
    report_free(report);
    return 0;
}
