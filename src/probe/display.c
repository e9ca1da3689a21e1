#include "probe/display.h"

#include "probe/sysfs.h"

static void add_connectors(struct pool *pool, const char *card_folder, struct connectors *list)
{
    for (const char *const *entry = sysfs_list(pool, card_folder); *entry; entry++) {
        const char *dash = strchr(*entry, '-');
        if (!text_starts(*entry, "card") || !dash || text_starts(dash, "-Virtual") ||
            text_starts(dash, "-Writeback"))
            continue;
        const char *status = sysfs_text(pool, card_folder, pool_printf(pool, "%s/status", *entry));
        const char *state = pool_printf(pool, "%s %s", dash + 1, status ? status : "unknown");
        list->states = pool_join(pool, list->states, ", ", state);
        if (text_equal(status, "connected")) {
            list->connected = pool_join(pool, list->connected, " and ", dash + 1);
            list->monitors++;
        }
    }
}

/* Each is a folder such as drm/card0/card0-HDMI-A-1. */
struct connectors display_connectors(struct pool *pool, const char *folder)
{
    struct connectors list = {0};
    const char *drm = pool_printf(pool, "%s/drm", folder);
    for (const char *const *card = sysfs_list(pool, drm); *card; card++)
        if (text_starts(*card, "card"))
            add_connectors(pool, pool_printf(pool, "%s/%s", drm, *card), &list);
    return list;
}

static bool booted_with(struct pool *pool, const char *option)
{
    const char *line = sysfs_text(pool, "/proc", "cmdline");
    return line && strstr(pool_printf(pool, " %s ", line), pool_printf(pool, " %s ", option));
}

/* Only root can read nvidia_drm's parameter, so the answer is often unknown. */
static enum answer modesetting(struct pool *pool, const char *driver)
{
    if (!text_equal(driver, "nvidia"))
        return booted_with(pool, "nomodeset") ? ANSWER_NO : ANSWER_UNKNOWN;

    const char *parameter = sysfs_text(pool, "/sys/module/nvidia_drm", "parameters/modeset");
    if (parameter)
        return text_equal(parameter, "Y") ? ANSWER_YES : ANSWER_NO;
    bool unloaded = sysfs_exists(pool, "/sys/module", "nvidia") &&
                    !sysfs_exists(pool, "/sys/module", "nvidia_drm");
    bool off =
        booted_with(pool, "nvidia-drm.modeset=0") || booted_with(pool, "nvidia_drm.modeset=0");
    return unloaded || off ? ANSWER_NO : ANSWER_UNKNOWN;
}

void display_describe(struct facts *facts, const char *folder)
{
    struct pool *pool = facts->pool;
    struct connectors list = display_connectors(pool, folder);
    if (list.states) {
        facts_set_text(facts, FACT_CONNECTORS, list.states, SOURCE_SYSTEM);
        facts_set_number(facts, FACT_MONITORS, list.monitors, SOURCE_SYSTEM);
        facts_set_flag(facts, FACT_MODESET, true, SOURCE_SYSTEM);
        facts_set_flag(facts, FACT_DISPLAY_OUTPUTS, true, SOURCE_SYSTEM);
        return;
    }

    enum answer modeset = modesetting(pool, facts_text(facts, FACT_KERNEL_DRIVER));
    if (modeset != ANSWER_UNKNOWN)
        facts_set_flag(facts, FACT_MODESET, modeset == ANSWER_YES, SOURCE_SYSTEM);
}
