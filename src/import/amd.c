#include "import/amd.h"

#include "model/maker.h"

struct log_gpu *amd_gpu(struct parser *parser, size_t number)
{
    struct log_gpu *gpu =
        number == NO_NUMBER ? parser_new_gpu(parser, number) : parser_gpu(parser, number);
    if (gpu)
        gpu->backend = "opencl";
    gpu_set_text(gpu, FACT_VENDOR, VENDOR_AMD);
    return gpu;
}

/* Names from the list of PCI ids have the product in brackets: "Vega 10 [Radeon PRO WX 8100]". */
void amd_set_name(struct log_gpu *gpu, struct span name)
{
    const char *bracket = memchr(name.text, '[', name.length), *end = name.text + name.length;
    if (bracket && end[-1] == ']')
        name = (struct span){bracket + 1, (size_t)(end - bracket) - 2};
    if (gpu && !gpu->device->name && !span_is(name, "N/A") && !scan(name.text, "0x") &&
        !span_is(name, "AMD Radeon Graphics"))
        gpu_set_name(gpu, name);
}

void amd_set_device_id(struct log_gpu *gpu, const char *text)
{
    size_t id;
    if (gpu && scan(text, "0x%x", &id) && id > 0xFFF && id <= 0xFFFF)
        gpu_set_text(gpu, FACT_PCI_ID, pool_printf(gpu->device->pool, "1002:%04zx", id));
}

/* A cell that holds a list is in quotation marks. */
struct span amd_next_cell(const char **rest)
{
    const char *start = *rest + (**rest == '"');
    const char *end = strchrnul(start, **rest == '"' ? '"' : ','), *comma = strchr(end, ',');
    *rest = comma ? comma + 1 : NULL;
    return (struct span){start, (size_t)(end - start)};
}

bool amd_row_fits(struct parser *parser, const char *headings, const char *row)
{
    while (headings && row) {
        amd_next_cell(&headings);
        amd_next_cell(&row);
    }
    if (headings || row)
        parser_reject(parser, "it does not have one cell for each heading");
    return !headings && !row;
}
