/* The parts of docs/findings.md and of the schema that are written from the model's tables. */
#include "manual.h"

#define EXAMPLES_WIDTH 110

/* Neighbours that pass on the same evidence share a line. */
static void write_checks(void)
{
    static const struct definition checks[] = {
#define CHECK_KIND(constant, id, passes_on, ...) {id, passes_on},
#include "model/checks.def"
#undef CHECK_KIND
        {0}};
    const char *ids = NULL;
    putchar('\n');
    for (const struct definition *check = checks; check->term; check++) {
        ids = pool_join(pool, ids, "`, `", check->term);
        if (check[1].term && text_equal(check[1].meaning, check->meaning))
            continue;
        printf("- `%s`: %s\n", ids, check->meaning);
        ids = NULL;
    }
    putchar('\n');
}

static void write_findings(void)
{
#define SECTION(heading) puts("\n## " heading);
#define FINDING(constant, id, check_id, text) puts("\n### " id "\n\n" text);
#include "model/findings.def"
#undef FINDING
#undef SECTION
    puts("");
}

#define SECTION(heading)
#define ID_OF_ROW(constant, id, ...) id,
#define CHECK_KIND ID_OF_ROW
#define FACT ID_OF_ROW
#define FINDING ID_OF_ROW
#define KIND ID_OF_ROW

static const char *const cause_ids[] = {
#include "model/causes.def"
    NULL};
static const char *const check_ids[] = {
#include "model/checks.def"
    NULL};
static const char *const condition_ids[] = {
#include "model/conditions.def"
    NULL};
static const char *const fact_ids[] = {
#include "model/facts.def"
    NULL};
static const char *const finding_ids[] = {
#include "model/findings.def"
    NULL};
static const char *const measurement_ids[] = {
#include "model/kinds.def"
    NULL};
static const char *const peak_ids[] = {
#include "model/peaks.def"
    NULL};

static void write_ids(const char *const *id)
{
    for (int column = 0; *id; id++) {
        column += printf("%s\"%s\"%s", column ? " " : "      ", *id, id[1] ? "," : "\n");
        if (id[1] && column + strlen(id[1]) > EXAMPLES_WIDTH) {
            putchar('\n');
            column = 0;
        }
    }
}

#define IN_PAGE(table) "<!-- Written from src/model/" table ".def. -->\n", "<!-- End. -->\n"
#define IN_SCHEMA(name) "    \"" name "\": {\"examples\": [\n", "    ]},\n"

static const struct region {
    const char *first_line, *last_line;
    const char *const *ids;
    void (*write)(void);
} regions[] = {
    {IN_PAGE("checks"), .write = write_checks},
    {IN_PAGE("findings"), .write = write_findings},
    {IN_SCHEMA("cause_id"), .ids = cause_ids},
    {IN_SCHEMA("check_id"), .ids = check_ids},
    {IN_SCHEMA("condition_id"), .ids = condition_ids},
    {IN_SCHEMA("fact_id"), .ids = fact_ids},
    {IN_SCHEMA("finding_id"), .ids = finding_ids},
    {IN_SCHEMA("measurement_id"), .ids = measurement_ids},
    {IN_SCHEMA("peak_id"), .ids = peak_ids},
};

void write_reference(void)
{
    const struct region *within = NULL;
    char line[4096];
    while (fgets(line, sizeof(line), stdin)) {
        if (within && !text_equal(line, within->last_line))
            continue;
        fputs(line, stdout);
        within = NULL;
        for (size_t i = 0; i < ARRAY_SIZE(regions); i++)
            if (text_equal(line, regions[i].first_line))
                within = &regions[i];
        if (within && within->ids)
            write_ids(within->ids);
        else if (within)
            within->write();
    }
}
