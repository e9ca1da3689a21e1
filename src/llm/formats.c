/* How weights are stored. */
#include <stdlib.h>

#include "llm/llm.h"

#define Q6_K_BITS 6.5625 /* llama.cpp keeps the output layer at this, in most of its formats */
#define Q8_0_BITS 8.5    /* and at this where it is odd */

/*
 * A format of one block type takes that block's bits. Those that mix types are worked out from the
 * sizes of Llama 3 70B in llama.cpp's pull request 6745. The types of the two tables, and those
 * that odd matrices fall back to, are from its src/llama-quant.cpp.
 */
static const struct llm_format formats[] = {
    {"FP32", 32, 32, 32, 32, {0, 0}, 0},
    {"FP16", 16, 16, 16, 16, {0, 0}, 0},
    {"F16", 16, 16, 16, 16, {0, 0}, 0},
    {"BF16", 16, 16, 16, 16, {0, 0}, 0},
    {"FP8", 8, 8, 16, 16, {0, 0}, 0},
    {"INT8", 8, 8, 16, 16, {0, 0}, 0},
    {"AWQ", 4.16, 4.16, 16, 16, {0, 0}, 0},
    {"GPTQ", 4.16, 4.16, 16, 16, {0, 0}, 0},
    {"INT4", 4.16, 4.16, 16, 16, {0, 0}, 0},
    {"NF4", 4.5, 4.5, 16, 16, {0, 0}, 0},
    {"NVFP4", 4.5, 4.5, 16, 16, {0, 0}, 0},
    {"MXFP4", 8.5, 4.25, 8.5, 8.5, {0, 0}, 0},
    {"Q8_0", 8.5, 8.5, 8.5, 8.5, {0, 0}, 0},
    {"Q6_K", Q6_K_BITS, Q6_K_BITS, Q6_K_BITS, Q6_K_BITS, {1.94, 1.94}, Q8_0_BITS},
    {"Q5_K_M", 5.65, 5.65, 5.5, Q6_K_BITS, {1.22, 0.5}, Q8_0_BITS},
    {"Q5_K_S", 5.5, 5.5, 5.5, Q6_K_BITS, {0.5, 0.5}, Q8_0_BITS},
    {"Q5_0", 5.5, 5.5, 5.5, Q6_K_BITS, {0, 0}, Q8_0_BITS},
    {"Q4_1", 5, 5, 5, Q6_K_BITS, {0, 0}, Q8_0_BITS},
    {"Q4_K_M", 4.8, 4.8, 4.5, Q6_K_BITS, {1.47, 1}, Q8_0_BITS},
    {"Q4_K_S", 4.55, 4.55, 4.5, Q6_K_BITS, {0.94, 1}, Q8_0_BITS},
    {"Q4_0", 4.5, 4.5, 4.5, Q6_K_BITS, {0, 0}, Q8_0_BITS},
    {"IQ4_XS", 4.26, 4.26, 4.25, Q6_K_BITS, {0.25, 0.25}, Q8_0_BITS},
    {"Q3_K_L", 4.19, 4.19, 3.44, Q6_K_BITS, {0.5, 1.06}, Q8_0_BITS},
    {"Q3_K_M", 3.85, 3.85, 3.44, Q6_K_BITS, {0.97, 1.06}, Q8_0_BITS},
    {"Q3_K_S", 3.46, 3.46, 3.44, Q6_K_BITS, {1.06, 1.06}, Q8_0_BITS},
    {"IQ3_XXS", 3.07, 3.07, 3.44, 5.5, {1.44, 1.44}, Q8_0_BITS},
    {"Q2_K", 2.94, 2.94, 2.63, Q6_K_BITS, {1.06, 1.88}, Q8_0_BITS},
    {"IQ2_XXS", 2.11, 2.11, 2.63, 5.5, {2.37, 2.44}, Q8_0_BITS},
    {"IQ1_S", 1.67, 1.67, 2.63, 5.5, {2.8, 2.94}, Q8_0_BITS},
};

const struct llm_format *llm_format_named(const char *name)
{
    for (size_t i = 0; name && i < ARRAY_SIZE(formats); i++)
        if (!strcasecmp(name, formats[i].name))
            return &formats[i];
    return NULL;
}

bool llm_format_from_typed(struct llm_format *format, struct pool *pool, const char *typed,
                           struct error *error)
{
    static const char *const usual[] = {
        [1] = "IQ1_S", [2] = "Q2_K", [3] = "Q3_K_M", [4] = "Q4_K_M", [5] = "Q5_K_M",
        [6] = "Q6_K",  [8] = "Q8_0", [16] = "FP16",  [32] = "FP32"};
    const char *number = typed + (*typed == 'q' || *typed == 'Q');
    char *unit;
    double bits = strtod(number, &unit);
    unit += strspn(unit, "- ");
    bool is_number = bits >= 1 && bits <= 32 &&
                     (!*unit || !strcasecmp(unit, "bit") || !strcasecmp(unit, "bits") ||
                      !strcasecmp(unit, "bpw"));
    bool is_whole = is_number && !strchr(number, '.') && strcasecmp(unit, "bpw") != 0;
    const struct llm_format *named = llm_format_named(is_whole ? usual[(int)bits] : typed);
    if (named || is_number) {
        *format = named ? *named
                        : (struct llm_format){pool_printf(pool, "%g bits", bits), bits, bits, bits,
                                              .output_bits = bits};
        return true;
    }

    const char *names = NULL;
    for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
        names = pool_join(pool, names, ", ", formats[i].name);
    return fail(error, ERROR_INPUT, "--bits: '%s' is neither a number from 1 to 32 nor one of %s",
                typed, names);
}
