/* The messages with which any of the tools gives up. */
#include "import/reader.h"

#define LOST_GPU "Unable to determine the device handle for GPU %r"

#define ADVICE_NOT_VISIBLE                                                                         \
    "Causes that fit: no driver, a container started without the NVIDIA runtime (`--gpus all`), "  \
    "or a driver older than the program's CUDA version. `gpugauge info`, run in the same place, "  \
    "tells them apart."
#define ADVICE_NO_DEVICE                                                                           \
    "Causes that fit: the kernel module is not loaded, the driver does not support the card, or "  \
    "CUDA_VISIBLE_DEVICES hides it. `gpugauge info`, run in the same place, tells them apart."
#define ADVICE_MISMATCH                                                                            \
    "The driver's library and its kernel module are of different versions, as after an update. "   \
    "Reboot, or load the module again."
#define ADVICE_OTHER "`gpugauge info`, run in the same place, names the cause."

static const char start_fabric[] = "Start nvidia-fabricmanager, of exactly the driver's version.";

static const char *advice_for_code(size_t code, const char *otherwise)
{
    switch (code) {
    case 35: /* cudaErrorInsufficientDriver */
        return ADVICE_NOT_VISIBLE;
    case 38: /* cudaErrorNoDevice before CUDA 10.1 */
    case 100:
        return ADVICE_NO_DEVICE;
    case 803: /* cudaErrorSystemDriverMismatch */
        return ADVICE_MISMATCH;
    case 802: /* cudaErrorSystemNotReady */
        return start_fabric;
    default:
        return otherwise;
    }
}

/* NULL unless the line says that a tool found no working driver. */
static const char *advice_for_no_driver(const char *line)
{
    size_t code;
    if (scan(line, "cudaGetDeviceCount returned %u", &code) ||
        scan(line, "cudaGetDeviceProperties returned %u", &code))
        return advice_for_code(code, ADVICE_OTHER);
    if (scan(line, "CUDA error at %* code=%u", &code))
        return advice_for_code(code, NULL);
    if (scan(line, "Failed to initialize NVML:"))
        return strstr(line, "mismatch") ? ADVICE_MISMATCH : ADVICE_OTHER;
    if (scan(line, "cudaGetDeviceCount FAILED") ||
        scan(line, "NVIDIA-SMI couldn't find libnvidia-ml") ||
        scan(line, "Cuda failure %*driver version is insufficient") ||
        scan(line, "[CUDA_ERROR_%* in expression cuInit"))
        return ADVICE_NOT_VISIBLE;
    if (scan(line, "NVIDIA-SMI has failed because") || scan(line, "No devices were found$") ||
        scan(line, "There is no device supporting CUDA") || scan(line, "!!!!!No devices found") ||
        scan(line, "There are no available device(s) that support CUDA") ||
        scan(line, "Cuda failure %*no CUDA-capable device"))
        return ADVICE_NO_DEVICE;
    return NULL;
}

static bool stops_the_tool(const char *line)
{
    return scan(line, "Result = FAIL") || scan(line, "&&&& Test FAILED") ||
           scan(line, "CUDA error at %* code=") || scan(line, "Cuda failure %*:") ||
           scan(line, "[CUDA_ERROR_") || scan(line, "ASSERT in expression") ||
           scan(line, "Test FAILED$") || scan(line, "Test failed!") || scan(line, "CUDA error:") ||
           scan(line, "Segmentation fault") || scan(line, "Bus error") || scan(line, "Killed$") ||
           scan(line, "Aborted$") || scan(line, "terminate called") ||
           strstr(line, "(core dumped)");
}

bool is_failure(const char *line)
{
    const char *place;
    return advice_for_no_driver(line) || scan(line, LOST_GPU, &place) || stops_the_tool(line);
}

static void add_lost_gpu(struct parser *parser, struct gpu_list *paste, const char *line,
                         const char *place)
{
    struct gpu_list alone = {.report = report_new("explain")};
    struct log_gpu *gpu = gpu_list_add(&alone, "cuda");
    size_t number;
    const char *address;
    if (scan(place, "%u: %r", &number, &address) && gpu_scan_address(gpu, address))
        gpu->numbers[BY_BUS] = number;
    else
        gpu_scan_address(gpu, place);
    gpu->task = parser->task;
    gpu->lost =
        pool_printf(alone.report->pool, "nvidia-smi says: %s", parser_quote(parser, span_of(line)));
    gpu_list_join(paste, &alone);
    report_free(alone.report);
}

bool failure_read(struct parser *parser, struct gpu_list *paste, const char *line)
{
    const char *advice = advice_for_no_driver(line), *place;
    if (advice) {
        const char *seen = pool_printf(parser->report->pool, "Line %zu: %s", parser->line_number,
                                       parser_quote(parser, span_of(line)));
        enum incident_kind kind = advice == start_fabric ? INCIDENT_FABRIC : INCIDENT_NO_DRIVER;
        parser_fail(parser, (struct incident){.kind = kind, .seen = seen, .remedy = advice});
    } else if (scan(line, LOST_GPU, &place)) {
        add_lost_gpu(parser, paste, line, place);
    } else if (!stops_the_tool(line)) {
        return false;
    } else if (parser->reader || !parser->follows_failure) {
        /* A tool may say in several lines that it failed, and the first says most. */
        parser_break_off(parser, line);
    }
    return true;
}
