#include "catalogue/apply.h"

#include "catalogue/names.h"
#include "catalogue/subject.h"
#include "model/kinds.h"

bool subject_is_named(const struct subject *subject, const char *part)
{
    return subject->device->name && strstr(subject->device->name, part);
}

bool subject_doubts(const struct subject *subject, const char *id, const char *column)
{
    return !device_reports(subject->device, id) && card_doubts(subject->card, column);
}

const char *subject_source(const struct subject *subject, const char *id, const char *other_id)
{
    return device_reports(subject->device, id) && device_reports(subject->device, other_id)
               ? SOURCE_DERIVED
               : SOURCE_CATALOGUE;
}

void subject_note(const struct subject *subject, const char *note)
{
    struct device *device = subject->device;
    for (size_t i = 0; i < device->note_count; i++)
        if (text_equal(device->notes[i], note))
            return;
    device_add_note(device, "%s", note);
}

void subject_forget_notes(const struct subject *subject, const char *start)
{
    struct device *device = subject->device;
    size_t kept = 0;
    for (size_t i = 0; i < device->note_count; i++)
        if (!text_starts(device->notes[i], start))
            device->notes[kept++] = device->notes[i];
    device->note_count = kept;
}

/* New facts can change which card this is, so each call starts from what was reported. */
static void forget_conclusions(struct device *device)
{
    struct facts *facts = &device->facts;
    for (size_t i = facts->count; i-- > 0;) {
        const struct fact *fact = &facts->items[i];
        bool derived_here = text_equal(fact->id, FACT_CORES) ||
                            text_equal(fact->id, FACT_TENSOR_CORES) ||
                            text_equal(fact->id, FACT_MEMORY_PIN_RATE);
        if (text_equal(fact->source, SOURCE_CATALOGUE) ||
            (text_equal(fact->source, SOURCE_DERIVED) && derived_here))
            facts_remove(facts, fact->id);
    }

    size_t kept = 0;
    for (size_t i = 0; i < device->peak_count; i++)
        if (!text_equal(device->peaks[i]->source, SOURCE_CATALOGUE) &&
            !text_equal(device->peaks[i]->source, SOURCE_DERIVED))
            device->peaks[kept++] = device->peaks[i];
    device->peak_count = kept;
}

static void apply(struct device *device, struct identity identity)
{
    struct subject subject = {.device = device, .identity = identity, .card = identity.card};
    forget_conclusions(device);
    if (!device_is_cpu(device)) {
        subject_add_facts(&subject);
        subject_note_identity(&subject);
        subject_add_memory_peak(&subject);
        subject_add_link_peak(&subject);
    }
    subject_add_compute_peaks(&subject);

    for (size_t i = 0; i < device->measurements.count; i++) {
        struct measurement *row = device->measurements.items[i];
        const struct measurement_kind *kind = measurement_kind(row->id);
        if (kind->peak_id)
            row->peak =
                device_peak(device, kind->peak_id) * (kind->direction == DIRECTION_BOTH ? 2 : 1);
    }
}

void catalogue_apply(struct device *device)
{
    apply(device, identify(device));
}

struct device *describe_card(struct report *report, const struct card *card)
{
    const char *id = pool_printf(report->pool, "card:%zu", report->device_count);
    struct device *device = report_add_device(report, id, card_full_name(report->pool, card), NULL);
    apply(device, (struct identity){.card = card, .versions = {card}, .version_count = 1});
    return device;
}

struct device *describe_typed_card(struct report *report, const struct card *card,
                                   const char *typed)
{
    struct device *device = describe_card(report, card);
    if (name_doubles_memory(typed, card)) {
        facts_set_number(&device->facts, FACT_MEMORY_BYTES, 2 * card->memory_gib * GIB,
                         SOURCE_USER);
        device_add_note(device,
                        "%s makes it with %.0f GB. One with twice that was rebuilt by others, and "
                        "is taken to keep the stock card's rates.",
                        card->vendor, card->memory_gib);
    }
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
