/* Why CUDA shows no GPU on a machine that seems to have one. */
#include "backend/cuda/session.h"
#include "base/text.h"

enum absence cuda_explain_absence(const struct absence_signs *signs, struct pool *pool,
                                  struct error *why)
{
    bool sensors_fail = signs->sensors->kind == ERROR_FAILED;
    if (signs->own->kind == ERROR_UNSUPPORTED) {
        fail_with_remedy(why, ERROR_FAILED,
                         signs->kernel_driver_works
                             ? "install the driver's compute library or, in a container, pass "
                               "the GPU in (docker run --gpus all)"
                             : "install NVIDIA's driver",
                         "libcuda.so.1 is not installed");
        return ABSENCE_NO_DRIVER;
    }
    if (signs->own->kind != ERROR_NONE) {
        fail_as(why, signs->own);
        return ABSENCE_NO_DRIVER;
    }
    if (signs->visible && !sensors_fail) {
        fail_with_remedy(why, ERROR_FAILED, "unset it, or ask the scheduler for a GPU",
                         "CUDA_VISIBLE_DEVICES is '%s', which selects no GPU",
                         text_printable(pool, signs->visible));
        return ABSENCE_HIDDEN;
    }
    if (signs->kernel_driver_works && !sensors_fail) {
        fail_with_remedy(why, ERROR_FAILED,
                         "in a container or a batch job ask for it, otherwise check access to "
                         "/dev/nvidia*, and that a card in MIG mode has an instance",
                         "the machine has an NVIDIA GPU that CUDA does not show to this process");
        return ABSENCE_HIDDEN;
    }
    if (signs->any_lost)
        return ABSENCE_LOST;
    fail_with_remedy(why, ERROR_FAILED,
                     "`dmesg | grep NVRM` says why the driver did not take the card",
                     "CUDA finds no GPU%s%s", sensors_fail ? ", and " : "",
                     sensors_fail ? error_text(signs->sensors).text : "");
    return ABSENCE_NO_DRIVER;
}
