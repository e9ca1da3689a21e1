#include "catalogue/apply.h"

#include "catalogue/subject.h"
#include "model/kinds.h"

double subject_number(const struct subject *subject, const char *id)
{
    double number = facts_number(&subject->device->facts, id);
    return number > 0 ? number : UNKNOWN;
}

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

static bool is_computed(const char *source)
{
    return text_equal(source, SOURCE_CATALOGUE) || text_equal(source, SOURCE_DERIVED);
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
        if (!is_computed(device->peaks[i]->source))
            device->peaks[kept++] = device->peaks[i];
    device->peak_count = kept;
}

static void give_measurements_their_peaks(struct device *device)
{
    for (size_t i = 0; i < device->measurements.count; i++) {
        struct measurement *measurement = device->measurements.items[i];
        const struct measurement_kind *kind = measurement_kind(measurement->id);
        if (kind->peak_id)
            measurement->peak =
                device_peak(device, kind->peak_id) * (kind->direction == DIRECTION_BOTH ? 2 : 1);
    }
}

static void apply(struct device *device, struct identity identity)
{
    struct subject subject = {.device = device, .identity = identity, .card = identity.card};
    forget_conclusions(device);
    if (!device_is_cpu(device)) {
        subject_add_facts(&subject);
        subject_add_memory_peak(&subject);
        subject_add_link_peak(&subject);
    }
    subject_add_compute_peaks(&subject);
    give_measurements_their_peaks(device);
}

void catalogue_apply(struct device *device)
{
    apply(device, identify(device));
}

void catalogue_apply_card(struct device *device, const struct card *card)
{
    apply(device, (struct identity){.card = card, .versions = {card}, .version_count = 1});
}
