/*
 * Preloaded, it answers amdgpu's ioctl on a plain file that holds the figures as text. It is built
 * from the kernel's own header, and so holds the program's declarations against that.
 */
#include <errno.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <libdrm/amdgpu_drm.h>

int ioctl(int fd, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    struct drm_amdgpu_info *asked = va_arg(arguments, struct drm_amdgpu_info *);
    va_end(arguments);
    if (request != DRM_IOCTL_AMDGPU_INFO)
        return (int)syscall(SYS_ioctl, fd, request, asked);

    /* "UNITS KHZ BITS TYPE", where a type of "APU" is the host's memory. */
    char text[64] = "", *at = text;
    if (asked->query != AMDGPU_INFO_DEV_INFO || read(fd, text, sizeof(text) - 1) <= 0) {
        errno = EINVAL;
        return -1;
    }
    struct drm_amdgpu_info_device info;
    memset(&info, 0xff, sizeof(info));
    info.cu_active_number = (__u32)strtoul(at, &at, 10);
    info.max_engine_clock = strtoul(at, &at, 10);
    info.vram_bit_width = (__u32)strtoul(at, &at, 10);
    info.ids_flags = strstr(at, "APU") ? AMDGPU_IDS_FLAGS_FUSION : AMDGPU_IDS_FLAGS_PREEMPTION;
    info.vram_type = strstr(at, "GDDR5")   ? AMDGPU_VRAM_TYPE_GDDR5
                     : strstr(at, "GDDR6") ? AMDGPU_VRAM_TYPE_GDDR6
                     : strstr(at, "HBM")   ? AMDGPU_VRAM_TYPE_HBM
                                           : AMDGPU_VRAM_TYPE_DDR5;
    memcpy((void *)(uintptr_t)asked->return_pointer, &info,
           asked->return_size < sizeof(info) ? asked->return_size : sizeof(info));
    return 0;
}
