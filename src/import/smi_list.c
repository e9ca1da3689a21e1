/* nvidia-smi -L, and `nvidia-smi nvlink`, which prints each GPU's links under the same line. */
#include "catalogue/identify.h"
#include "import/reader.h"

#define GPU_LINE "GPU %u: %s (UUID: %s)"

struct smi_list {
    struct log_gpu *gpu;
    size_t links_up, links_listed;
    bool shows_inactive, has_gap;
    double corrected, recoveries; /* over all its links */
};

static void begin_gpu(struct smi_list *list, struct log_gpu *gpu)
{
    *list = (struct smi_list){gpu, .corrected = UNKNOWN, .recoveries = UNKNOWN};
}

/* A list that may have been cut short must not pass for links that are down. */
static void end_gpu(struct smi_list *list, bool another_follows)
{
    if (!list->gpu)
        return;
    bool whole = another_follows || list->shows_inactive;
    if (!whole && list->links_listed) {
        const struct card *card = identify(list->gpu->device).card;
        whole = card && (double)list->links_listed >= card->nvlinks;
    }
    if (list->links_listed && whole && !list->has_gap)
        gpu_set_number(list->gpu, FACT_NVLINKS, (double)list->links_up);
    gpu_set_number(list->gpu, FACT_NVLINK_CORRECTED, list->corrected);
    gpu_set_number(list->gpu, FACT_NVLINK_RECOVERIES, list->recoveries);
}

static void read_link(struct smi_list *list, size_t number, const char *state)
{
    double figure;
    bool up = scan(state, "%n GB/s", &figure), inactive = scan(state, "<inactive");
    if (up || inactive) {
        list->has_gap |= number != list->links_listed++;
        list->links_up += up;
        list->shows_inactive |= inactive;
        if (up)
            gpu_set_number(list->gpu, FACT_NVLINK_RATE_EACH, figure * 1e9);
    } else if (scan(state, "Replay Errors: %n", &figure) ||
               scan(state, "CRC %*Errors: %n", &figure) ||
               scan(state, "Effective Errors: %n", &figure)) {
        list->corrected = known_or(list->corrected, 0) + figure;
    } else if (scan(state, "Recovery Errors: %n", &figure) ||
               scan(state, "Total link recovery events: %n", &figure)) {
        list->recoveries = known_or(list->recoveries, 0) + figure;
    }
}

static void read_line(struct parser *parser, const char *line)
{
    struct smi_list *list = parser->state;
    struct span name, uuid;
    size_t number;
    const char *rest;
    if (scan(line, GPU_LINE, &number, &name, &uuid)) {
        end_gpu(list, true);
        begin_gpu(list, parser_named_gpu(parser, number, name));
        if (uuid.length == UUID_LENGTH) /* people blank them out */
            gpu_set_text(list->gpu, FACT_UUID, parser_quote(parser, uuid));
    } else if (scan(line, "Link %u: %r", &number, &rest)) {
        if (!list->gpu && !parser->run.count)
            begin_gpu(list, parser_new_gpu(parser, NO_NUMBER));
        read_link(list, number, rest);
    } else if (scan(line, "MIG %* Device %u:", &number)) {
        gpu_set_flag(list->gpu, FACT_MIG_MODE, true);
    } else if (strcasestr(line, "all links are inactive")) {
        gpu_set_number(list->gpu, FACT_NVLINKS, 0);
    }
}

static void finish(struct parser *parser)
{
    end_gpu(parser->state, false);
}

const struct log_reader smi_list_reader = {
    .tool = "nvidia-smi -L",
    .about = "Names and UUIDs. From `nvidia-smi nvlink -s` and `-e`, also the links that are up "
             "and their errors.",
    .numbering = BY_BUS,
    .state_bytes = sizeof(struct smi_list),
    .marks =
        PATTERNS(GPU_LINE, "Link %u: %n GB/s$", "Link %u: <inactive", "Link %u: Replay Errors"),
    .read = read_line,
    .finish = finish,
};
