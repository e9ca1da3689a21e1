#include "catalogue/programming.h"

#include "catalogue/toolkits.h"
#include "model/maker.h"

#define FIRST_FERMI 20

static void describe(struct facts *facts, const char *flag, double warp, double threads,
                     double shared_kib)
{
    facts_set_text(facts, FACT_COMPILER_FLAG, flag, SOURCE_DERIVED);
    facts_set_number(facts, FACT_WARP_SIZE, warp, SOURCE_DERIVED);
    facts_set_number(facts, FACT_THREADS_PER_BLOCK, threads, SOURCE_DERIVED);
    facts_set_number(facts, FACT_SHARED_BYTES_PER_BLOCK, shared_kib * KIB, SOURCE_DERIVED);
}

/* The rules say which of them cannot. */
static const char *software_that_can(const struct device *device, struct toolkit_range range)
{
    const char *nvcc = facts_text(&device->facts, FACT_NVCC_VERSION), *able = NULL;
    const char *pytorch = facts_text(&device->facts, FACT_PYTORCH_VERSION);
    int toolkit = version_number(nvcc), newest = driver_cuda(device);
    int cuda = version_number(facts_text(&device->facts, FACT_PYTORCH_CUDA));
    if (toolkit >= version_number(range.first) && driver_runs(newest, toolkit) &&
        (!range.last || toolkit <= version_number(range.last)))
        able = pool_printf(device->pool, "nvcc %s", nvcc);
    if (pytorch_has_code(pytorch, cuda, device_capability(device)) == ANSWER_YES &&
        driver_runs(newest, cuda) && !facts_true(&device->facts, FACT_INTEGRATED))
        able = pool_join(device->pool, able, " and ",
                         pool_printf(device->pool, "PyTorch %s", pytorch));
    return able;
}

static void note_toolkits(struct device *device)
{
    struct pool *pool = device->pool;
    struct toolkit_range range = toolkits_for(device);
    if (!range.first)
        return;
    const char *note = pool_printf(pool, "Build for it with %s.", toolkit_range_words(pool, range));
    if (range.last && driver_cuda(device) > version_number(range.last))
        note = pool_printf(pool,
                           "%s The driver runs programs of those too; its %s is only the newest "
                           "that it runs, on newer cards.",
                           note, facts_text(&device->facts, FACT_CUDA_VERSION));
    const char *able = software_that_can(device, range);
    if (able)
        note = pool_printf(pool, "%s The installed %s can target it.", note, able);
    if (!facts_find(&device->facts, FACT_NVCC_VERSION))
        note = pool_join(pool, note, " ", "No toolkit was found through PATH or CUDA_HOME.");
    device_add_note(device, "%s", note);
}

/* The figures are from the tables of NVIDIA's programming guide and of ROCm's hardware pages. */
void programming_describe(struct device *device)
{
    struct facts *facts = &device->facts;
    int capability = device_capability(device);
    const char *target = facts_text(facts, FACT_TARGET);
    if (capability && gpu_made_by(device, VENDOR_NVIDIA)) {
        describe(facts, pool_printf(device->pool, "nvcc -arch=sm_%d", capability), 32,
                 capability < FIRST_FERMI ? 512 : 1024, capability < FIRST_FERMI ? 16 : 48);
        note_toolkits(device);
    } else if (text_starts(target, "gfx")) {
        bool is_rdna = strlen(target) == strlen("gfx1030");
        describe(facts, pool_printf(device->pool, "hipcc --offload-arch=%s", target),
                 is_rdna ? 32 : 64, 1024, text_equal(target, "gfx950") ? 160 : 64);
    }
}
