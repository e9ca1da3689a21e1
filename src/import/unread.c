#include "import/unread.h"

#include "import/scan.h"

/*
 * Case and punctuation count, so that "no Xid errors" and "is it a CUDA error?" are not among them.
 * Each starts a word. Those that a reader knows stand here for lines behind an unknown prefix.
 */
static const char *const *const phrases['z' + 1] = {
    ['A'] = PATTERNS("ASSERT in expression"),
    ['B'] = PATTERNS("Bandwidth Test] - Starting"),
    ['C'] = PATTERNS("CUDA error: ", "CUDA error at ", "CUDA Error: ", "CUDA failure ",
                     "Cuda failure ", "CUDA_ERROR_", "CUBLAS_STATUS_EXECUTION_FAILED",
                     "CUBLAS_STATUS_INTERNAL_ERROR", "CUDNN_STATUS_EXECUTION_FAILED",
                     "CUDNN_STATUS_INTERNAL_ERROR", "CUDA driver initialization failed",
                     "CUDA unknown error", "CL_DEVICE_NOT_AVAILABLE", "CUDA Device Query ("),
    ['D'] = PATTERNS("DXGI_ERROR_DEVICE_", "Display driver nvlddmkm stopped", "DCGM_FR_"),
    ['E'] = PATTERNS("ERROR: GPU:"),
    ['F'] = PATTERNS("Failed to initialize NVML:", "FAULTY"),
    ['G'] = PATTERNS("GPU has fallen off the bus", "GPU is lost", "GPU HANG:", "GPU Hang",
                     "GPU requires reset", "GPU reset begin!"),
    ['H'] = PATTERNS("HIP error: ", "HSA_STATUS_ERROR", "HW Exception by GPU"),
    ['L'] = PATTERNS("LnkSta: Speed"),
    ['M'] = PATTERNS("Memory access fault by GPU"),
    ['N'] = PATTERNS("NCCL error in", "NCCL error: ", "NCCL failure ", "NVSMI LOG=",
                     "NVIDIA-SMI has failed", "NVML_ERROR_GPU_IS_LOST", "NVMLError_GpuIsLost"),
    ['R'] = PATTERNS("RmInitAdapter failed", "Result = FAIL", "Remapping Failure Occurred : Yes",
                     "ROCm System Management Interface ="),
    ['S'] = PATTERNS("SXid (PCI:"),
    ['T'] = PATTERNS("Transfer Size (Bytes)", "Timeout waiting for RPC from GSP"),
    ['U'] = PATTERNS("Unable to determine the device handle"),
    ['V'] = PATTERNS("VK_ERROR_DEVICE_LOST", "VIDEO_TDR_FAILURE"),
    ['X'] = PATTERNS("Xid (PCI:", "Xid (0", "XidCriticalError: "),
    ['Z'] = PATTERNS("ZE_RESULT_ERROR_DEVICE_LOST"),
    ['a'] = PATTERNS("algbw busbw"),
    ['c'] = PATTERNS("cudaErrorECCUncorrectable", "cudaErrorNvlinkUncorrectable",
                     "cudaErrorIllegal", "cudaErrorLaunchFailure", "cudaErrorUnknown",
                     "cudaGetDeviceCount returned ", "cuda runtime error ("),
    ['h'] = PATTERNS("hipErrorIllegal", "hipErrorLaunchFailure", "hipErrorECCNotCorrectable"),
    ['n'] = PATTERNS("ncclUnhandledCudaError", "ncclSystemError", "ncclInternalError",
                     "ncclRemoteError", "nvbandwidth Version:"),
    ['u'] = PATTERNS("uncorrectable ECC error encountered", "uncorrectable NVLink error detected",
                     "unspecified launch failure"),
};

/* A program that asks for too much memory, or fails its own assertion, says nothing of the GPU. */
static bool is_harmless(const char *line)
{
    return strstr(line, "grep ") || strstr(line, "Select-String ") ||
           strstr(line, "out of memory") || strstr(line, "OUT_OF_MEMORY") ||
           strstr(line, "device-side assert") || line[strlen(line) - 1] == '?';
}

bool looks_like_evidence(const char *line)
{
    bool in_word = false;
    for (const char *at = line; *at; at++) {
        unsigned char c = (unsigned char)*at;
        const char *const *phrase = !in_word && c < ARRAY_SIZE(phrases) ? phrases[c] : NULL;
        for (; phrase && *phrase; phrase++)
            if ((*phrase)[1] == at[1] && text_starts(at, *phrase))
                return !is_harmless(line);
        in_word = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
    }
    return false;
}

bool looks_like_figures(const char *line)
{
    struct span last = {0}, before = {0};
    for (struct span word; (word = next_word(&line)).length; last = word)
        before = last;
    struct span figure = known(span_number(last)) ? last : before;
    return figure.text && known(span_number(figure)) && memchr(figure.text, '.', figure.length);
}
