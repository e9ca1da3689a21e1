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

static bool is_odd(double row_weights)
{
    return fmod(row_weights, LLM_BLOCK_WEIGHTS) != 0;
}

/* Adds feed-forward blocks. The rows of a down projection are as long as the block is wide. */
static void add_odd_blocks(struct llm_odd *odd, const struct llm_shape *shape, double count,
                           double width)
{
    double matrices = count * shape->hidden * width;
    odd->down += is_odd(width) ? matrices : 0;
    odd->others += is_odd(shape->hidden) ? (shape->ungated ? 1 : 2) * matrices : 0;
}

static struct llm_odd share_of(struct llm_odd odd, double weights)
{
    return weights ? (struct llm_odd){odd.down / weights, odd.others / weights} : odd;
}

static void find_odd(struct llm *llm, const struct llm_shape *shape, double sparse_layers)
{
    double heads_width =
        shape->heads * (shape->value_width ? shape->value_width : shape->head_width);
    double from_heads = shape->layers * heads_width * shape->hidden;
    double to_heads = shape->layers * attention_weights(shape) - from_heads;
    struct llm_odd experts = {0}, common = {.others = (is_odd(heads_width) ? from_heads : 0) +
                                                      (is_odd(shape->hidden) ? to_heads : 0)};
    add_odd_blocks(&common, shape, shape->layers - sparse_layers, shape->feed_forward);
    add_odd_blocks(&common, shape, sparse_layers, shape->shared_width);
    add_odd_blocks(&experts, shape, sparse_layers * shape->experts, shape->expert_width);
    llm->odd_common = share_of(common, llm->common);
    llm->odd_experts = share_of(experts, llm->experts);
    llm->has_odd_tables = is_odd(shape->hidden);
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
    struct llm llm = {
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
    find_odd(&llm, shape, sparse_layers);
    return llm;
}

double llm_parameters(const struct llm *llm)
{
    return llm->common + llm->experts + llm->output + llm->embedding;
}

double llm_active_parameters(const struct llm *llm)
{
    return llm->common + llm->active_experts + llm->output;
}
