/* A Hugging Face config.json. */
#include <jansson.h>

#include "llm/llm.h"

#define MOST_CONFIG_BYTES (16 * MIB)
#define LARGEST_NUMBER 1e9
#define KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})

struct config {
    json_t *whole, *text; /* the latter is the language model's part */
    const char *type;
    const char *bad_key; /* the first that is needed and missing, or that holds no size */
};

/* The first of the keys that is set. An unknown `fallback` means that one is needed. */
static double size_of(struct config *config, const char *const *keys, double fallback)
{
    for (const char *const *key = keys; *key; key++) {
        json_t *value = json_object_get(config->text, *key);
        double number = json_number_value(value);
        if (!value || json_is_null(value))
            continue;
        if (json_is_number(value) && number == floor(number) && number <= LARGEST_NUMBER &&
            number >= (known(fallback) ? 0 : 1))
            return number ? number : fallback;
        config->bad_key = config->bad_key ? config->bad_key : *key;
    }
    if (!known(fallback) && !config->bad_key)
        config->bad_key = keys[0];
    return fallback;
}

static const char *text_of(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static bool matches(const char *text, const char *const *patterns)
{
    while (text && *patterns && fnmatch(*patterns, text, 0) != 0)
        patterns++;
    return text && *patterns;
}

static const char *key_in_use(const struct config *config, const char *const *patterns)
{
    const char *key;
    json_t *value;
    json_object_foreach (config->text, key, value) {
        bool is_off = json_is_null(value) || json_is_false(value) ||
                      (json_is_number(value) && json_number_value(value) == 0);
        if (!is_off && matches(key, patterns))
            return key;
    }
    return NULL;
}

/* What shows that it is not a plain decoder; or NULL. */
static const char *uncountable_part(const struct config *config)
{
    if (matches(config->type, KEYS("*bert*", "*t5", "*bart", "electra", "mpnet", "vit*", "*clip*",
                                   "whisper", "*mamba*", "rwkv*", "recurrent_*", "wav2vec*")))
        return config->type;
    size_t i;
    json_t *layer;
    json_array_foreach (json_object_get(config->text, "layer_types"), i, layer) {
        const char *kind = json_is_string(layer) ? json_string_value(layer) : "layer_types";
        if (!matches(kind,
                     KEYS("full_attention", "sliding_attention", "chunked_attention", "attention")))
            return kind;
    }
    return key_in_use(config, KEYS("is_encoder_decoder", "cross_attention_layers", "block_configs",
                                   "mamba_*", "ssm_*", "linear_*", "hybrid_*", "attn_type_list",
                                   "ffn_config", "*_per_layer_input", "num_kv_shared_layers",
                                   "global_head_dim", "conv_L_cache", "type_vocab_size"));
}

static void read_attention(struct config *config, struct llm_shape *shape)
{
    /* Gemma 3's files leave out whatever equals the defaults of its class. */
    bool gemma_3 = text_starts(config->type, "gemma3");
    shape->heads = size_of(config, KEYS("num_attention_heads", "n_head", "n_heads", "num_heads"),
                           gemma_3 ? 8 : UNKNOWN);
    shape->kv_heads = size_of(
        config, KEYS("num_key_value_heads", "num_kv_heads", "n_head_kv", "multi_query_group_num"),
        gemma_3 ? 4 : shape->heads);
    if (key_in_use(config, KEYS("multi_query")) &&
        !key_in_use(config, KEYS("new_decoder_architecture")))
        shape->kv_heads = 1;
    shape->head_width = size_of(config, KEYS("qk_nope_head_dim", "head_dim", "kv_channels"),
                                gemma_3 ? 256 : shape->hidden / shape->heads);
    shape->latent_rank = size_of(config, KEYS("kv_lora_rank"), 0);
    shape->query_rank = size_of(config, KEYS("q_lora_rank"), 0);
    shape->rotary_width = size_of(config, KEYS("qk_rope_head_dim"), 0);
    shape->value_width = size_of(config, KEYS("v_head_dim"), 0);

    if (!json_is_false(json_object_get(config->text, "use_sliding_window")))
        shape->window = size_of(config, KEYS("sliding_window", "attention_chunk_size"), 0);
    double usual_period = gemma_3                                              ? 6
                          : matches(config->type, KEYS("gemma2", "gpt_oss"))   ? 2
                          : matches(config->type, KEYS("llama4*", "cohere2*")) ? 4
                                                                               : 0;
    json_t *layers = json_object_get(config->text, "layer_types"), *layer;
    double full = fmin(size_of(config, KEYS("max_window_layers"), 0), shape->layers);
    if (json_array_size(layers)) {
        size_t i;
        full = 0;
        json_array_foreach (layers, i, layer)
            full += matches(json_string_value(layer), KEYS("full_attention", "attention"));
        full = fmin(full, shape->layers);
    }
    if (full)
        shape->full_every = shape->layers / full;
    else if (!json_array_size(layers))
        shape->full_every = size_of(config, KEYS("sliding_window_pattern"), usual_period);
}

static void read_feed_forward(struct config *config, struct llm_shape *shape)
{
    const char *activation = text_of(config->text, "hidden_act");
    activation = activation ? activation : text_of(config->text, "activation_function");
    shape->ungated = !text_starts(config->type, "gemma") &&
                     (matches(activation, KEYS("gelu*", "relu*", "xielu")) ||
                      matches(config->type, KEYS("gpt2", "bloom", "falcon", "mpt", "opt")));
    double width =
        size_of(config, KEYS("intermediate_size", "n_inner", "ffn_dim", "ffn_hidden_size"),
                shape->ungated ? 4 * shape->hidden : UNKNOWN);
    shape->feed_forward = size_of(config, KEYS("intermediate_size_mlp"), width);

    shape->experts = size_of(
        config, KEYS("num_local_experts", "n_routed_experts", "num_experts", "moe_num_experts"),
        key_in_use(config, KEYS("*expert*", "moe_*")) ? UNKNOWN : 0);
    if (!shape->experts)
        return;
    shape->active_experts = size_of(
        config, KEYS("num_experts_per_tok", "experts_per_token", "moe_k", "moe_topk"), UNKNOWN);
    shape->expert_width = size_of(config, KEYS("moe_intermediate_size"), width);
    double shared =
        size_of(config, KEYS("n_shared_experts", "num_shared_experts", "moe_num_shared_experts"),
                text_starts(config->type, "llama4"));
    shape->shared_width =
        size_of(config, KEYS("shared_expert_intermediate_size", "shared_intermediate_size"),
                shared * shape->expert_width);
    double step = size_of(config, KEYS("interleave_moe_layer_step", "decoder_sparse_step"), 1);
    double dense = size_of(config, KEYS("first_k_dense_replace", "num_dense_layers"), 0) +
                   (double)json_array_size(json_object_get(config->text, "mlp_only_layers"));
    shape->dense_layers = shape->layers - floor(fmax(shape->layers - dense, 0) / step);
}

static struct llm_shape read_shape(struct config *config)
{
    struct llm_shape shape = {0};
    shape.hidden = size_of(config, KEYS("hidden_size", "n_embd", "n_embed", "d_model"), UNKNOWN);
    shape.layers =
        size_of(config, KEYS("num_hidden_layers", "n_layer", "n_layers", "num_layers"), UNKNOWN);
    shape.vocabulary = size_of(config, KEYS("vocab_size", "padded_vocab_size"),
                               text_starts(config->type, "gemma3") ? 262208 : UNKNOWN);
    shape.longest_context =
        size_of(config, KEYS("max_position_embeddings", "n_positions", "max_seq_len"), 0);
    if (matches(config->type, KEYS("gpt2", "gpt_bigcode", "gpt_neo", "opt")))
        shape.learned_positions = shape.longest_context;

    json_t *tied = json_object_get(config->text, "tie_word_embeddings");
    tied = tied ? tied : json_object_get(config->whole, "tie_word_embeddings");
    shape.tied =
        tied ? json_is_true(tied)
             : matches(config->type, KEYS("gemma*", "gpt2", "gpt_bigcode", "gpt_neo", "opt",
                                          "bloom", "falcon", "mpt", "cohere*", "starcoder2"));
    read_attention(config, &shape);
    read_feed_forward(config, &shape);
    return shape;
}

/* These methods leave the embeddings and the output layer at 16 bits. */
static bool read_quantisation(struct llm_format *format, struct pool *pool, json_t *settings)
{
    const char *method = text_of(settings, "quant_method");
    json_t *groups = json_object_get(settings, "config_groups");
    json_t *weights = json_object_get(json_object_iter_value(json_object_iter(groups)), "weights");
    double bits = json_number_value(weights ? json_object_get(weights, "num_bits")
                                            : json_object_get(settings, "bits"));
    double group = json_number_value(json_object_get(weights ? weights : settings, "group_size"));
    if (json_is_true(json_object_get(settings, "load_in_4bit")))
        bits = json_is_true(json_object_get(settings, "bnb_4bit_use_double_quant")) ? 4.13 : 4.5;
    else if (json_is_true(json_object_get(settings, "load_in_8bit")) ||
             matches(method, KEYS("*fp8")))
        bits = 8;
    else if (text_equal(method, "mxfp4"))
        bits = 4.25;
    else if (group >= 1 && bits >= 1) /* A group has a scale, and most have a zero point. */
        bits += (text_equal(text_of(weights, "type"), "float") ? 8 : 16 + bits) / group;

    *format =
        (struct llm_format){pool_printf(pool, "%.40s", method ? method : "its own format"),
                            text_equal(method, "mxfp4") ? 16 : bits, bits, 16, .output_bits = 16};
    return bits >= 1 && bits <= 32;
}

static bool count(struct llm *llm, struct pool *pool, json_t *whole, struct error *error)
{
    static const char *const remedy = "give the model's size instead, as in 70b or 30b-a3b";
    struct config config = {.whole = whole, .text = whole};
    for (const char *const *key = KEYS("text_config", "llm_config", "language_config"); *key; key++)
        if (json_is_object(json_object_get(whole, *key)))
            config.text = json_object_get(whole, *key);
    config.type = text_of(config.text, "model_type");
    config.type = config.type ? config.type : text_of(whole, "model_type");

    const char *part = uncountable_part(&config);
    if (part)
        return fail_with_remedy(error, ERROR_INPUT, remedy,
                                "only decoders made of attention and feed-forward layers can be "
                                "counted, and this has '%.60s'",
                                part);
    struct llm_shape shape = read_shape(&config);
    if (config.bad_key)
        return fail_with_remedy(error, ERROR_INPUT, remedy,
                                "it needs '%s' as a whole number above zero", config.bad_key);
    if (shape.active_experts > shape.experts || shape.kv_heads > shape.heads)
        return fail(error, ERROR_INPUT,
                    "it has more active experts than experts, or more KV heads than heads");

    *llm = llm_of_shape(&shape);
    llm->name = pool_printf(pool, "This %.40s model", config.type ? config.type : "language");
    if (config.text != whole || json_object_get(whole, "vision_config"))
        llm->assumption = "Only its text model is counted, without encoders of images or sound.";
    json_t *settings = json_object_get(whole, "quantization_config");
    settings = settings ? settings : json_object_get(config.text, "quantization_config");
    if (json_is_object(settings) && !read_quantisation(&llm->format, pool, settings))
        llm->format.layer_bits = UNKNOWN;
    return true;
}

bool llm_from_config(struct llm *llm, struct pool *pool, const char *text, size_t length,
                     struct error *error)
{
    if (length > MOST_CONFIG_BYTES)
        return fail(error, ERROR_INPUT, "it is over 16 MiB, so it is no config.json");
    size_t mark = length >= strlen("\ufeff") && text_starts(text, "\ufeff") ? strlen("\ufeff") : 0;
    json_error_t cause;
    json_t *whole = json_loadb(text + mark, length - mark, JSON_DECODE_INT_AS_REAL, &cause);
    if (!whole)
        return fail(error, ERROR_INPUT, "it is not JSON, as a config.json is: line %d: %s",
                    cause.line, cause.text);
    bool counted = count(llm, pool, whole, error);
    json_decref(whole);
    return counted;
}
