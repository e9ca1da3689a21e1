"""info, check and bench on stand-ins of healthy cards, under old and new drivers."""

from collections import Counter

import machines
import pytest
from live import QUICK, facts, findings, peak, rows, statuses
from machines import (
    C1060,
    GIB,
    GTX_1070,
    H100,
    H100_SLICE,
    K40,
    MIB,
    RTX_3090,
    Machine,
    calls_in,
    fault,
)
from pytest import approx

MEMORY = ("read", "write", "copy", "scale", "add", "triad", "dot", "memcpy")


@pytest.mark.parametrize(
    ("card", "driver", "architecture", "cores", "tensor_types"),
    [
        ("C2075", 390, "Fermi", 448, ""),
        ("K40", 418, "Kepler", 2880, ""),
        ("K80", 470, "Kepler", 2496, ""),
        ("GTX_1070", 390, "Pascal", 1920, ""),
        ("V100", 390, "Volta", 5120, "fp16"),
        ("T4", 418, "Turing", 2560, "fp16 int8"),
        ("GTX_1660_TI", 535, "Turing", 1536, ""),
        ("A100", 470, "Ampere", 6912, "fp16 bf16 tf32 int8 fp64"),
        ("RTX_3090", 535, "Ampere", 10496, "fp16 bf16 tf32 int8"),
        ("RTX_4090", 580, "Ada", 16384, "fp16 bf16 tf32 fp8 int8"),
        ("B200", 580, "Blackwell", 18944, "fp16 bf16 tf32 fp8 fp4 int8 fp64"),
        ("RTX_5060", 580, "Blackwell", 3840, "fp16 bf16 tf32 fp8 fp4 int8"),
    ],
)
def test_healthy_card_raises_no_alarm(
    gpugauge, play, card, driver, architecture, cores, tensor_types
):
    gpu = getattr(machines, card)
    play(Machine([gpu], driver=driver, pinned_limit_bytes=16 * MIB))
    result = gpugauge("bench", "memory", "compute", "tensor", "transfer.h2d.pinned", "--json")
    report, found = result.report, rows(result.report)

    assert (report["verdict"], findings(report), result.err) == ("ok", set(), "")
    assert facts(report)["architecture"].startswith(architecture)
    assert facts(report)["cores"] == cores
    assert peak(report, "memory") == approx(gpu.memory_peak)
    assert found["memory.triad"]["value"] == approx(gpu.rates["mixed"], rel=0.01)
    assert found["transfer.h2d.pinned"]["value"] == approx(gpu.rates["to_gpu"], rel=0.02)
    cycles = gpu.sms * (gpu.running_mhz or gpu.mhz) * 1e6
    assert found["compute.fp32"]["value"] == approx(gpu.rates["fp32"] * cycles, rel=0.01)

    assert set(statuses(report).values()) <= {"ok", "unsupported"}
    ran = [name for name, row in found.items() if row["status"] == "ok"]
    dense = set(tensor_types.split())
    sparse = {f"sparse.{name}" for name in dense - {"fp64"} if gpu.capability >= (8, 0)}
    assert {name[7:] for name in ran if name.startswith("tensor.")} == dense | sparse


def test_check_prints_one_screen_and_starts_nothing_twice(gpugauge, play):
    folder = play(Machine([H100]))
    result = gpugauge("-o", "run.json")
    report, lines = gpugauge.read("run.json"), result.out.splitlines()

    assert (report["verdict"], findings(report), result.err) == ("ok", set(), "")
    assert lines[0].startswith(H100.name) and lines[0].endswith("driver 580.95.05")
    assert result.out.split("\n\n")[-1].startswith("Healthy")
    assert max(map(len, lines)) <= 80 and len(lines) <= 32
    assert set(statuses(report).values()) == {"ok"}
    assert {f"memory.{name}" for name in MEMORY} | {"tensor.bf16"} <= set(rows(report))

    calls = calls_in(folder)
    counts = Counter(call.name for call in calls)
    assert len({call.pid for call in calls if call.name.startswith("cu")}) == 1
    assert counts["cuCtxCreate_v2"] == counts["cuMemHostAlloc"] == 1
    assert counts["cuModuleLoadDataEx"] == 4  # memory, STREAM, compute and one tensor kernel
    assert counts["nvmlDeviceGetUtilizationRates"] == 1  # an idle GPU is not waited for


def test_info_asks_both_drivers_at_once_and_opens_no_gpu(gpugauge, play):
    folder = play(Machine([H100, H100], faults=[fault("cuInit", 0.3), fault("nvmlInit_v2", 0.3)]))
    report = gpugauge.json("info")
    names = [call.name for call in calls_in(folder) if call.name != "fault"]

    assert [device["id"] for device in report["devices"]] == ["cuda:0", "cuda:1"]
    assert report["verdict"] == "unknown" and not rows(report)
    assert set(names[:2]) == {"cuInit", "nvmlInit_v2"}
    assert not any(name.startswith("cuCtx") for name in names)


def test_bench_all_gives_every_row_the_rate_that_was_played(gpugauge, play):
    play(Machine([H100]))
    report = gpugauge.json("bench", "all")
    found, rates, cycles = rows(report), H100.rates, H100.sms * H100.mhz * 1e6

    played = {f"memory.{name}": rates["mixed"] for name in MEMORY}
    played |= {"memory.read": rates["read"], "memory.dot": rates["read"]}
    played |= {"memory.write": rates["write"], "cache.l2": rates["l2"]}
    played |= {"transfer.h2d.pinned": rates["to_gpu"], "transfer.d2h.pinned": rates["to_host"]}
    played |= {"transfer.duplex.pinned": 2 * rates["to_gpu"]}
    played |= {"transfer.h2d.pageable": rates["pageable"]}
    played |= {f"compute.{name}": rates[name] * cycles for name in (*machines.UNITS, "int8")}
    played |= {f"tensor.{name}": rates[f"tensor.{name}"] * cycles for name in machines.TENSORS}
    played |= {"cache.shared": rates["shared"] * cycles, "cache.l1": rates["l1"] * cycles}
    played |= {"latency.l2": 260 / H100.mhz / 1e6, "latency.memory": 640 / H100.mhz / 1e6}
    assert {name: found[name]["value"] for name in played} == approx(played, rel=0.02)
    lacking = {name for name, status in statuses(report).items() if status != "ok"}
    assert lacking == {"tensor.fp4", "tensor.sparse.fp4"}
    assert report["verdict"] == "ok"


def test_driver_340_gives_facts_and_copies(gpugauge, play):
    play(Machine([C1060], driver=340, pinned_limit_bytes=16 * MIB))
    report = gpugauge.json()
    assert (facts(report)["cores"], peak(report, "memory")) == (240, approx(102.4e9))
    assert rows(report)["memory.memcpy"]["value"] == approx(C1060.rates["mixed"], rel=0.01)
    assert statuses(report)["transfer.h2d.pinned"] == "ok"
    assert statuses(report)["compute.fp32"] == "unsupported"
    assert "OpenCL" in rows(report)["compute.fp32"]["reason"]
    assert not findings(report)


def test_instruction_that_the_driver_predates_is_unsupported(gpugauge, play):
    play(Machine([machines.RTX_4090], driver=535))
    report = gpugauge.json("bench", "tensor.fp8", "tensor.tf32")
    assert statuses(report) == {"tensor.tf32": "ok", "tensor.fp8": "unsupported"}
    assert "driver is too old" in rows(report)["tensor.fp8"]["reason"]


def test_wsl2_with_its_partial_nvml(gpugauge, play):
    refused = dict.fromkeys(["listed_processes", "serial", "link_generation", "slowdown_c"])
    gpu = RTX_3090.but(watchdog=True, display_active=True, used_bytes=GIB, **refused)
    play(Machine([gpu], pinned_limit_bytes=20 * MIB))
    report = gpugauge.json(*QUICK, "transfer.h2d.pinned", "compute.fp64")
    assert (report["verdict"], set(statuses(report).values())) == ("ok", {"ok"})
    assert not {"other_processes", "serial", "pcie_generation"} & set(facts(report))
    assert facts(report)["temperature"] == 33


@pytest.mark.parametrize(
    "without",
    [{"nvml": False}, {"faults": [fault("nvmlInit_v2", 18)]}, {"missing": ["nvmlInit_v2"]}],
)
def test_without_nvml_the_card_is_still_judged(gpugauge, play, without):
    play(Machine([H100], **without))
    result = gpugauge(*QUICK, "-o", "run.json")
    report = gpugauge.read("run.json")
    assert report["verdict"] == "ok" and "Without NVML" in result.out
    assert "temperature" not in facts(report)


def test_mig_slice_is_held_against_its_own_share(gpugauge, play):
    play(Machine([H100_SLICE]))
    report = gpugauge.json(*QUICK, "tensor.bf16")
    assert report["verdict"] == "ok" and "mig-slice" in findings(report, "info")
    assert peak(report, "memory") == approx(H100.memory_peak / 8)
    assert peak(report, "fp32") == approx(16 * 128 * 2 * 1.98e9)
    assert facts(report)["memory_bytes"] == 9.75 * GIB
    assert facts(report)["uuid"].startswith("MIG-")


HOT = GTX_1070.but(pci_address="0000:B3:00.0", temperature_c=71)
COOL = K40.but(pci_address="0000:03:00.0", temperature_c=28)


@pytest.mark.parametrize("driver", [390, 470])  # the first gives CUDA no UUID
@pytest.mark.parametrize(
    ("visible", "order"),
    [(None, [HOT, COOL]), ("1,0", [COOL, HOT]), ("1,9,0", [COOL]), ("GPU-00000002", [COOL])],
)
def test_nvml_is_joined_by_identity_and_not_by_index(gpugauge, play, driver, visible, order):
    play(Machine([HOT, COOL], driver=driver))
    report = gpugauge.json("bench", "compute.fp32", env={"CUDA_VISIBLE_DEVICES": visible})
    assert [device["name"] for device in report["devices"]] == [gpu.name for gpu in order]
    for index, gpu in enumerate(order):
        assert facts(report, index)["temperature"] == gpu.keys["temperature_c"]
        conditions = rows(report, index)["compute.fp32"]["conditions"]
        assert conditions["temperature"] == gpu.keys["temperature_c"]


def test_only_the_named_device_is_opened(gpugauge, play):
    folder = play(Machine([H100, GTX_1070]))
    report = gpugauge.json(*QUICK, "--device", "cuda:1")
    assert [device["name"] for device in report["devices"]] == [GTX_1070.name]
    assert {call.gpu for call in calls_in(folder) if call.name == "cuCtxCreate_v2"} == {1}
    assert "only cuda:0, cuda:1" in gpugauge("--device", "cuda:2", code=3).err


def test_gpus_work_at_once_but_take_turns_on_the_host(gpugauge, play):
    folder = play(Machine([H100] * 3, pinned_limit_bytes=16 * MIB, faults=[fault("cuCtxCr*", 0.3)]))
    assert gpugauge.json("bench", "transfer.h2d.pinned")["verdict"] == "ok"
    marks = ("cuCtxCreate_v2", "cuMemFreeHost")
    calls = calls_in(folder)
    assert [call.name for call in calls if call.name in marks][:3] == ["cuCtxCreate_v2"] * 3
    copiers = [call.gpu for call in calls if call.name == "cuMemcpyHtoDAsync_v2"]
    assert sorted(copiers, key=copiers.index) == copiers and len(set(copiers)) == 3


def test_slowdown_temperature_from_a_margin(gpugauge, play):
    play(Machine([machines.RTX_4090.but(slowdown_c=None, margin_c=54, slowdown_margin_c=-2)]))
    assert facts(gpugauge.json("info"))["temperature_slowdown"] == 33 + 54 + 2


@pytest.mark.parametrize(
    ("gpu", "finding", "code"),
    [
        (H100.but(memory_scale=0.5), "memory-slow", 1),
        (H100.but(working_sms=66), "compute-slow", 1),
        (H100.but(link_scale=0.5), "host-link-slow", 0),
        (H100.but(link=(5, 4)), "pcie-narrow", 0),
        (H100.but(running_mhz=495, throttle=machines.POWER_BRAKE | 8), "power-brake", 1),
        (H100.but(running_mhz=990, throttle=machines.THERMAL), "thermal-throttle", 0),
        (H100.but(running_mhz=990, throttle=4, power_limit_mw=200e3), "power-capped", 0),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_faulty_card_gets_its_own_finding_and_no_other(gpugauge, play, gpu, finding, code):
    play(Machine([gpu], pinned_limit_bytes=16 * MIB))
    assert findings(gpugauge.json(*QUICK, "transfer.h2d.pinned", code=code)) == {finding}
