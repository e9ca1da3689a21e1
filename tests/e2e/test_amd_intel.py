"""AMD's and Intel's GPUs on small sysfs trees, which are modelled on those of real cards."""

import struct
import subprocess
from pathlib import Path

import pytest
from machines import Machine
from test_pci import Sysfs

SLOT = "0000:03:00.0"
HOTSPOT, PACKAGE_POWER = 1 << 36, 1 << 1


def metrics(throttlers):
    """gpu_metrics 1.3, with a link of PCIe 4 x16."""
    return struct.pack("<HBB70xHH34xQ", 120, 1, 3, 16, 160, throttlers)


def write(folder, files):
    for name, value in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(value if isinstance(value, bytes) else f"{value}\n".encode())


@pytest.fixture
def sysfs(gpugauge, play, tmp_path):
    play(Machine([], cuda=False, nvml=False))
    gpugauge.env["OCL_ICD_VENDORS"] = str(tmp_path / "no-opencl")
    return Sysfs(Path(gpugauge.env["HWLOC_FSROOT"]))


def radeon(sysfs, ids="1002:747e", revision="c8", files=None, **sensors):
    folder = sysfs.add(SLOT, ids, "amdgpu", revision=revision)
    state = {
        "mem_info_vram_total": 17163091968,
        "gpu_busy_percent": 0,
        "gpu_metrics": metrics(0),
        "pp_dpm_mclk": "0: 96Mhz *\n1: 456Mhz\n2: 772Mhz\n3: 1218Mhz",
        "drm/renderD128/dev": "226:128",
    }
    write(folder, state | (files or {}))
    idle = {"freq1_input": 77e6, "freq2_input": 96e6, "power1_average": 12e6}
    idle |= {"power1_cap": 236e6, "power1_cap_default": 236e6}
    idle |= {"temp1_input": 41000, "temp1_crit": 100000, "temp2_input": 47000, "temp2_crit": 110000}
    numbers = {name: int(value) for name, value in (idle | sensors).items()}
    write(folder / "hwmon/hwmon4", numbers | {"temp1_label": "edge", "temp2_label": "junction"})


def kfd(sysfs, version, simds, simds_per_unit):
    sysfs.write("sys/class/kfd/kfd/topology/nodes/0/properties", "cpu_cores_count 8\nsimd_count 0")
    sysfs.write(
        "sys/class/kfd/kfd/topology/nodes/1/properties",
        f"cpu_cores_count 0\nsimd_count {simds}\nsimd_per_cu {simds_per_unit}\n"
        f"gfx_target_version {version}\nlocation_id 768\ndomain 0\nmax_engine_clk_fcompute 1700",
    )


def described(gpugauge, *arguments, **options):
    """The facts, peaks, notes and findings of the only device."""
    report = gpugauge.json(*arguments or ["info"], code=None, **options)
    (device,) = report["devices"]
    facts = {key: fact["value"] for key, fact in device["facts"].items()}
    peaks = {key: peak["value"] for key, peak in device.get("peaks", {}).items()}
    alarms = {finding["id"] for finding in report["findings"] if finding["severity"] != "info"}
    return facts, peaks, " ".join(device.get("notes", [])), alarms


def test_a_radeon_without_opencl(gpugauge, sysfs):
    radeon(sysfs)
    facts, peaks, notes, alarms = described(gpugauge)
    assert (facts["card"], facts["sm_count"]) == ("Radeon RX 7800 XT", 60)
    assert (facts["temperature"], facts["power"], facts["clock_now"]) == (41, 12, 77e6)
    assert (facts["power_limit"], facts["l3_bytes"], facts["throttle"]) == (236, 64 << 20, "none")
    assert peaks["memory"] == pytest.approx(1218e6 * 16 * 256 / 8)
    assert peaks["fp32"] == pytest.approx(37.32e12, rel=1e-3)
    assert "RUSTICL_ENABLE=radeonsi" in notes and not alarms
    (finding,) = [f for f in gpugauge.json("check", code=3)["findings"] if f["id"] == "no-driver"]
    assert "rocm-opencl-runtime" in finding["advice"]


@pytest.mark.parametrize(
    ("throttlers", "sensors", "throttle", "expected"),
    [
        (HOTSPOT | PACKAGE_POWER, {}, "none", set()),
        (HOTSPOT, {"temp1_input": 84000, "temp2_input": 109000}, "thermal", {"thermal-throttle"}),
        (0, {"temp1_input": 84000, "temp2_input": 109000}, "none", set()),
        (PACKAGE_POWER, {"power1_average": 230e6}, "power-cap", set()),
        (0, {"power1_cap": 120e6}, "none", {"power-capped"}),
    ],
)
def test_a_reading_must_bear_a_throttle_bit_out(
    gpugauge, sysfs, throttlers, sensors, throttle, expected
):
    radeon(sysfs, files={"gpu_metrics": metrics(throttlers)}, **sensors)
    facts, _, _, alarms = described(gpugauge)
    assert (facts["throttle"], alarms) == (throttle, expected)


def test_an_instinct_is_told_by_its_units_and_its_errors_count(gpugauge, sysfs):
    files = {
        "mem_info_vram_total": 68702699520,
        "pp_dpm_mclk": "0: 400Mhz\n1: 1600Mhz *",
        "ras/umc_err_count": "ue: 2\nce: 40\nde: 0",
        "ras/gfx_err_count": "ue: 0\nce: 1",
        "ras/gpu_vram_bad_pages": "0x00000001 : 0x00001000 : R\n0x00000002 : 0x00001000 : R",
    }
    radeon(sysfs, "1002:740c", "01", files)
    kfd(sysfs, 90010, 416, 4)
    facts, peaks, _, alarms = described(gpugauge)
    assert (facts["card"], facts["target"]) == ("Instinct MI250", "gfx90a")
    assert (facts["ecc_uncorrected"], facts["ecc_corrected"], facts["retired_pages"]) == (2, 41, 2)
    assert peaks["memory"] == pytest.approx(1638.4e9)
    assert any("ecc" in alarm or "memory" in alarm for alarm in alarms)


@pytest.fixture(scope="module")
def kernel(tmp_path_factory, source_dir):
    library = tmp_path_factory.mktemp("amdgpu") / "amdgpu.so"
    source = source_dir / "tests/standin/amdgpu.c"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source], check=True)
    return library


@pytest.mark.parametrize(
    ("answer", "version", "top_mhz", "memory", "fp32"),
    [
        ("50 2000000 192 GDDR6", 110001, 1000, 384e9, 25.6e12),
        ("30 1000000 256 GDDR5", 80003, 2000, 256e9, 3.84e12),
        ("80 2100000 8192 HBM", 90402, 1300, 5324.8e9, 43.008e12),
        ("12 2700000 128 APU", 110003, 1000, None, 8.2944e12),
    ],
)
def test_an_unlisted_card_gets_its_peaks_from_the_kernel(
    gpugauge, sysfs, kernel, answer, version, top_mhz, memory, fp32
):
    radeon(sysfs, "1002:7fff", files={"pp_dpm_mclk": f"0: 96Mhz *\n1: {top_mhz}Mhz"})
    kfd(sysfs, version, 4, 2)
    sysfs.write("dev/dri/renderD128", answer)
    sanitizer = gpugauge.env.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
    env = {"LD_PRELOAD": kernel, "ASAN_OPTIONS": sanitizer}
    facts, peaks, notes, _ = described(gpugauge, env=env)
    assert "card" not in facts and ("not in the catalogue" in notes) == bool(memory)
    assert (peaks.get("memory"), peaks["fp32"]) == pytest.approx((memory, fp32))


I915 = {
    "drm/card1/gt_act_freq_mhz": 600,
    "drm/card1/gt_RP0_freq_mhz": 2450,
    "drm/card1/gt/gt0/throttle_reason_pl1": 1,
    "hwmon/hwmon2/temp1_input": 46000,
    "hwmon/hwmon2/power1_max": 55000000,
}
XE = {
    "tile0/gt0/freq0/act_freq": 600,
    "tile0/gt0/freq0/rp0_freq": 2450,
    "tile0/gt0/freq0/throttle/reason_pl2": 1,
    "hwmon/hwmon2/temp2_label": "pkg",
    "hwmon/hwmon2/temp2_input": 46000,
    "hwmon/hwmon2/power1_cap": 55000000,
}


@pytest.mark.parametrize(("driver", "files"), [("i915", I915), ("xe", XE)])
def test_an_arc_under_either_driver(gpugauge, sysfs, driver, files):
    write(sysfs.add(SLOT, "8086:56a5", driver), files)
    facts, _, notes, alarms = described(gpugauge)
    assert (facts["card"], facts["clock_now"], facts["clock_max"]) == ("Arc A380", 600e6, 2450e6)
    assert (facts["temperature"], facts["power_limit"], facts["throttle"]) == (46, 55, "power-cap")
    assert "intel-opencl-icd" in notes and not alarms
    assert "8 Xe cores" in gpugauge("info").out


def clpeak(name, units, gflops):
    return (
        f"Platform: AMD Accelerated Parallel Processing\n  Device: {name}\n"
        f"    Compute units   : {units}\n    Clock frequency : 1700 MHz\n\n"
        f"    Single-precision compute (GFLOPS)\n      float   : {gflops}.00\n\n"
    )


@pytest.mark.parametrize(
    ("name", "counted", "gflops", "card", "units"),
    [
        ("gfx90a:sramecc+:xnack-", 110, 40000, "Instinct MI250X", 110),
        ("gfx90a:sramecc+:xnack-", 110, 21000, "Instinct MI250X", 110),
        ("gfx1100", 42, 27000, "Radeon RX 7900 XT", 84),
        ("AMD Radeon RX 6800 (radeonsi, navi21, LLVM 17.0.6)", 60, 16000, "Radeon RX 6800", 60),
        ("Intel(R) Arc(TM) A750 Graphics", 448, 14000, "Arc A750", 28),
        ("AMD Instinct MI300X", 38, 16000, None, 38),
        ("gfx1030", 33, 16000, None, 33),
    ],
)
def test_logs_of_healthy_cards(gpugauge, name, counted, gflops, card, units):
    log = clpeak(name, counted, gflops)
    facts, peaks, notes, alarms = described(gpugauge, "explain", "-", input=log)
    assert (facts.get("card"), facts["sm_count"], alarms) == (card, units, set())
    assert peaks["fp32"] > gflops * 1e9 * 0.98 if card else "not in the catalogue" in notes


def test_what_a_cache_served_is_no_rate_of_the_memory(gpugauge):
    log = clpeak("Intel(R) Arc(TM) B580 Graphics", 160, 14000)
    log += "\n    Global memory bandwidth (GBPS)\n      float   : 1200.00\n\n"
    (device,) = gpugauge.json("explain", "-", input=log)["devices"]
    assert "verdict" not in device["measurements"]["memory.read"]


def test_real_logs_are_identified(gpugauge, corpus):
    cut = corpus / "cases/smi-rtx2000adalaptop-cut-name.log"
    assert described(gpugauge, "explain", cut)[0]["card"] == "RTX 2000 Ada Generation Laptop GPU"
    vague = cut.read_text().replace("RTX 2000 Ada Gene...", "GeForce RTX 3060 ...")
    assert "Candidates: " in described(gpugauge, "explain", "-", input=vague)[2]
    facts, peaks, _, _ = described(gpugauge, "explain", corpus / "cases/smi-gb200-idle.log")
    assert facts["card"] == "GB200" and peaks["memory"] == pytest.approx(7928e9, rel=1e-3)
