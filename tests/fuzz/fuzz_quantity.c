/* Any text as a typed quantity, and its lines as the options of `peak`. */
#include "base/parse.h"
#include "command/peak.h"
#include "fuzz.h"

static const char *next_option(char **rest)
{
    const char *line = strsep(rest, "\n");
    return line && *line ? line : NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct report *report = report_new("peak");
    char *text = pool_strndup(report->pool, (const char *)data, size);
    struct error error;
    for (enum dimension dimension = 0; dimension <= DIMENSION_TEMPERATURE; dimension++) {
        double value = -1;
        if (parse_quantity(text, dimension, &value, &error))
            REQUIRE(known(value) && value > 0);
        else
            REQUIRE(value == -1 && error.kind == ERROR_INPUT);
    }

    struct peak_request request = {0};
    const char **options[] = {&request.memory_clock,    &request.pin_rate,  &request.bus_width,
                              &request.memory_type,     &request.cores,     &request.clock,
                              &request.pcie_generation, &request.pcie_lanes};
    for (size_t i = 0; i < ARRAY_SIZE(options); i++)
        *options[i] = next_option(&text);
    if (spec_calculate(report, &request, &error))
        require_sound_outputs(report);
    else
        require_refusal(&error);
    report_free(report);
    return 0;
}
