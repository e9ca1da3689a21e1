/* Any bytes as another tool's output, taken through everything that `explain` does. */
#include "catalogue/apply.h"
#include "diagnose/diagnose.h"
#include "fuzz.h"
#include "import/import.h"

#define RENDER_ONE_IN 16 /* rendering costs far more than reading */

static void require_sound_rows(const struct measurements *rows)
{
    for (size_t i = 0; i < rows->count; i++) {
        const struct measurement *row = rows->items[i];
        REQUIRE(row->status == STATUS_OK ? known(row->value) && row->value > 0
                                         : row->reason != NULL);
        REQUIRE(row->unit && row->tool && measurements_find(rows, row->id) == row);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct report *report = report_new("explain");
    struct error error;
    if (import_log(report, "host", (const char *)data, size, NULL, &error)) {
        for (size_t i = 0; i < report->device_count; i++) {
            struct device *device = report->devices[i];
            REQUIRE(report_find_device(report, device->id, device->host) == device);
            require_sound_rows(&device->measurements);
            catalogue_apply(device);
        }
        for (size_t i = 0; i < report->link_count; i++) {
            const struct link *link = report->links[i];
            REQUIRE(link->from && link->to && !text_equal(link->from, link->to));
            require_sound_rows(&link->measurements);
        }
        diagnose(report);
        if (size % RENDER_ONE_IN == 0)
            require_sound_outputs(report);
    } else {
        require_refusal(&error);
    }
    report_free(report);
    return 0;
}
