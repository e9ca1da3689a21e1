/* The stand-in for NVIDIA's bandwidthTest: its flags, its layout and its exit codes. */
#include "cli.h"

#include <errno.h>
#include <stdlib.h>

#include "os/console.h"

#define QUICK_BYTES 32e6
#define MOST_SIZES 100000

enum flag {
    HELP,
    CSV,
    DEVICE,
    MEMORY,
    MODE,
    START,
    END,
    INCREMENT,
    HTOD, /* from here on they are options of the request, by the same names */
    DTOH,
    DTOD,
    WC,
    CPUTIMING,
    FLAG_COUNT
};

static const struct {
    const char *name, *value, *help;
} flags[FLAG_COUNT] = {
    [HELP] = {"help", "", "Show this text"},
    [CSV] = {"csv", "", "One line of comma-separated fields for each size"},
    [DEVICE] = {"device", "=N|all", "The CUDA device (default 0), or the sum over all"},
    [MEMORY] = {"memory", "=pinned|pageable", "The kind of host memory (default pinned)"},
    [MODE] = {"mode", "=quick|range|shmoo", "32 MB (default), your own sizes, or 1 kB to 68 MB"},
    [START] = {"start", "=BYTES", "The first size of a range"},
    [END] = {"end", "=BYTES", "Its last size"},
    [INCREMENT] = {"increment", "=BYTES", "Its step"},
    [HTOD] = {"htod", "", "Host to device; with no direction given, all three"},
    [DTOH] = {"dtoh", "", "Device to host"},
    [DTOD] = {"dtod", "", "Device to device, counting reads and writes"},
    [WC] = {"wc", "", "Make pinned memory write-combined"},
    [CPUTIMING] = {"cputiming", "", "Time on the host's clock"},
};

struct test {
    struct pool *pool;
    const char *given[FLAG_COUNT]; /* each flag's value, "" for none, or NULL if it is absent */
    const char *mode;              /* as the sample prints it */
    struct words sizes;            /* the arguments of the request */
};

static void print_help(void)
{
    puts("Usage:  bandwidthTest [OPTION]...\n"
         "Times copies between the host and a GPU, and within it, as the CUDA sample did.\n\n"
         "Options:");
    for (size_t i = 0; i < FLAG_COUNT; i++)
        printf("  --%s%-*s %s\n", flags[i].name, (int)(23 - strlen(flags[i].name)), flags[i].value,
               flags[i].help);
    puts("\nExamples:\n"
         "  gpugauge bandwidthTest --memory=pageable --htod\n"
         "  gpugauge bandwidthTest --mode=range --start=1024 --end=102400 --increment=1024");
}

/* As the sample does: any number of dashes, any letter case, and no stop for an unknown word. */
static void read_flags(struct test *test, int argc, char **argv)
{
    for (int at = 1; at < argc; at++) {
        const char *word = argv[at] + strspn(argv[at], "-");
        size_t length = strcspn(word, "="), i = 0;
        while (i < FLAG_COUNT &&
               (strlen(flags[i].name) != length || strncasecmp(word, flags[i].name, length) != 0))
            i++;

        if (i == FLAG_COUNT)
            cli_complain("bandwidthTest ignores '%s'; --help lists its flags", argv[at]);
        else if (word[length])
            test->given[i] = word + length + 1;
        else
            test->given[i] =
                *flags[i].value && at + 1 < argc && *argv[at + 1] != '-' ? argv[++at] : "";
    }
}

static void add_size(struct test *test, double bytes)
{
    POOL_PUSH(test->pool, test->sizes.items, test->sizes.count,
              pool_printf(test->pool, "%.0f", bytes));
}

static void add_shmoo_sizes(struct test *test)
{
    static const struct {
        long step, until;
    } stages[] = {{1000, 20000},       {2000, 50000},       {10000, 100000},    {100000, 1000000},
                  {1000000, 16000000}, {2000000, 32000000}, {4000000, 68000000}};
    long bytes = 0;
    for (size_t i = 0; i < ARRAY_SIZE(stages); i++)
        while (bytes < stages[i].until)
            add_size(test, (double)(bytes += stages[i].step));
}

static bool read_bound(const struct test *test, enum flag bound, double *bytes, struct error *error)
{
    const char *name = flags[bound].name, *typed = test->given[bound];
    if (!typed)
        return fail(error, ERROR_INPUT, "Must specify --%s in range mode", name);
    return parse_quantity(typed, DIMENSION_BYTES, bytes, error) ||
           fail_within(error, "Illegal argument - %s", name);
}

static bool add_range_sizes(struct test *test, struct error *error)
{
    double start = 0, end = 0, increment = 1;
    if (!read_bound(test, START, &start, error) || !read_bound(test, END, &end, error) ||
        !read_bound(test, INCREMENT, &increment, error))
        return false;
    if (start > end)
        return fail(error, ERROR_INPUT, "Illegal argument - start is greater than end");

    double steps = floor((end - start) / increment);
    if (steps >= MOST_SIZES)
        return fail(error, ERROR_INPUT, "Illegal argument - the range has over %d sizes",
                    MOST_SIZES);
    for (int i = 0; i <= (int)steps; i++)
        add_size(test, start + i * increment);
    return true;
}

static bool plan(struct test *test, struct error *error)
{
    const char **given = test->given;
    if (!given[HTOD] && !given[DTOH] && !given[DTOD])
        given[HTOD] = given[DTOH] = given[DTOD] = "";
    if (given[MEMORY] && !text_equal(given[MEMORY], "pinned") &&
        !text_equal(given[MEMORY], "pageable"))
        return fail(error, ERROR_INPUT, "Invalid memory mode - valid modes are pageable or pinned");

    if (text_equal(given[MODE], "range")) {
        test->mode = "Range";
        return add_range_sizes(test, error);
    }
    if (text_equal(given[MODE], "shmoo")) {
        test->mode = "Shmoo";
        add_shmoo_sizes(test);
        return true;
    }
    test->mode = "Quick";
    add_size(test, QUICK_BYTES);
    return !given[MODE] || text_equal(given[MODE], "quick") ||
           fail(error, ERROR_INPUT, "Invalid mode - valid modes are quick, range, or shmoo");
}

static gg_report *run_on(const struct test *test, const char *device)
{
    gg_request *request = gg_request_new("bandwidthTest");
    gg_request_set(request, "device", device);
    for (size_t i = HTOD; i < FLAG_COUNT; i++)
        if (test->given[i])
            gg_request_set(request, flags[i].name, NULL);
    if (text_equal(test->given[MEMORY], "pageable"))
        gg_request_set(request, "pageable", NULL);
    for (size_t i = 0; i < test->sizes.count; i++)
        gg_request_add(request, test->sizes.items[i]);

    gg_report *report = cli_run(request, stderr);
    gg_request_free(request);
    return report;
}

static gg_report *run_on_chosen_devices(const struct test *test)
{
    const char *device = test->given[DEVICE];
    if (text_equal(device, "all")) {
        puts("\n!!!!!Cumulative Bandwidth to be computed from all the devices !!!!!!\n");
        return run_on(test, "gpu");
    }

    long number = device ? strtol(device, NULL, 10) : 0;
    gg_report *report =
        number >= 0 ? run_on(test, pool_printf(test->pool, "cuda:%ld", number)) : NULL;
    if (report || number == 0 || !(report = run_on(test, "cuda:0")))
        return report;
    printf("\n!!!!!Invalid GPU number %ld given hence default gpu 0 will be used !!!!!\n", number);
    return report;
}

static bool measure(const struct test *test)
{
    gg_report *report = run_on_chosen_devices(test);
    if (!report)
        return false;

    puts("Running on...\n");
    for (size_t i = 0; i < gg_device_count(report); i++) {
        const char *name = gg_device_name(report, i);
        printf(" Device %s: %s\n", strchr(gg_device_id(report, i), ':') + 1,
               name ? screen_line(test->pool, name, SIZE_MAX) : "");
    }
    printf(" %s Mode\n\n", test->mode);
    gg_report_write(report, test->given[CSV] ? "csv" : "text", 0, stdout);

    /* As in the sample, a slow copy passes. One that failed or changed its data does not. */
    const char *failure = gg_report_incomplete(report);
    if (failure)
        cli_complain("%s", failure);
    bool passed = !failure && !gg_report_partial(report);
    gg_report_free(report);
    return passed;
}

int bandwidth_test_main(int argc, char **argv)
{
    struct test test = {.pool = pool_new()};
    read_flags(&test, argc, argv);
    puts("[CUDA Bandwidth Test] - Starting...");
    fflush(stdout);

    struct error error;
    bool passed = test.given[HELP];
    if (test.given[HELP])
        print_help();
    else if (plan(&test, &error))
        passed = measure(&test);
    else
        printf("%s\nSee --help for more information\n",
               screen_line(test.pool, error_text(&error).text, SIZE_MAX));
    pool_free(test.pool);
    printf("Result = %s\n\nNOTE: The CUDA Samples are not meant for performance measurements. "
           "Results may vary when GPU Boost is enabled.\n",
           passed ? "PASS" : "FAIL");
    if ((fflush(stdout) != 0 || ferror(stdout)) && !console_reader_has_gone(errno)) {
        cli_complain("cannot write standard output: %s", strerror(errno));
        return EXIT_FAILURE;
    }
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
