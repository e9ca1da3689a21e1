/* Builds each program once, and keeps its kernels or the reason that it has none. */
#include "backend/opencl/session.h"
#include "base/text.h"

struct named_kernel {
    const char *name;
    cl_kernel id;
};

struct opencl_program {
    const struct program *source;
    cl_program id;
    struct error failure;
    struct named_kernel *kernels;
    size_t kernel_count;
};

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

static bool build(struct opencl_session *session, struct opencl_program *program)
{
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
    const char *options = session->base.is_cpu ? "-w -DGG_CPU" : "-w";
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

static struct opencl_program *find_or_build(struct opencl_session *session,
                                            const struct program *source)
{
    for (size_t i = 0; i < session->program_count; i++)
        if (session->programs[i].source == source)
            return &session->programs[i];

    POOL_PUSH(session->pool, session->programs, session->program_count,
              (struct opencl_program){.source = source});
    struct opencl_program *program = &session->programs[session->program_count - 1];
    build(session, program);
    return program;
}

cl_kernel opencl_kernel(struct opencl_session *session, const struct program *source,
                        const char *name, struct error *error)
{
    struct opencl_program *program = find_or_build(session, source);
    if (program->failure.kind != ERROR_NONE) {
        fail_as(error, &program->failure);
        return NULL;
    }
    for (size_t i = 0; i < program->kernel_count; i++)
        if (text_equal(program->kernels[i].name, name))
            return program->kernels[i].id;

    cl_int status;
    cl_kernel kernel = session->api->clCreateKernel(program->id, name, &status);
    if (status == CL_INVALID_KERNEL_NAME) {
        fail(error, ERROR_UNSUPPORTED, "this device's OpenCL driver lacks what %s needs", name);
        return NULL;
    }
    if (!opencl_check(status, "clCreateKernel", error))
        return NULL;
    POOL_PUSH(session->pool, program->kernels, program->kernel_count,
              (struct named_kernel){pool_strdup(session->pool, name), kernel});
    return kernel;
}

void opencl_release_programs(struct opencl_session *session)
{
    for (size_t i = 0; i < session->program_count; i++) {
        const struct opencl_program *program = &session->programs[i];
        for (size_t k = 0; k < program->kernel_count; k++)
            session->api->clReleaseKernel(program->kernels[k].id);
        if (program->id)
            session->api->clReleaseProgram(program->id);
    }
}
