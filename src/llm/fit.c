/* What a model needs of memory, and what a card's bandwidth allows it. */
#include "llm/llm.h"
#include "model/kinds.h"

#define DEFAULT_CONTEXT 8192
#define CACHED_VALUE_BYTES 2

/* Each GPU also holds the driver's context and the engine's working buffers. */
#define LEAST_RESERVE_BYTES (512.0 * MIB)
#define RESERVE_SHARE 0.03

static double cache_bytes(const struct llm *llm, double context)
{
    return CACHED_VALUE_BYTES * llm->cached_values *
           (llm->full_layers * context + llm->window_layers * fmin(context, llm->window));
}

static double extra_bits(const struct llm_format *format, struct llm_odd share)
{
    return share.down * format->odd_extra_bits.down + share.others * format->odd_extra_bits.others;
}

static double bytes_with(const struct llm *llm, double experts, double embedding)
{
    const struct llm_format *format = &llm->format;
    /* A format that is meant for experts packs the layers of a model that has none. */
    double layer_bits = llm->experts ? format->layer_bits : format->expert_bits;
    double common_bits = layer_bits + extra_bits(format, llm->odd_common);
    double expert_bits = format->expert_bits + extra_bits(format, llm->odd_experts);
    double output_bits = format->output_bits, embedding_bits = format->embedding_bits;
    if (llm->has_odd_tables && format->odd_output_bits) {
        output_bits = format->odd_output_bits;
        embedding_bits += format->odd_extra_bits.others;
    }
    return round((llm->common * common_bits + experts * expert_bits + llm->output * output_bits +
                  embedding * embedding_bits) /
                 8);
}

/* The longest one up to `context` whose cache fits. */
static double context_within(const struct llm *llm, double bytes, double context)
{
    double low = 0, high = context + 1;
    while (high - low > 1) {
        double middle = floor((low + high) / 2);
        *(cache_bytes(llm, middle) <= bytes ? &low : &high) = middle;
    }
    return low;
}

static void set(struct facts *facts, const char *id, double number)
{
    facts_set_number(facts, id, number, SOURCE_DERIVED);
}

static void fit_device(struct device *device, const struct llm *llm, double context)
{
    struct facts *facts = &device->facts;
    double weights = bytes_with(llm, llm->experts, llm->embedding);
    double read = bytes_with(llm, llm->active_experts, 0), cache = cache_bytes(llm, context);
    double memory = facts_number(facts, FACT_MEMORY_BYTES);
    double room = memory - fmax(LEAST_RESERVE_BYTES, RESERVE_SHARE * memory);
    if (!known(room))
        return;
    set(facts, FACT_FIT_ROOM_BYTES, fmax(floor(room), 0));
    if (room <= 0)
        return;
    set(facts, FACT_FIT_GPUS, ceil((weights + cache) / room));
    if (weights < room && weights + cache > room)
        set(facts, FACT_FIT_CONTEXT, context_within(llm, room - weights, context));

    /* Beside another program, a measurement shows only a share of the card. */
    const struct measurement *row = measurements_find(&device->measurements, KIND_MEMORY_READ);
    bool measured = row && row->status == STATUS_OK && !row->disturbed;
    double rate = measured ? row->value : device_peak(device, PEAK_MEMORY);
    facts_set_flag(facts, FACT_FIT_MEASURED, measured, SOURCE_DERIVED);
    set(facts, FACT_FIT_BANDWIDTH, rate);
    set(facts, FACT_FIT_TOKENS, rate / read);
    set(facts, FACT_FIT_TOKENS_FULL, rate / (read + cache));
}

void llm_fit(struct report *report, const struct llm *llm, double context)
{
    double longest = llm->longest_context ? llm->longest_context : INFINITY;
    context = known_or(context, fmin(DEFAULT_CONTEXT, longest));

    struct facts *facts = &report->facts;
    facts_set_text(facts, FACT_LLM_NAME, llm->name, SOURCE_DERIVED);
    facts_set_text(facts, FACT_LLM_FORMAT, llm->format.name, SOURCE_DERIVED);
    set(facts, FACT_LLM_PARAMETERS, round(llm_parameters(llm)));
    if (llm->experts)
        set(facts, FACT_LLM_ACTIVE, round(llm_active_parameters(llm)));
    set(facts, FACT_LLM_CONTEXT, context);
    set(facts, FACT_LLM_WEIGHT_BYTES, bytes_with(llm, llm->experts, llm->embedding));
    set(facts, FACT_LLM_CACHE_BYTES, cache_bytes(llm, context));
    set(facts, FACT_LLM_READ_BYTES, bytes_with(llm, llm->active_experts, 0));
    for (size_t i = 0; i < report->device_count; i++)
        fit_device(report->devices[i], llm, context);

    if (llm->assumption)
        report_add_note(report, "%s", llm->assumption);
    if (context > longest)
        report_add_note(report, "The model was made for a context of %.0f tokens at most.",
                        longest);
}
