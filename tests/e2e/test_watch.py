"""`watch`, beside another program that the stand-in plays."""

import os
import pty
import signal

import pytest
from live import findings, rows
from machines import (
    GTX_1070,
    H100,
    H100_SLICE,
    MIB,
    POWER_BRAKE,
    POWER_CAP,
    THERMAL,
    Machine,
    calls_in,
    fault,
)

BRIEF = ("watch", "--time", "0.25s")
# The numbers of nvml.h.
METRICS = {"busy": 1, "sm": 2, "tensor": 5, "memory": 10, "fp64": 11, "fp32": 12}
METRICS |= {"pcie_out": 20, "pcie_in": 21, "nvlink_in": 60, "nvlink_out": 61}


def working(**percents):
    values = dict.fromkeys(METRICS, 0) | {"busy": 100, "sm": 98} | percents
    return H100.but(neighbour="busy", gpm={METRICS[name]: n for name, n in values.items()})


def test_each_bottleneck_is_named_and_no_context_is_opened(gpugauge, play):
    cases = [
        ("memory", working(memory=90, fp32=5)),
        ("tensor", working(tensor=94, memory=20)),
        ("compute", working(fp32=77)),
        ("compute", working(fp64=80)),
        ("occupancy", working(sm=0.8)),
        ("host", working(busy=22, sm=21, memory=20)),
        ("transfer", working(sm=0, pcie_in=50_000)),
        ("transfer", working(busy=0, sm=0, pcie_in=5_700)),  # pageable
        ("communication", working(sm=18, nvlink_in=300_000)),
        ("unknown", working(memory=30, tensor=30)),
        ("unknown", working(busy=0, sm=0)),
    ]
    folder = play(Machine([gpu for _, gpu in cases]))
    report = gpugauge.json(*BRIEF)
    seen = [rows(report, i)["activity"]["conditions"] for i in range(len(cases))]
    assert [each["bottleneck"] for each in seen] == [name for name, _ in cases]
    assert seen[0]["memory_share"] == pytest.approx(0.9)
    assert seen[6]["pcie_in"] == pytest.approx(50_000 * MIB)
    assert not findings(report)
    calls = (folder / "calls").read_text()
    assert "nvmlGpmSampleGet" in calls
    assert "Ctx" not in calls


@pytest.mark.parametrize("words", [BRIEF, ("profile", "sleep", "1")])
def test_the_sampler_does_not_hold_cuda_and_its_memory(gpugauge, play, words):
    folder = play(Machine([working(memory=90)]))
    gpugauge(*words)
    calls = calls_in(folder)
    samplers = {call.pid for call in calls if call.name == "nvmlGpmSampleGet"}
    assert samplers and not any(call.pid in samplers for call in calls if call.name == "cuInit")


def test_a_low_clock_counts_only_on_a_busy_gpu_that_is_not_at_its_cap(gpugauge, play):
    locked = working(fp32=80).but(running_mhz=600, throttle=0)
    capped = working(tensor=90).but(running_mhz=1300, throttle=POWER_CAP)
    play(Machine([locked, capped, working(busy=20).but(running_mhz=600, throttle=0)]))
    alarms = [f for f in gpugauge.json(*BRIEF, code=None)["findings"] if f["severity"] != "info"]
    assert [(f["device"], f["id"], f["severity"]) for f in alarms] == [
        ("cuda:0", "clock-low", "warn")
    ]


def test_a_pipe_gets_a_line_a_sample_and_then_the_answer(gpugauge, play):
    play(Machine([working(sm=2)]))
    out = gpugauge(*BRIEF).out
    live, summary = out.split("\n\n", 1)
    titles, _, *samples = live.splitlines()
    assert titles.split()[:4] == ["time", "GPU", "util", "SMs"]
    assert {tuple(line.split()[1:4]) for line in samples} == {("cuda:0", "100", "2")}
    assert summary.startswith("The GPU was limited by occupancy")
    assert "\033" not in out


def test_ctrl_c_on_a_terminal_is_the_normal_end(gpugauge, play):
    play(Machine([working(memory=90)]))
    ours, theirs = pty.openpty()
    arguments = ("watch", "--interval", "0.2s", "-o", "seen.json")
    with gpugauge.start(*arguments, stdout=theirs, env={"TERM": "xterm"}) as process:
        screen = b""
        while screen.count(b"cuda:0") < 2:
            screen += os.read(ours, 4096)
        process.send_signal(signal.SIGINT)
        while b"limited by memory bandwidth" not in screen:
            screen += os.read(ours, 4096)
        assert process.wait(10) == 0
    os.close(ours)
    os.close(theirs)
    assert not gpugauge.read("seen.json").get("partial")


def test_without_gpm_nothing_is_made_up(gpugauge, play):
    play(Machine([GTX_1070.but(neighbour="busy", memory_percent=40, pcie_rx_kbps=1000)]))
    row = rows(gpugauge.json(*BRIEF))["activity"]
    assert row["value"] == pytest.approx(1)
    seen = row["conditions"]
    assert (seen["memory_busy"], seen["pcie_in"]) == pytest.approx((0.4, 1_024_000))
    assert seen["bottleneck"] == "unknown"
    assert not {"sm_share", "memory_share", "pcie_out"} & set(seen)


def test_a_slice_is_not_given_its_neighbours_work(gpugauge, play):
    play(Machine([H100_SLICE.but(gpm={1: 100, 2: 90})]))
    row = rows(gpugauge.json(*BRIEF))["activity"]
    assert row["status"] == "unsupported"
    assert "sm_share" not in row["conditions"]


def test_throttling_is_a_finding_and_a_flag_at_idle_is_not(gpugauge, play):
    slow = working(fp32=80).but(running_mhz=600)
    idle = H100.but(throttle=THERMAL, temperature_c=65)
    play(Machine([slow.but(throttle=POWER_BRAKE), slow.but(throttle=THERMAL), idle]))
    assert "machine first: power-brake on cuda:0" in gpugauge(*BRIEF, "-o", "seen.json").out
    alarms = {(f["device"], f["id"]) for f in gpugauge.read("seen.json")["findings"]}
    assert alarms == {("cuda:0", "power-brake"), ("cuda:1", "thermal-throttle")}


def test_no_sensors(gpugauge, play):
    play(Machine([H100], nvml=False))
    assert "no GPU here has sensors" in gpugauge("watch", code=3).err


def test_a_gpu_that_is_lost_ends_it(gpugauge, play):
    play(Machine([working(memory=90)], faults=[fault("nvmlGpmSampleGet", "lose", after=2)]))
    run = gpugauge("watch", "--interval", "0.11s", code=3)
    assert "cuda:0 stopped answering" in run.err
