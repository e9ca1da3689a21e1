/* Parameters from a shape. Norms and biases, a thousandth or less, are left out. */
#include "llm/llm.h"

static double attention_weights(const struct llm_shape *shape)
{
    if (!shape->latent_rank)
        return 2 * shape->hidden * shape->head_width * (shape->heads + shape->kv_heads);

    double value_width = shape->value_width ? shape->value_width : shape->head_width;
    double queries = shape->heads * (shape->head_width + shape->rotary_width);
    double to_queries =
        shape->query_rank ? shape->query_rank * (shape->hidden + queries) : shape->hidden * queries;
    double to_latent = shape->hidden * (shape->latent_rank + shape->rotary_width);
    double from_latent = shape->latent_rank * shape->heads * (shape->head_width + value_width);
    return to_queries + to_latent + from_latent + shape->heads * value_width * shape->hidden;
}

struct llm llm_of_shape(const struct llm_shape *shape)
{
    double per_width = (shape->ungated ? 2 : 3) * shape->hidden;
    double sparse_layers = shape->experts ? shape->layers - shape->dense_layers : 0;
    double router = shape->hidden * shape->experts;
    double expert = sparse_layers * per_width * shape->expert_width;
    double table = shape->vocabulary * shape->hidden;
    double full_layers = !shape->window      ? shape->layers
                         : shape->full_every ? floor(shape->layers / shape->full_every + 1e-9)
                                             : 0;
    const struct llm_format *format = llm_format_named(shape->format);
    return (struct llm){
        .name = shape->name,
        .format = format ? *format : (struct llm_format){0},
        .common = shape->layers * attention_weights(shape) +
                  (shape->layers - sparse_layers) * per_width * shape->feed_forward +
                  sparse_layers * (per_width * shape->shared_width + router),
        .experts = expert * shape->experts,
        .active_experts = expert * shape->active_experts,
        .output = table,
        .embedding = (shape->tied ? 0 : table) + shape->learned_positions * shape->hidden,
        .cached_values = shape->latent_rank ? shape->latent_rank + shape->rotary_width
                                            : 2 * shape->kv_heads * shape->head_width,
        .full_layers = full_layers,
        .window_layers = shape->layers - full_layers,
        .window = shape->window,
        .longest_context = shape->longest_context,
    };
}

double llm_parameters(const struct llm *llm)
{
    return llm->common + llm->experts + llm->output + llm->embedding;
}

double llm_active_parameters(const struct llm *llm)
{
    return llm->common + llm->active_experts + llm->output;
}
