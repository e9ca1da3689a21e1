/* Any text as a typed quantity, and its lines as the options of `peak`. */
#include "base/parse.h"
#include "command/command.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    gg_request *request = gg_request_new("peak");
    char *text = pool_strndup(request->pool, (const char *)data, size);
    struct error error;
    for (enum dimension dimension = 0; dimension <= DIMENSION_TEMPERATURE; dimension++) {
        double value = -1;
        if (parse_quantity(text, dimension, &value, &error))
            REQUIRE(known(value) && value > 0);
        else
            REQUIRE(value == -1 && error.kind == ERROR_INPUT);
    }

    FOR_EACH_OPTION (option, request->command->options) {
        const char *line = strsep(&text, "\n");
        if (line && *line)
            gg_request_set(request, option->name, line);
    }
    struct report *report = request_run(request);
    if (report)
        require_sound_outputs(report);
    else
        require_refusal(&request->error);
    report_free(report);
    gg_request_free(request);
    return 0;
}
