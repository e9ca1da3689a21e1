"""inject/'s declarations and metrics against NVIDIA's own CUPTI, which needs no GPU for this."""

import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

WHEELS = Path(sysconfig.get_path("purelib"), "nvidia")

# Ours, NVIDIA's, and our members with their names for them. A member that is not listed is unused.
HEAD = "size=structSize reserved=pPriv "
WORK = "kind=kind start=start end=end device=deviceId stream=streamId "
SAMPLER = HEAD + "sampler=pPmSamplingObject "
IMAGE = "image=pCounterDataImage bytes=counterDataImageSize "
METRICS = "names=ppMetricNames count=numMetrics "
HOST = HEAD + "host=pHostObject "
RECORDS = [
    (
        "kernel",
        "ActivityKernel4 ActivityKernel9 ActivityKernel10",
        WORK + "registers=registersPerThread grid[0]=gridX grid[2]=gridZ block[0]=blockX name=name "
        "correlation=correlationId "
        "block[2]=blockZ static_shared=staticSharedMemory dynamic_shared=dynamicSharedMemory",
    ),
    (
        "copy",
        "ActivityMemcpy3 ActivityMemcpy6 ActivityMemcpyPtoP4",
        WORK + "copy_kind=copyKind from_kind=srcKind to_kind=dstKind bytes=bytes",
    ),
    ("copy", "ActivityMemset4", WORK + "bytes=bytes"),
]
CALLS = {
    "Profiler_Initialize": HEAD,
    "Device_GetChipName": HEAD + "device=deviceIndex name=pChipName",
    "Profiler_Host_Initialize": HEAD + "type=profilerType chip=pChipName host=pHostObject",
    "Profiler_Host_Deinitialize": HEAD + "object=pHostObject",
    "Profiler_Host_GetMetricProperties": HOST + "name=pMetricName type=metricType",
    "Profiler_Host_ConfigAddMetrics": HOST + METRICS,
    "Profiler_Host_GetConfigImageSize": HOST + "bytes=configImageSize",
    "Profiler_Host_GetConfigImage": HOST + "bytes=configImageSize image=pConfigImage",
    "Profiler_Host_EvaluateToGpuValues": HOST
    + IMAGE
    + METRICS
    + "index=rangeIndex values=pMetricValues",
    "PmSampling_Enable": SAMPLER + "device=deviceIndex",
    "PmSampling_Disable": HEAD + "object=pPmSamplingObject",
    "PmSampling_Start": HEAD + "object=pPmSamplingObject",
    "PmSampling_Stop": HEAD + "object=pPmSamplingObject",
    "PmSampling_SetConfig": SAMPLER + "config_bytes=configSize config=pConfig trigger=triggerMode "
    "buffer_bytes=hardwareBufferSize interval=samplingInterval append_mode=hwBufferAppendMode",
    "PmSampling_GetCounterDataSize": SAMPLER
    + "names=pMetricNames count=numMetrics samples=maxSamples bytes=counterDataSize",
    "PmSampling_CounterDataImage_Initialize": SAMPLER + "bytes=counterDataSize image=pCounterData",
    "PmSampling_DecodeData": SAMPLER + IMAGE + "stop_reason=decodeStopReason overflow=overflow",
    "PmSampling_GetCounterDataInfo": HEAD + IMAGE + "completed=numCompletedSamples",
    "PmSampling_CounterData_GetSampleInfo": SAMPLER
    + IMAGE
    + "index=sampleIndex start=startTimestamp end=endTimestamp",
}
CONSTANTS = """PTI_SUCCESS=SUCCESS PTI_OUT_OF_MEMORY=ERROR_OUT_OF_MEMORY
    PTI_KIND_MEMCPY=ACTIVITY_KIND_MEMCPY PTI_KIND_MEMSET=ACTIVITY_KIND_MEMSET
    PTI_KIND_CONCURRENT_KERNEL=ACTIVITY_KIND_CONCURRENT_KERNEL
    PTI_KIND_MEMCPY2=ACTIVITY_KIND_MEMCPY2 PTI_MEMORY_PAGEABLE=ACTIVITY_MEMORY_KIND_PAGEABLE
    PTI_FLUSH_FORCED=ACTIVITY_FLAG_FLUSH_FORCED PTI_DOMAIN_RESOURCE=CB_DOMAIN_RESOURCE
    PTI_CONTEXT_CREATED=CBID_RESOURCE_CONTEXT_CREATED PTI_PM_SAMPLING=PROFILER_TYPE_PM_SAMPLING
    PTI_TRIGGER_CYCLES=PM_SAMPLING_TRIGGER_MODE_GPU_SYSCLK_INTERVAL
    PTI_TRIGGER_TIME=PM_SAMPLING_TRIGGER_MODE_GPU_TIME_INTERVAL
    PTI_IMAGE_FULL=PM_SAMPLING_DECODE_STOP_REASON_COUNTER_DATA_FULL
    PTI_TIMES_IN_HOST_MEMORY=ACTIVITY_ATTR_MEM_ALLOCATION_TYPE_HOST_PINNED
    REFUSED_BUSY=ERROR_HARDWARE_BUSY REFUSED_PRIVILEGES=ERROR_INSUFFICIENT_PRIVILEGES
    REFUSED_VIRTUAL_PRIVILEGES=ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES""".split()
CONSTANTS += [
    f"PTI_COPY_{way}=ACTIVITY_MEMCPY_KIND_{way}" for way in "HTOD DTOH HTOA ATOH HTOH PTOP".split()
]

HEADERS = """
#include <cupti_activity.h>
#include <cupti_callbacks.h>
#include <cupti_pmsampling.h>
#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_target.h>
#include "cupti_api.h"
#include "profile/records.h"
#define SAME(a, x, b, y) _Static_assert(offsetof(a, x) == offsetof(b, y) && \\
    sizeof(((a *)0)->x) == sizeof(((b *)0)->y), #b " " #y);
"""

PRINT_PASSES = """
#include <cupti_profiler_host.h>
#include "metrics.c"

struct cupti_api cupti = {
    .cuptiProfilerHostGetMetricProperties = (void *)cuptiProfilerHostGetMetricProperties};

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        struct pti_host host = {PTI_SIZE(pti_host, host), 0, PTI_PM_SAMPLING, argv[i]};
        unsigned status = cuptiProfilerHostInitialize((void *)&host);
        struct metrics chosen = metrics_choose(host.host, argv[i], 256);
        size_t count = chosen.count;
        status |= cuptiProfilerHostConfigAddMetrics((void *)&(struct pti_metrics){
            PTI_SIZE(pti_metrics, count), 0, host.host, chosen.names, count});
        static uint8_t image[1 << 20];
        struct pti_config config = {PTI_SIZE(pti_config, bytes), 0, host.host, 0, image};
        status |= cuptiProfilerHostGetConfigImageSize((void *)&config);
        config.size = PTI_SIZE(pti_config, image);
        status |= cuptiProfilerHostGetConfigImage((void *)&config);
        CUpti_Profiler_Host_GetNumOfPasses_Params passes = {sizeof(passes), 0, config.bytes, image};
        status |= cuptiProfilerHostGetNumOfPasses(&passes);
        printf("%s %u %zu %zu\\n", argv[i], status, passes.numOfPasses, count);
    }
}
"""


def assertions(declarations):
    pairs = list(RECORDS)
    for call, members in CALLS.items():
        function = "cupti" + call.replace("_", "")
        ours = re.search(rf"X\({function}, struct pti_(\w+)", declarations)[1]
        pairs.append((ours, f"{call}_Params", members))
        yield f"unsigned (*check_{call})(CUpti_{call}_Params *) = {function};"
    for ours, theirs, members in pairs:
        for name in theirs.split():
            for member, their_member in (each.split("=") for each in members.split()):
                yield f"SAME(struct pti_{ours}, {member}, CUpti_{name}, {their_member})"
    for ours, theirs in (each.split("=") for each in CONSTANTS):
        yield f'_Static_assert((int){ours} == (int)CUPTI_{theirs}, "{ours}");'


@pytest.fixture
def compile_with(source_dir, tmp_path):
    """Builds a.out from the text, against the CUPTI of that wheel."""

    def run(text, wheel):
        libraries = list(WHEELS.glob(f"{wheel}/lib/libcupti.so.*"))
        if not libraries:
            pytest.skip(f"nvidia/{wheel} has no CUPTI")
        (tmp_path / "string").touch()  # one header includes this of C++, and uses nothing of it
        (tmp_path / "check.c").write_text(text)
        folders = [tmp_path, WHEELS / wheel / "include", WHEELS / "cu13/include"]
        folders += [source_dir / "inject", source_dir / "src"]
        words = [shutil.which("cc"), "-D_GNU_SOURCE", "-Werror=incompatible-pointer-types"]
        words += ["check.c", libraries[0], "-lm", *(f"-I{each}" for each in folders)]
        subprocess.run(words, cwd=tmp_path, check=True)
        return tmp_path / "a.out"

    return run


def test_declarations_fit(source_dir, compile_with):
    declarations = (source_dir / "inject/cupti_api.h").read_text()
    assert declarations.partition("CUPTI_COUNTER_FUNCTIONS")[2].count(" X(") == len(CALLS)
    text = "\n".join([HEADERS, *assertions(declarations), "int main(void) {}"])
    assert compile_with(text, "cu13").exists()


BEFORE_BLACKWELL = {"TU104": 4, "TU116": 4, "GA100": 5, "GA102": 5, "GA107": 5}
BEFORE_BLACKWELL |= {"AD102": 5, "AD104": 5, "GH100": 6}


@pytest.mark.parametrize(
    ("wheel", "blackwell"),
    [
        ("cu13", {"GB100": 6, "GB110": 5, "GB202": 5, "GB206": 5}),
        ("cuda_cupti", {"GB100": 6, "GB202": 4}),
    ],
    ids=["13.0", "12.8"],
)
def test_each_chip_takes_one_pass(compile_with, wheel, blackwell):
    counters = BEFORE_BLACKWELL | blackwell
    # CUPTI opens its table of metrics by name, and must not be given a toolkit's.
    own_libraries = os.environ | {"LD_LIBRARY_PATH": str(WHEELS / wheel / "lib")}
    words = [compile_with(PRINT_PASSES, wheel), *counters]
    printed = subprocess.check_output(words, text=True, env=own_libraries)
    assert printed.splitlines() == [f"{chip} 0 1 {count}" for chip, count in counters.items()]
