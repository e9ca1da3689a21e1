/* What a reader must know about how a device was matched to the catalogue, or that it was not. */
#include "catalogue/subject.h"

#define UNLISTED_NOTE "This GPU is not in the catalogue"
#define CANDIDATES_NOTE "Nothing here says which card this is"
#define INFERRED_NOTE "It is taken for the "

static const char *other_versions(const struct subject *subject)
{
    const struct identity *identity = &subject->identity;
    struct pool *pool = subject->device->pool;
    const char *names = NULL;
    for (size_t i = 0; i < identity->version_count; i++)
        if (identity->versions[i] != subject->card)
            names = pool_join(pool, names, ", ", identity->versions[i]->name);
    return identity->more_versions ? pool_join(pool, names, ", ", "and more") : names;
}

void subject_note_identity(const struct subject *subject)
{
    struct device *device = subject->device;
    subject_forget_notes(subject, UNLISTED_NOTE);
    subject_forget_notes(subject, CANDIDATES_NOTE);
    subject_forget_notes(subject, INFERRED_NOTE);

    const char *others = subject->identity.inferred ? other_versions(subject) : NULL;
    if (subject->card) {
        if (subject->identity.inferred)
            device_add_note(device, INFERRED_NOTE "%s, which fits what it reports.%s%s%s",
                            subject->card->name, others ? " These fit too: " : "",
                            others ? others : "", others ? "." : "");
    } else if (others) {
        device_add_note(device, CANDIDATES_NOTE ". Candidates: %s.", others);
    } else if (device->name && strstr(device->name, "...")) {
        device_add_note(device, CANDIDATES_NOTE ", since its name is cut short.");
    } else if (device->name && !subject->identity.contradicted && !device_is_vgpu(device) &&
               !facts_true(&device->facts, FACT_INTEGRATED)) {
        device_add_note(device, UNLISTED_NOTE ", by its name and what it reports. Any peaks "
                                              "follow from its own figures.");
    }
}
