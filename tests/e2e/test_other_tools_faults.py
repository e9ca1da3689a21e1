"""Faults that have been reported in other GPU tools. Each test cites its report.

These are tested in other files:
- openxla/xla#44746: NVIDIA's formula on AMD.
  nvidias_formulas_are_not_applied_to_others in test_peaks.c
- wilicc/gpu-burn#3: NVML read by CUDA's index.
  test_nvml_is_joined_by_identity_and_not_by_index in test_cards.py
- krrishnarraj/clpeak#159: Data that hardware compresses.
  neighbouring_words_have_nothing_in_common in test_pattern.c
- enfiskutensykkel/ssd-gpu-dma#13: A rate for work that did not run.
  test_work_that_is_wrong_or_not_done_gives_no_figure in test_faults.py
- CNugteren/CLBlast#444: Fixed sizes that do not fit.
  test_little_free_memory_shrinks_the_buffers in test_limits.py
"""

import pytest
from live import QUICK, facts, findings, peak, rows, statuses
from machines import (
    B200,
    GIB,
    GTX_1070,
    GTX_1660_TI,
    H100,
    H100_SLICE,
    MIB,
    RTX_3090,
    RTX_4090,
    RTX_5060,
    V100,
    Gpu,
    Machine,
    calls_in,
    fault,
)
from pytest import approx

NVBANDWIDTH = """nvbandwidth Version: v0.8
Device 0: NVIDIA H100 80GB HBM3 (00000000:1A:00)
Device 1: NVIDIA H100 80GB HBM3 (00000000:2A:00)

"""


def explain(gpugauge, text, *options):
    return gpugauge.json("explain", "-", *options, input=text)


def test_unknown_architecture_gets_no_guessed_cores(gpugauge, play):
    # NVIDIA/cuda-samples#65: Cores guessed for a new architecture.
    play(Machine([RTX_5060.but(name="NVIDIA Future", pci_id=0x7F00, capability=(14, 0))]))
    report = gpugauge.json(*QUICK)
    assert findings(report) == {"unknown-architecture"}
    assert "cores" not in facts(report) and "fp32" not in report["devices"][0]["peaks"]
    assert statuses(report)["compute.fp32"] == "ok"


def test_cores_in_a_log_are_counted_again(gpugauge):
    # NVIDIA/cuda-samples#65: Cores guessed for a new architecture.
    text = """Device 0: "GeForce RTX 3090"
  CUDA Capability Major/Minor version number:    8.6
  (82) Multiprocessors, ( 64) CUDA Cores/MP:     5248 CUDA Cores
"""
    assert facts(explain(gpugauge, text))["cores"] == 10496


def test_turing_without_tensor_cores(gpugauge, play):
    # Dr-Noob/gpufetch#10: Tensor cores on a GTX 1660 Ti.
    folder = play(Machine([GTX_1660_TI]))
    report = gpugauge.json("bench", "tensor.fp16", "compute.fp32")
    assert facts(report)["tensor_cores"] == 0 and statuses(report)["tensor.fp16"] == "unsupported"
    assert "tensor" not in {call.name for call in calls_in(folder)}


def test_one_name_with_two_kinds_of_memory(gpugauge, play):
    # Andyyyy64/whichllm#115: Bandwidth looked up by name.
    gddr5 = Gpu("NVIDIA GeForce GTX 1650", 0x1F82, (7, 5), 14, 1665, 3.8, 4001, 128, 1, 3, 75)
    play(Machine([gddr5, gddr5.but(memory_mhz=6001)]))
    report = gpugauge.json("info")
    assert [peak(report, "memory", i) for i in (0, 1)] == approx([128e9, 192e9], rel=0.001)
    assert [facts(report, i)["memory_type"] for i in (0, 1)] == ["GDDR5", "GDDR6"]
    by_name = gpugauge("spec", "gtx 1650").out
    assert "GDDR5" in by_name and "GDDR6" in by_name


def test_one_formula_fits_every_memory_type(gpugauge, play):
    # pytorch/pytorch#172523: A second factor of 2.
    play(Machine([GTX_1070, GTX_1660_TI, RTX_3090, RTX_5060, V100, H100]))
    report = gpugauge.json("info")
    datasheets = [256e9, 288e9, 936e9, 448e9, 900e9, 3350e9]
    assert [peak(report, "memory", i) for i in range(6)] == approx(datasheets, rel=0.005)


@pytest.mark.parametrize("bits", [7680, 8192])
def test_driver_and_table_may_disagree_on_a_bus(gpugauge, play, bits):
    # pytorch/ao#4002: The B200's bus width from a table.
    play(Machine([B200.but(bus_bits=bits)]))
    report = gpugauge.json("info")
    memory = report["devices"][0]["peaks"]["memory"]
    assert memory["value"] == approx(3996e6 * 2 * bits / 8) and str(bits) in memory["formula"]
    assert report["devices"][0]["facts"]["memory_bus_bits"]["source"] == "driver"
    assert not findings(report)


def test_peaks_do_not_overflow(gpugauge, play):
    # wang-bin/QtAV#1005: A peak that overflows.
    play(Machine([GTX_1070]))
    assert peak(gpugauge.json("info"), "fp32") == approx(1920 * 2 * 1683e6)


def test_attributes_fail_one_by_one(gpugauge, play):
    # NVIDIA/cuda-samples#382: Properties that CUDA 13 removed.
    gone = dict.fromkeys(["rated_mhz", "rated_memory_mhz", "watchdog"])
    play(Machine([H100.but(name="NVIDIA Unlisted", pci_id=0x7F00, max_mhz=None, **gone)]))
    report = gpugauge.json(*QUICK)
    assert not {"clock", "memory_clock", "watchdog"} & set(facts(report))
    assert facts(report)["cores"] == 16896 and set(statuses(report).values()) == {"ok"}


def test_older_nvml_calls_stand_in_for_newer(gpugauge, play):
    # gpuopenanalytics/pynvml#43: An old driver lacks a symbol.
    gpu = V100.but(used_bytes=GIB, listed_processes=3)
    play(Machine([gpu], driver=390, missing=["nvmlDeviceGetPciInfo_v3"]))
    found = facts(gpugauge.json("info"))
    assert (found["memory_used_bytes"], found["other_processes"]) == (GIB, 3)
    assert found["throttle"] == "idle"


def test_nvml_that_supports_next_to_nothing(gpugauge, play):
    # StanfordLegion/legion#1720: An unsupported NVML call is fatal.
    play(
        Machine([H100], faults=[fault("nvmlDeviceGet[!CHU]*", 3), fault("nvmlDeviceGetC[lu]*", 3)])
    )
    report = gpugauge.json(*QUICK)
    assert report["verdict"] == "ok" and not {"temperature", "clock_now"} & set(facts(report))


def test_mig_slice_without_a_memory_figure(gpugauge, play):
    # sgl-project/sglang#2933: No memory figure on MIG.
    play(Machine([H100_SLICE], faults=[fault("nvmlDeviceGetMemoryInfo*", 4)]))
    report = gpugauge.json(*QUICK)
    assert report["verdict"] == "ok" and facts(report)["memory_bytes"] == 9.75 * GIB
    assert "memory_used_bytes" not in facts(report)


@pytest.mark.parametrize(
    "head",
    [
        "Driver Version : 610.43.02 [Deprecated; use KMD Version]\n"
        "CUDA Version : 13.3 [Deprecated; use CUDA UMD Version]",
        "KMD Version : 610.43.02\nCUDA UMD Version : 13.3",
    ],
)
def test_renamed_version_fields(gpugauge, head):
    # sybil-solutions/vllm-studio#184: Renamed version fields.
    text = f"==============NVSMI LOG==============\n{head}\nAttached GPUs : 1\n"
    found = facts(
        explain(gpugauge, f"{text}GPU 00000000:01:00.0\n    Product Name : {H100.name}\n")
    )
    assert (found["driver_version"], found["cuda_version"]) == ("610.43.02", "13.3")


def test_renamed_banner_fields(gpugauge):
    # sybil-solutions/vllm-studio#184: Renamed version fields.
    text = """| NVIDIA-SMI 610.43.02      KMD Version: 610.43.02     CUDA UMD Version: 13.3     |
|   0  NVIDIA H100 80GB HBM3          On  |   00000000:1A:00.0 Off |              0 |
| N/A   40C    P0            100W /  700W |       0MiB /  81559MiB |  0%    Default |
"""
    found = facts(explain(gpugauge, text))
    assert (found["driver_version"], found["cuda_version"]) == ("610.43.02", "13.3")


def test_large_l2_is_not_taken_for_memory(gpugauge, play):
    # NVIDIA/nvbench#270: The L2 measured as memory.
    play(Machine([RTX_4090]))
    row = rows(gpugauge.json("bench", "memory.write"))["memory.write"]
    assert row["conditions"]["buffer_bytes"] >= 8 * 72 * MIB
    assert row["value"] == approx(RTX_4090.rates["write"], rel=0.01)

    play(Machine([RTX_4090.but(largest_free_bytes=16 * MIB)]))
    report = gpugauge.json("bench", "memory.write")
    assert report["verdict"] == "unknown" and "small-buffer" in findings(report, "info")


def test_host_pages_are_written_before_they_are_timed(gpugauge, play):
    # krrishnarraj/clpeak#62: Host pages that were never written.
    play(Machine([H100], pinned_limit_bytes=16 * MIB))  # which copies zeros three times as fast
    found = rows(gpugauge.json("bench", "transfer.h2d"))
    assert found["transfer.h2d.pinned"]["value"] == approx(H100.rates["to_gpu"], rel=0.01)
    assert found["transfer.h2d.pageable"]["value"] == approx(H100.rates["pageable"], rel=0.01)


def test_slow_fp64_does_not_trip_the_watchdog(gpugauge, play):
    # krrishnarraj/clpeak#153: FP64 trips the watchdog.
    play(Machine([RTX_5060.but(watchdog=True, rates={"fp64": 0.05})]))
    row = rows(gpugauge.json("bench", "compute.fp64", code=None))["compute.fp64"]
    assert row["status"] == "ok" and row["conditions"]["duration"] < 0.1


def test_launch_that_the_watchdog_ends_is_no_timing(gpugauge, play):
    # krrishnarraj/clpeak#153: FP64 trips the watchdog.
    play(Machine([RTX_5060], faults=[fault("compute_fp64", 702, after=4)]))
    row = rows(gpugauge.json("bench", "compute.fp64", code=3))["compute.fp64"]
    assert row["status"] == "error" and "watchdog" in row["reason"] and "value" not in row


@pytest.mark.parametrize("ramp_s", [0.01, 0.05, 0.2, 0.5])
def test_clock_that_starts_low(gpugauge, play, ramp_s):
    # ekondis/mixbench#18: Half the expected FLOPS, with no clock shown.
    play(Machine([H100.but(ramp_s=ramp_s)]))
    report = gpugauge.json("bench", "compute.fp32")
    row = rows(report)["compute.fp32"]
    assert row["value"] == approx(0.98 * peak(report, "fp32"), rel=0.01)
    assert row["conditions"]["clock"] == approx(1.98e9, rel=0.001)


def test_clock_that_stays_low_is_named_and_the_cores_are_not_blamed(gpugauge, play):
    # ekondis/mixbench#18: Half the expected FLOPS, with no clock shown.
    play(Machine([H100.but(ramp_s=1000)]))
    report = gpugauge.json("bench", "compute.fp32")
    assert rows(report)["compute.fp32"]["conditions"]["clock"] == approx(0.99e9, rel=0.001)
    assert findings(report) == {"clock-low"}


def test_bytes_counted_once_are_doubled_before_they_are_judged(gpugauge):
    # NVIDIA/nvbandwidth#48: Bytes counted once.
    text = """Running device_local_copy.
memcpy local GPU(column) bandwidth (GB/s)
           0         1
 0   1500.00   1490.00
"""
    report = explain(gpugauge, NVBANDWIDTH + text)
    row = rows(report)["memory.memcpy"]
    assert (row["value"], report["verdict"]) == (approx(3e12), "ok")
    assert "read plus" in row["counts"]


def test_columns_that_touch(gpugauge):
    # UoB-HPC/BabelStream#194: Columns that touch.
    text = "Function    MBytes/sec  Min (sec)   Max         Average\n"
    text += "Copy        2.979008268e60.00018     0.00019     0.00019\n"
    report = explain(gpugauge, text, "--card", "h100 sxm")
    assert rows(report)["memory.copy"]["value"] == approx(2.979008268e12)


def test_not_available_is_not_zero_and_keeps_its_column(gpugauge):
    # microsoft/superbenchmark#675: `N/A` in a table.
    text = """Running host_to_device_memcpy_ce.
memcpy CE CPU(row) -> GPU(column) bandwidth (GB/s)
           0         1
 0       N/A     51.00
"""
    report = explain(gpugauge, NVBANDWIDTH + text)
    assert "value" not in rows(report, 0).get("transfer.h2d.pinned", {})
    assert rows(report, 1)["transfer.h2d.pinned"]["value"] == approx(51e9)
