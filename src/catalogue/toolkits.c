#include "catalogue/toolkits.h"

#include <stdlib.h>

#include "catalogue/catalogue.h"

/* From this release on, a driver also runs the later minor versions of its major one. */
#define MINOR_VERSIONS_COMPATIBLE 1100

/* A later branch may have brought a major version that the table lacks. */
#define FIRST_UNKNOWN_BRANCH 620

/*
 * The branch that came with each release, from the toolkit's release notes, which start at 7.0.
 * There was no toolkit 12.7, but nvidia-smi says so under 565.
 */
static const struct {
    int branch, cuda;
} drivers[] = {
    {340, 605},  {346, 700},  {352, 705},  {367, 800},  {384, 900},  {390, 901},  {396, 902},
    {410, 1000}, {418, 1001}, {440, 1002}, {450, 1100}, {455, 1101}, {460, 1102}, {465, 1103},
    {470, 1104}, {495, 1105}, {510, 1106}, {515, 1107}, {520, 1108}, {525, 1200}, {530, 1201},
    {535, 1202}, {545, 1203}, {550, 1204}, {555, 1205}, {560, 1206}, {565, 1207}, {570, 1208},
    {575, 1209}, {580, 1300}, {590, 1301}, {595, 1302}, {610, 1303},
};

/*
 * From TORCH_CUDA_ARCH_LIST in PyTorch's build scripts for Linux and the matrix of its RELEASE.md.
 * Code for a capability also runs on the later ones of its major. Of the rows that apply, the last
 * counts.
 */
static const struct wheel {
    const char *name; /* NULL where it is not worth advising */
    int cuda_from, cuda_to, pytorch_from;
    int lowest, highest;
} wheels[] = {
    {"cu101", 1001, 1001, 104, 37, 79},  {"cu102", 1002, 1002, 105, 37, 79},
    {NULL, 1100, 1107, 107, 37, 89},     {"cu118", 1108, 1108, 200, 37, 99},
    {"cu126", 1201, 1206, 201, 50, 99},  {NULL, 1208, 1208, 207, 75, 129},
    {NULL, 1208, 1209, 208, 70, 129},    {"cu128", 1208, 1208, 211, 75, 129},
    {"cu130", 1300, 1304, 209, 75, 129},
};

int version_number(const char *text)
{
    char *dot;
    long major = text ? strtol(text, &dot, 10) : 0;
    if (major <= 0 || major > ANY_MINOR || *dot != '.')
        return 0;
    long minor = dot[1] == 'x' ? ANY_MINOR : strtol(dot + 1, NULL, 10);
    return minor >= 0 && minor <= ANY_MINOR ? (int)(100 * major + minor) : 0;
}

int driver_cuda(const struct device *device)
{
    int cuda = version_number(facts_text(&device->facts, FACT_CUDA_VERSION));
    const char *driver = facts_text(&device->facts, FACT_DRIVER_VERSION);
    long branch = driver && !cuda ? strtol(driver, NULL, 10) : 0;
    for (size_t i = 0; i < ARRAY_SIZE(drivers) && drivers[i].branch <= branch; i++)
        cuda = drivers[i].cuda;
    return branch >= FIRST_UNKNOWN_BRANCH ? 0 : cuda;
}

bool driver_runs(int newest_cuda, int cuda)
{
    return cuda <= newest_cuda ||
           (newest_cuda >= MINOR_VERSIONS_COMPATIBLE && cuda / 100 == newest_cuda / 100);
}

int first_driver_for(int cuda)
{
    for (size_t i = 0; i < ARRAY_SIZE(drivers); i++)
        if (driver_runs(drivers[i].cuda, cuda))
            return drivers[i].branch;
    return 0;
}

struct toolkit_range toolkits_for(const struct device *device)
{
    const struct architecture *row =
        architecture_of_capability(facts_text(&device->facts, FACT_COMPUTE_CAPABILITY));
    if (!row)
        return (struct toolkit_range){0};
    return (struct toolkit_range){
        row->first_cuda, text_equal(row->last_cuda, STILL_SUPPORTED) ? NULL : row->last_cuda};
}

const char *toolkit_range_words(struct pool *pool, struct toolkit_range range)
{
    if (!range.first)
        return NULL;
    return range.last ? pool_printf(pool, "CUDA %s to %s", range.first, range.last)
                      : pool_printf(pool, "CUDA %s or later", range.first);
}

enum answer pytorch_has_code(const char *version, int cuda, int capability)
{
    enum answer answer = ANSWER_UNKNOWN;
    if (!version || !strstr(version, "+cu") || !capability)
        return answer;
    for (const struct wheel *wheel = wheels; wheel < wheels + ARRAY_SIZE(wheels); wheel++)
        if (cuda >= wheel->cuda_from && cuda <= wheel->cuda_to &&
            version_number(version) >= wheel->pytorch_from)
            answer = capability >= wheel->lowest && capability <= wheel->highest ? ANSWER_YES
                                                                                 : ANSWER_NO;
    return answer;
}

const char *pytorch_wheel_for(int capability, int newest_cuda)
{
    const char *name = NULL;
    for (const struct wheel *wheel = wheels; wheel < wheels + ARRAY_SIZE(wheels); wheel++)
        if (wheel->name && capability >= wheel->lowest && capability <= wheel->highest &&
            (!newest_cuda || driver_runs(newest_cuda, wheel->cuda_from)))
            name = wheel->name;
    return name;
}
