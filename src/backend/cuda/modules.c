/*
 * Has the driver compile each program once, and keeps its kernels or the reason that it has none.
 */
#include "backend/cuda/session.h"

struct named_function {
    const char *name;
    drv_function id;
};

struct cuda_module {
    const struct program *source;
    drv_module id;
    struct error failure;
    struct named_function *functions;
    size_t function_count;
};

static bool load(const struct cuda_session *session, struct cuda_module *module)
{
    struct error *error = &module->failure;
    int capability = session->base.capability;
    if (capability && capability < 20)
        return fail(error, ERROR_UNSUPPORTED,
                    "on compute capability 1.x, kernels run through OpenCL alone");

    const char *ptx = capability / 10 == 2 ? module->source->ptx_fermi : module->source->ptx;
    if (!ptx)
        return fail(error, ERROR_UNSUPPORTED, "this GPU lacks the instruction");

    char log[512] = "";
    unsigned options[] = {DRV_JIT_ERROR_LOG_BUFFER, DRV_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {log, (void *)(sizeof(log) - 1)}; /* NOLINT(performance-no-int-to-ptr) */
    if (CUDA_CALL(error, cuModuleLoadDataEx, &module->id, ptx, ARRAY_SIZE(options), options,
                  values))
        return true;

    log[strcspn(log, "\n")] = '\0';
    return log[0] && fail_within(error, "compiling the %s kernels (%s)", module->source->name, log);
}

static struct cuda_module *find_or_load(struct cuda_session *session, const struct program *source)
{
    for (size_t i = 0; i < session->module_count; i++)
        if (session->modules[i].source == source)
            return &session->modules[i];

    POOL_PUSH(session->pool, session->modules, session->module_count,
              (struct cuda_module){.source = source});
    struct cuda_module *module = &session->modules[session->module_count - 1];
    load(session, module);
    return module;
}

drv_function cuda_function(struct cuda_session *session, const struct program *program,
                           const char *name, struct error *error)
{
    struct cuda_module *module = find_or_load(session, program);
    if (module->failure.kind != ERROR_NONE) {
        fail_as(error, &module->failure);
        return NULL;
    }
    for (size_t i = 0; i < module->function_count; i++)
        if (text_equal(module->functions[i].name, name))
            return module->functions[i].id;

    drv_function function;
    if (!CUDA_CALL(error, cuModuleGetFunction, &function, module->id, name))
        return NULL;
    POOL_PUSH(session->pool, module->functions, module->function_count,
              (struct named_function){pool_strdup(session->pool, name), function});
    return function;
}
