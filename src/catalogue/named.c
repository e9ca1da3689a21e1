#include "catalogue/named.h"

#include "catalogue/names.h"
#include "catalogue/subject.h"

struct device *describe_card(struct report *report, const struct card *card)
{
    const char *id = pool_printf(report->pool, "card:%zu", report->device_count);
    struct device *device = report_add_device(report, id, card_full_name(report->pool, card), NULL);
    catalogue_apply_card(device, card);
    return device;
}

static void assume_card(struct device *device, const struct card *card)
{
    struct identity identity = identify(device);
    struct name_key key = name_key(device->name);
    bool is_version = card_has_driver_name(card, &key);
    if ((identity.card || identity.contradicted) && !is_version) {
        device_add_note(device, "The log names this card itself, so --card does not apply to it.");
        return;
    }

    facts_set_text(&device->facts, FACT_CARD, card->name, SOURCE_USER);
    if (!identify(device).card) {
        facts_remove(&device->facts, FACT_CARD);
        device_add_note(device,
                        "What the log says of this GPU contradicts the %s, so --card does "
                        "not apply to it.",
                        card->name);
        return;
    }
    if (is_version && !key.cut_short)
        return;
    if (device->name)
        device_add_note(device, "The log calls it \"%s\"; the name here is from --card.",
                        device->name);
    facts_set_text(&device->facts, FACT_MIG_PROFILE, device_mig_profile(device), SOURCE_LOG);
    device->name = card_full_name(device->pool, card);
}

bool spec_assume_card(struct report *report, const char *name, struct error *error)
{
    const struct card *card = card_from_typed(name, error);
    for (size_t i = 0; card && i < report->device_count; i++)
        if (!device_is_cpu(report->devices[i]))
            assume_card(report->devices[i], card);
    return card != NULL;
}
