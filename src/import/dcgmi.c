/* A test's "Fail" only says that it did not pass. Its message tells whether the GPU is to blame. */
#include "import/dcgmi.h"

#include "base/text.h"

#define MOST_TESTS 200
#define MESSAGE_MOST_BYTES 240
#define MESSAGES_MOST_BYTES 600

/* From the least to the most serious. */
enum blame { BLAME_UNSTATED, BLAME_NOTHING, BLAME_SURROUNDINGS, BLAME_FABRIC, BLAME_GPU };

struct dcgm_outcome {
    enum dcgm_result result;
    enum blame blame;
    const char *message;
};

struct dcgm_test {
    const char *name;
    struct dcgm_outcome of[MOST_GPUS + 1];
};

/* The first match counts, and any other message blames the GPU. Tables break lines within words. */
static const struct {
    const char *without_spaces;
    enum blame blame;
} causes[] = {
    {"systemnotyetinitialized", BLAME_FABRIC},
    {"FabricManager", BLAME_FABRIC},
    {"Persistencemode", BLAME_NOTHING},
    {"thermalviolation", BLAME_SURROUNDINGS},
    {"thermal_slowdown", BLAME_SURROUNDINGS},
    {"exceededuser-specifiedmaximum", BLAME_SURROUNDINGS},
    {"Enforcedpowerlimit", BLAME_SURROUNDINGS},
    {"isrunningatPCIlink", BLAME_SURROUNDINGS},
    {"graphicscontexts", BLAME_SURROUNDINGS},
    {"environmentvariable", BLAME_SURROUNDINGS},
    {"permission", BLAME_SURROUNDINGS},
    {"couldnotbeaccessed", BLAME_SURROUNDINGS},
    {"Cannotopenlibrary", BLAME_SURROUNDINGS},
    {"numberofdevicesNVMLreturns", BLAME_SURROUNDINGS},
    {"Couldn'tallocate", BLAME_SURROUNDINGS},
    {"outofmemory", BLAME_SURROUNDINGS},
    {"driverversionisinsufficient", BLAME_SURROUNDINGS},
    {"abortedearly", BLAME_SURROUNDINGS},
    {"MCUTIL", BLAME_SURROUNDINGS},
    {"Skipping", BLAME_NOTHING},
};

/* These look at the installation, and give the GPU no work. */
static const char *const *const idle_tests = PATTERNS(
    "software", "Denylist", "Blacklist", "NVML Library", "CUDA ", "Permissions", "Persistence",
    "Environment", "Page Retirement", "Graphics Processes", "Inforom", "Fabric Manager", "Context");

enum dcgm_result dcgm_result_of(struct span word)
{
    static const char *const words[] = {
        [DCGM_SKIP] = "Skip", [DCGM_PASS] = "Pass", [DCGM_WARN] = "Warn", [DCGM_FAIL] = "Fail"};
    for (enum dcgm_result result = DCGM_SKIP; result <= DCGM_FAIL; result++)
        if (span_is(word, words[result]))
            return result;
    return span_is(word, "Not Run") ? DCGM_SKIP : DCGM_UNSTATED;
}

void dcgm_add_device_ids(struct dcgm_run *run, const char *list)
{
    size_t id;
    for (const char *rest; run->device_id_count < MOST_GPUS && scan(list, "%x%r", &id, &rest) &&
                           rest - list == strlen("2330");
         list = rest + strspn(rest, ", "))
        run->device_ids[run->device_id_count++] = id;
}

void dcgm_begin_test(struct parser *parser, struct dcgm_run *run, struct span name)
{
    if (run->test_count == MOST_TESTS)
        parser->run.omissions.unread++;
    else
        POOL_PUSH(parser->pool, run->tests, run->test_count,
                  (struct dcgm_test){.name = parser_quote(parser, name)});
}

static struct dcgm_outcome *last_outcome(struct dcgm_run *run, size_t number)
{
    if (number < MOST_GPUS)
        run->named[number] = true;
    return run->test_count ? &run->tests[run->test_count - 1].of[min_size(number, DCGM_ALL)] : NULL;
}

void dcgm_add_result(struct dcgm_run *run, size_t number, enum dcgm_result result)
{
    struct dcgm_outcome *outcome = last_outcome(run, number);
    if (outcome && result > outcome->result)
        outcome->result = result;
}

static enum blame blame_in(struct pool *pool, const char *message)
{
    char *packed = pool_strdup(pool, message), *end = packed;
    for (; *message; message++)
        if (*message != ' ')
            *end++ = *message;
    *end = '\0';
    for (size_t i = 0; i < ARRAY_SIZE(causes); i++)
        if (strcasestr(packed, causes[i].without_spaces))
            return causes[i].blame;
    return BLAME_GPU;
}

void dcgm_add_message(struct parser *parser, struct dcgm_run *run, size_t number, const char *text)
{
    size_t named;
    if (number == DCGM_ALL && scan(text, "*GPU %u", &named))
        number = named;
    struct dcgm_outcome *outcome = last_outcome(run, number);
    enum blame blame = blame_in(parser->pool, text);
    if (!outcome || blame <= outcome->blame)
        return;
    outcome->blame = blame;
    outcome->message =
        text_printable(parser->pool, pool_printf(parser->pool, "%.*s%s", MESSAGE_MOST_BYTES, text,
                                                 strlen(text) > MESSAGE_MOST_BYTES ? "..." : ""));
}

static struct dcgm_outcome outcome_for(const struct dcgm_test *test, size_t number)
{
    struct dcgm_outcome own = test->of[number], all = test->of[DCGM_ALL];
    bool pinned_on_a_gpu = false;
    for (size_t i = 0; i < MOST_GPUS; i++)
        pinned_on_a_gpu |= test->of[i].result ? test->of[i].result >= all.result
                                              : test->of[i].blame > BLAME_NOTHING;

    /* A test that failed as a whole concerns every GPU, unless it says which. */
    if (all.result >= DCGM_WARN ? !pinned_on_a_gpu || (!own.result && own.message) : !own.result)
        own.result = all.result;
    return own.message ? own : (struct dcgm_outcome){own.result, all.blame, all.message};
}

static void add_complaint(struct parser *parser, struct log_gpu *gpu, const char *fact,
                          const char *test, const char *message)
{
    const char *earlier = facts_text(&gpu->device->facts, fact);
    if (!earlier || strlen(earlier) < MESSAGES_MOST_BYTES)
        gpu_set_text(
            gpu, fact,
            pool_join(parser->pool, earlier, "; ",
                      message ? pool_printf(parser->pool, "%s: \"%s\"", test, message) : test));
}

static void record(struct parser *parser, struct log_gpu *gpu, const char *test,
                   struct dcgm_outcome outcome)
{
    if (outcome.result == DCGM_PASS && outcome.blame <= BLAME_NOTHING) {
        if (!scan_any(test, idle_tests))
            facts_add_word(&gpu->device->facts, FACT_DIAGNOSTIC_PASSED, test, SOURCE_LOG);
    } else if (outcome.blame == BLAME_FABRIC) {
        parser_fail(parser, (struct incident){.kind = INCIDENT_FABRIC,
                                              .seen = pool_printf(parser->pool, "DCGM says: \"%s\"",
                                                                  outcome.message)});
        parser_note(parser,
                    "DCGM's test \"%s\" failed because the fabric was not ready. That says nothing "
                    "of what it tests.",
                    test);
    } else if (outcome.result >= DCGM_PASS && outcome.blame != BLAME_NOTHING) {
        bool failed = outcome.result == DCGM_FAIL && outcome.blame != BLAME_SURROUNDINGS;
        add_complaint(parser, gpu, failed ? FACT_DIAGNOSTIC_FAILED : FACT_DIAGNOSTIC_WARNED, test,
                      outcome.message);
    }
}

/* Version 3 names a GPU only where results differ, so the others are taken to count from 0. */
static void name_the_rest(struct dcgm_run *run)
{
    size_t count = 0;
    for (size_t i = 0; i < MOST_GPUS; i++)
        count += run->named[i];
    for (size_t i = 0; i < MOST_GPUS && (count < run->device_id_count || !count); i++) {
        count += !run->named[i];
        run->named[i] = true;
    }
}

void dcgm_conclude(struct parser *parser, struct dcgm_run *run)
{
    if (!run->test_count)
        return;
    name_the_rest(run);
    for (size_t number = 0, place = 0; number < MOST_GPUS; number++) {
        struct log_gpu *gpu = run->named[number] ? parser_gpu(parser, number) : NULL;
        if (!gpu)
            continue;
        if (place < run->device_id_count)
            gpu_set_text(gpu, FACT_PCI_ID,
                         pool_printf(parser->pool, "10de:%04zx", run->device_ids[place++]));
        for (size_t i = 0; i < run->test_count; i++)
            record(parser, gpu, run->tests[i].name, outcome_for(&run->tests[i], number));
    }
}
