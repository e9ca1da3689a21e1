/* Building programs, and creating their kernels. */
#include "backend/opencl/session.h"
#include "base/text.h"

/* The build log's first complaint, which is the cause of the others. NULL if the log is empty. */
static const char *first_complaint(struct opencl_session *session, cl_program program)
{
    size_t bytes = 0;
    if (session->api->clGetProgramBuildInfo(program, session->device.id, CL_PROGRAM_BUILD_LOG, 0,
                                            NULL, &bytes) ||
        bytes > MIB)
        return NULL;
    char *log = pool_alloc(session->pool, bytes + 1);
    if (session->api->clGetProgramBuildInfo(program, session->device.id, CL_PROGRAM_BUILD_LOG,
                                            bytes, log, NULL))
        return NULL;

    const char *first = NULL;
    for (const char *line; (line = strsep(&log, "\n"));) {
        if (strcasestr(line, "error"))
            return text_printable(session->pool, line);
        if (!first && *line)
            first = line;
    }
    return text_printable(session->pool, first);
}

static bool build(struct session *base, struct compiled *program)
{
    struct opencl_session *session = opencl_session(base);
    struct error *error = &program->failure;
    const char *source = program->source->opencl;
    if (!source)
        return fail(error, ERROR_UNSUPPORTED, "these kernels run through CUDA alone");

    cl_int status;
    program->id =
        session->api->clCreateProgramWithSource(session->context, 1, &source, NULL, &status);
    if (!opencl_check(status, "clCreateProgramWithSource", error))
        return false;

    /* Some compilers print a count of their warnings on the process's standard error. */
    const char *options = base->is_cpu ? "-w -DGG_CPU" : "-w";
    if (session->nvidia_capability)
        options = pool_printf(session->pool, "%s -DGG_NVIDIA_CAPABILITY=%d", options,
                              session->nvidia_capability);
    status = session->api->clBuildProgram(program->id, 1, &session->device.id, options, NULL, NULL);
    if (opencl_check(status, "clBuildProgram", error))
        return true;

    const char *complaint = first_complaint(session, program->id);
    if (complaint && status == CL_BUILD_PROGRAM_FAILURE)
        fail(error, ERROR_FAILED, "%s", complaint);
    return fail_within(error, "the OpenCL driver could not build the %s kernels",
                       program->source->name);
}

static void *create_kernel(struct session *base, void *program, const char *name,
                           struct error *error)
{
    cl_int status;
    cl_kernel kernel = opencl_session(base)->api->clCreateKernel(program, name, &status);
    if (status != CL_INVALID_KERNEL_NAME)
        return opencl_check(status, "clCreateKernel", error) ? kernel : NULL;
    fail(error, ERROR_UNSUPPORTED, "this device's OpenCL driver lacks what %s needs", name);
    return NULL;
}

struct kernel_cache opencl_kernel_cache(struct pool *pool)
{
    return (struct kernel_cache){.pool = pool, .build = build, .create_kernel = create_kernel};
}

void opencl_release_programs(struct opencl_session *session)
{
    for (size_t i = session->kernels.count; i-- > 0;) {
        const struct compiled *item = &session->kernels.items[i];
        if (item->kernel)
            session->api->clReleaseKernel(item->id);
        else if (item->id)
            session->api->clReleaseProgram(item->id);
    }
}
