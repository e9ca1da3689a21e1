#include "backend/residency.h"

#include "base/units.h"

#define HEADROOM_SHARE (1.0 / 16) /* a budget shrinks whenever a window opens */
#define HEADROOM_LEAST_BYTES (128.0 * MIB)
#define SHARE_WITHOUT_BUDGET 0.5
#define OWN_BLOCK_BYTES (16 * MIB) /* a smaller buffer may be cut from what the driver holds */

void residency_open(struct session *session, const struct device *device, uint64_t luid,
                    unsigned pci_vendor)
{
    session->is_paged = device_under_wddm(device) && !session->memory_is_hosts;
    session->full_at_bytes = UNKNOWN;
    if (session->is_paged)
        session->adapter = video_adapter_open(luid, pci_vendor);
}

void residency_close(struct session *session)
{
    video_adapter_close(session->adapter);
}

size_t residency_room(const struct session *session, size_t free_bytes)
{
    if (!session->is_paged)
        return free_bytes;
    struct video_memory now = video_memory_now(session->adapter);
    if (!known(now.budget_bytes))
        return (size_t)(SHARE_WITHOUT_BUDGET * (double)free_bytes);

    double left = fmin((double)free_bytes, now.budget_bytes - now.on_card_bytes);
    return (size_t)fmax(left - fmax(HEADROOM_SHARE * now.budget_bytes, HEADROOM_LEAST_BYTES), 0);
}

/* Either count alone would mislead: drivers keep freed memory, and stage copies on the host. */
bool residency_check_buffer(struct session *session, struct video_memory before, size_t bytes,
                            struct error *error)
{
    struct video_memory now = video_memory_now(session->adapter);
    double missing_bytes = (double)bytes - (now.on_card_bytes - before.on_card_bytes);
    if (bytes >= OWN_BLOCK_BYTES && missing_bytes > (double)bytes / 16 &&
        now.on_host_bytes - before.on_host_bytes >= missing_bytes / 2)
        session->full_at_bytes = now.on_card_bytes;

    /* Callers try again with less, down to sizes at which the counts tell nothing. */
    if (before.on_card_bytes + (double)bytes > session->full_at_bytes)
        return fail_with_remedy(error, ERROR_NO_MEMORY, "close what else uses the GPU",
                                "Windows would put a buffer of %s in the host's memory",
                                quantity((double)bytes, UNIT_BYTES).text);
    return residency_check_budget(session, error);
}

bool residency_check_budget(const struct session *session, struct error *error)
{
    struct video_memory now = video_memory_now(session->adapter);
    return !(now.on_card_bytes > now.budget_bytes) ||
           fail_with_remedy(error, ERROR_NO_MEMORY, "close what else uses the GPU",
                            "Windows left this program %s of the card, so some of its %s may have "
                            "been moved to the host's memory",
                            quantity(now.budget_bytes, UNIT_BYTES).text,
                            quantity(now.on_card_bytes, UNIT_BYTES).text);
}
