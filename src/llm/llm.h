/* A language model as memory sees it: how many weights it holds, reads, and caches for a token. */
#ifndef GG_LLM_LLM_H
#define GG_LLM_LLM_H

#include "base/error.h"
#include "model/report.h"

/* A decoder, as a row of data/language_models.csv or a config.json gives it. 0 means none. */
struct llm_shape {
    const char *name, *aliases; /* the aliases are separated by "|" */
    double layers, hidden, heads, kv_heads, head_width, feed_forward, vocabulary;
    double tied; /* 1 if the output layer is the table of embeddings */
    double longest_context;
    double window, full_every; /* all but every so many layers see only a window of tokens */
    double experts, active_experts, expert_width, shared_width, dense_layers;
    double query_rank, latent_rank, rotary_width; /* of latent attention (MLA) */
    const char *format;                           /* where it is only published in one */
    double published_b;                           /* billions of parameters, of the text model */

    /* No row needs these. */
    bool ungated; /* a feed-forward block has two matrices, not three */
    double value_width, learned_positions;
};

extern const struct llm_shape language_models[];
extern const size_t language_model_count;

/*
 * Most of llama.cpp's types pack a row in blocks of 256 weights. A matrix whose rows are no
 * multiple of that is "odd", and gets a wider type. Mixed formats set down projections apart.
 */
#define LLM_BLOCK_WEIGHTS 256

struct llm_odd {
    double down, others;
};

/* The bits that a weight really takes, with its share of the scales. */
struct llm_format {
    const char *name;
    double layer_bits, expert_bits, embedding_bits, output_bits;
    struct llm_odd odd_extra_bits;
    double odd_output_bits; /* 0 where it is as for any other */
};

struct llm {
    const char *name;
    const char *assumption;   /* whole sentences, or NULL */
    struct llm_format format; /* its name is NULL until something says how it is stored */

    /* Parameters. Every token reads the common ones, the active experts and the output layer. */
    double common, experts, active_experts, output;
    double embedding; /* of which a token reads one row; 0 if it is the output layer */

    struct llm_odd odd_common, odd_experts; /* as shares of those parameters */
    bool has_odd_tables;                    /* the embeddings and the output layer */

    double cached_values; /* for each token and layer */
    double full_layers, window_layers, window, longest_context;
};

struct llm llm_of_shape(const struct llm_shape *shape);
double llm_parameters(const struct llm *llm);
double llm_active_parameters(const struct llm *llm); /* those that one token reads */

/* Takes a well-known name or a size. Fails with ERROR_INPUT, and names what may be meant. */
bool llm_from_typed(struct llm *llm, struct pool *pool, const char *typed, struct error *error);

/* Takes a Hugging Face config.json. Fails with ERROR_INPUT for what it cannot count. */
bool llm_from_config(struct llm *llm, struct pool *pool, const char *text, size_t length,
                     struct error *error);

const struct llm_format *llm_format_named(const char *name); /* in any letter case; or NULL */

/* Takes a format's name, a whole number for the usual format of that width, or exact bits. */
bool llm_format_from_typed(struct llm_format *format, struct pool *pool, const char *typed,
                           struct error *error);

/*
 * Gives the report the model's FACT_LLM_*, and each device its FACT_FIT_*. An unknown `context`,
 * in tokens, stands for the default.
 */
void llm_fit(struct report *report, const struct llm *llm, double context);

#endif
