/* PyTorch's `python -m torch.utils.collect_env`, and the forms of it that vLLM and others print. */
#include <ctype.h>

#include "import/reader.h"
#include "model/maker.h"

#define BUILT_WITH "CUDA used to build PyTorch : %r"
#define GPU_LIST "GPU models and configuration : %r"

struct environment {
    const char *pytorch, *built_for, *nvcc;
    enum answer available;
    bool in_gpu_list;
};

/* NULL for "Could not collect", "N/A" and "None". */
static const char *version_in(struct parser *parser, const char *text)
{
    return isdigit((unsigned char)*text) ? parser_quote(parser, next_word(&text)) : NULL;
}

static bool read_gpu(struct parser *parser, const char *text)
{
    size_t number;
    struct span name;
    if (!scan(text, "GPU %u: %s", &number, &name))
        return false;
    parser_named_gpu(parser, number, name);
    return true;
}

static void read_line(struct parser *parser, const char *line)
{
    struct environment *seen = parser->state;
    const char *rest;
    struct span name;
    if (seen->in_gpu_list && (read_gpu(parser, line) || scan(line, "MIG ")))
        return;
    seen->in_gpu_list = scan(line, GPU_LIST, &rest);
    if (seen->in_gpu_list) {
        if (!read_gpu(parser, rest) && scan(rest, "%s (gfx", &name)) {
            struct log_gpu *gpu = parser_named_gpu(parser, 0, name);
            gpu_set_text(gpu, FACT_VENDOR, VENDOR_AMD);
        }
    } else if (scan(line, "PyTorch version : %r", &rest)) {
        seen->pytorch = version_in(parser, rest);
    } else if (scan(line, BUILT_WITH, &rest)) {
        seen->built_for = scan(rest, "None") ? PYTORCH_WITHOUT_CUDA : version_in(parser, rest);
    } else if (scan(line, "ROCM used to build PyTorch : %r", &rest) && version_in(parser, rest)) {
        seen->built_for = PYTORCH_WITHOUT_CUDA;
    } else if (scan(line, "Is CUDA available : %r", &rest)) {
        seen->available = scan_any(rest, PATTERNS("True", "Yes"))   ? ANSWER_YES
                          : scan_any(rest, PATTERNS("False", "No")) ? ANSWER_NO
                                                                    : ANSWER_UNKNOWN;
    } else if (scan(line, "CUDA runtime version : %r", &rest)) {
        seen->nvcc = version_in(parser, rest); /* It comes from `nvcc --version`. */
    } else if (scan(line, "Nvidia driver version : %r", &rest)) {
        parser->driver_version = version_in(parser, rest);
    }
}

static void finish(struct parser *parser)
{
    const struct environment *seen = parser->state;
    if (!parser->run.count && seen->available != ANSWER_UNKNOWN && !parser->cause)
        parser->cause = "collect_env names no GPU: there is none, nvidia-smi does not work there, "
                        "or the text is cut short";
    for (size_t i = 0; i < parser->run.count; i++) {
        struct log_gpu *gpu = &parser->run.gpus[i];
        gpu_set_text(gpu, FACT_PYTORCH_VERSION, seen->pytorch);
        gpu_set_text(gpu, FACT_PYTORCH_CUDA, seen->built_for);
        gpu_set_text(gpu, FACT_NVCC_VERSION, seen->nvcc);
        if (seen->available != ANSWER_UNKNOWN)
            gpu_set_flag(gpu, FACT_PYTORCH_SEES_GPU, seen->available == ANSWER_YES);
    }
}

const struct log_reader collect_env_reader = {
    .tool = "collect_env",
    .listed_as = "PyTorch's collect_env",
    .about = "The GPUs, and whether the driver, `nvcc` and PyTorch can target them.",
    .numbering = BY_BUS,
    .state_bytes = sizeof(struct environment),
    .starts = PATTERNS("PyTorch version : %u."),
    .marks = PATTERNS(BUILT_WITH, GPU_LIST),
    .read = read_line,
    .finish = finish,
};
