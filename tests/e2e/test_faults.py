"""Drivers that are missing, hang, crash or lie, and signals. docs/faults.md is the contract."""

import os
import re
import signal
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from live import QUICK, facts, findings, rows, statuses
from machines import H100, MIB, Gpu, Machine, calls_in, fault
from pytest import approx


def running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def survivors(folder):
    return [pid for pid in {call.pid for call in calls_in(folder)} if running(pid)]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def struck(folder):
    return any(call.name == "fault" for call in calls_in(folder))


@pytest.mark.parametrize(
    ("machine", "words"),
    [
        (Machine([H100], cuda=False), "libcuda.so.1 is not installed"),
        (Machine([H100], faults=[fault("cuInit", 34)]), "toolkit's stub"),
        (Machine([H100], faults=[fault("cuInit", 803), fault("nvmlInit_v2", 18)]), "reboot"),
        (Machine([H100], faults=[fault("cuInit", 999)]), "nvidia_uvm"),
        (Machine([H100], missing=["cuLaunchKernel"]), "lacks cuLaunchKernel"),
    ],
    ids="absent stub mismatch no-uvm symbol".split(),
)
def test_driver_that_does_not_work_gives_cause_and_remedy(gpugauge, play, machine, words):
    play(machine)
    result = gpugauge("--json", code=3)
    assert words in result.err and result.err.count("\n") == 1
    assert findings(result.report) == {"no-driver"}
    assert not result.report["devices"]  # above all, not the CPU
    assert findings(gpugauge.json("info")) == {"no-driver"}


@pytest.mark.parametrize("visible", ["", "-1", "7", "0,0", "NoDevFiles"])
def test_hidden_gpu_is_not_replaced_by_the_cpu(gpugauge, play, visible):
    play(Machine([H100]))
    result = gpugauge("--json", env={"CUDA_VISIBLE_DEVICES": visible}, code=3)
    assert f"CUDA_VISIBLE_DEVICES is '{visible}'" in result.err
    assert (result.report["verdict"], result.report["devices"]) == ("unknown", [])


@pytest.mark.parametrize(
    ("call", "status", "words"),
    [
        ("cuCtxCreate_v2", 46, "reserved for another process"),
        ("cuCtxCreate_v2", 2, "too little free memory"),
        ("cuModuleLoadDataEx", 221, "libnvidia-ptxjitcompiler"),
    ],
)
def test_gpu_that_cannot_be_used_is_not_called_faulty(gpugauge, play, call, status, words):
    play(Machine([H100], faults=[fault(call, status)]))
    result = gpugauge(*QUICK, "--json", code=3)
    assert words in result.err
    assert (result.report["verdict"], facts(result.report)["sm_count"]) == ("warn", 132)
    assert findings(result.report) == {"not-measured"}


def test_hang_ends_at_the_time_out_and_spares_the_other_gpu(gpugauge, play):
    folder = play(Machine([H100, H100], faults=[fault("compute_fp32", "hang", gpu=0)]))
    result = gpugauge(*QUICK, "--timeout", "3s", "--json", code=3)
    assert 'cuda:0: timed out during "compute.fp32"' in result.err
    assert list(statuses(result.report, 0).values()) == ["ok", "ok", "error"]
    assert list(statuses(result.report, 1).values()) == ["ok", "ok", "ok"]
    assert (result.report["verdict"], result.report["partial"]) == ("unknown", True)
    assert not survivors(folder)


@pytest.mark.parametrize(
    ("command", "call", "step"),
    [
        ("info", "cuInit", "starting CUDA"),
        ("info", "nvmlDeviceGetTemperature", "asking NVML"),
        ("check", "cuCtxCreate_v2", "opening the device"),
        ("topo", "cuDeviceCanAccessPeer", ""),
        ("stress", "memtest_write", ""),
    ],
)
def test_hang_in_any_command_names_its_step(gpugauge, play, command, call, step):
    folder = play(Machine([H100, H100], faults=[fault(call, "hang")]))
    result = gpugauge(command, "--timeout", "2s", "--json", code=3)
    assert f'timed out during "{step}' in result.err
    assert result.report["verdict"] == "unknown" and not survivors(folder)


@pytest.mark.parametrize("effect", ["crash", "lose", 700, 214])
def test_lost_gpu_does_not_stop_the_other(gpugauge, play, effect):
    folder = play(Machine([H100, H100], faults=[fault("memory_triad_*", effect, gpu=0)]))
    report = gpugauge.json(*QUICK, code=3)
    alarms = [(f["id"], f["device"]) for f in report["findings"] if f["severity"] != "info"]
    assert alarms == [("device-lost", "cuda:0")]
    assert statuses(report, 0) == {"memory.read": "ok", "memory.triad": "error"}
    assert set(statuses(report, 1).values()) == {"ok"}
    assert not survivors(folder)


def test_gpu_that_fell_off_the_bus_earlier(gpugauge, play):
    play(Machine([H100.but(lost=True), H100]))
    report = gpugauge.json(*QUICK, code=3)
    assert findings(report) == {"device-lost"} and set(statuses(report).values()) == {"ok"}


def test_crash_while_the_driver_starts(gpugauge, play):
    play(Machine([H100], faults=[fault("cuInit", "crash")]))
    result = gpugauge("--json", code=3)
    assert 'crashed during "starting CUDA"' in result.err
    assert findings(result.report) == {"device-lost"} and not result.report["devices"]


def test_crash_of_nvml_still_leaves_the_figures(gpugauge, play):
    play(Machine([H100], faults=[fault("nvmlDeviceGetName", "crash")]))
    result = gpugauge(*QUICK, "--json", code=3)
    assert "asking NVML" in result.err and set(statuses(result.report).values()) == {"ok"}


def test_worker_that_the_host_kills_is_no_fault_of_the_card(gpugauge, play):
    play(Machine([H100], faults=[fault("compute_fp32", "kill")]))
    result = gpugauge(*QUICK, "--json", code=3)
    assert "out of memory" in result.err and result.report["verdict"] == "unknown"


@pytest.mark.parametrize(
    ("number", "send", "effect"),
    [
        (signal.SIGINT, os.killpg, "hang"),
        (signal.SIGINT, os.killpg, 0.1),
        (signal.SIGTERM, os.kill, "hang"),
        (signal.SIGTERM, os.kill, 0.1),
        (signal.SIGHUP, os.killpg, "hang"),
    ],
)
def test_signal_still_writes_the_partial_report(gpugauge, play, number, send, effect):
    folder = play(Machine([H100], faults=[fault("compute_fp32", effect)]))
    with gpugauge.start(*QUICK, "-o", "run.json", start_new_session=True) as process:
        try:
            wait_until(lambda: struck(folder))
            send(process.pid, number)
            out, err = process.communicate(timeout=20)  # a third of the limit on silence
        finally:
            process.kill()
    report = gpugauge.read("run.json")
    assert (process.returncode, err) == (3, b"gpugauge: interrupted\n")
    assert (report["verdict"], report["partial"]) == ("unknown", True)
    assert statuses(report)["memory.triad"] == "ok" and b"Memory triad" in out
    assert not survivors(folder)


def test_sigkill_leaves_no_worker_and_the_old_file(gpugauge, play, tmp_path):
    folder = play(Machine([H100], faults=[fault("compute_fp32", "hang")]))
    (tmp_path / "run.json").write_text("old")
    with gpugauge.start(*QUICK, "-o", "run.json") as process:
        try:
            wait_until(lambda: struck(folder))
        finally:
            process.kill()
    wait_until(lambda: not survivors(folder))
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("run.json", "old")]


def test_what_a_driver_prints_stays_out_of_the_report(gpugauge, play):
    play(Machine([H100], faults=[fault("cuInit", "chatter")]))
    result = gpugauge("info", "--json")
    assert "NVRM" in result.err and result.report["devices"]


def test_control_characters_in_a_name_do_not_reach_the_terminal(gpugauge, play):
    play(Machine([H100.but(name="Card\x1b]0;title\x07\x9b2J\r\n")]))
    text = gpugauge(*QUICK, "--verbose", code=None).out
    assert "Card" in text and not set(text) & set("\x1b\x07\x9b\r")


@pytest.mark.parametrize("effect", ["corrupt", "skip"])
@pytest.mark.parametrize(
    ("row", "call"),
    [
        ("memory.read", "memory_read_*"),
        ("memory.write", "memory_write_*"),
        ("memory.triad", "memory_triad_*"),
        ("memory.dot", "memory_dot"),
        ("memory.memcpy", "cuMemcpyDtoDAsync_v2"),
        ("transfer.h2d.pinned", "cuMemcpyHtoDAsync_v2"),
        ("transfer.d2h.pinned", "cuMemcpyDtoHAsync_v2"),
        ("compute.fp32", "compute_fp32"),
        ("tensor.bf16", "tensor"),
    ],
)
def test_work_that_is_wrong_or_not_done_gives_no_figure(gpugauge, play, row, call, effect):
    play(Machine([H100], faults=[fault(call, effect)], pinned_limit_bytes=16 * MIB))
    report = gpugauge.json("bench", row, code=1)
    assert findings(report) == {"wrong-results"}
    assert statuses(report) == {row: "error"} and "value" not in rows(report)[row]


def test_timer_that_stands_still_gives_no_figure(gpugauge, play):
    play(Machine([H100], faults=[fault("cuEventElapsedTime", "skip")]))
    report = gpugauge.json(*QUICK, code=3)
    assert set(statuses(report).values()) == {"error"} and findings(report) == {"not-measured"}


def test_one_refused_module_costs_only_its_rows(gpugauge, play):
    play(Machine([H100], faults=[fault("cuModuleLoadDataEx", 218, after=2)]))
    report = gpugauge.json(*QUICK, code=3)
    assert list(statuses(report).values()) == ["ok", "ok", "error"]
    assert "218" in rows(report)["compute.fp32"]["reason"]
    assert findings(report) == {"not-measured"}


# So slow that a sample is one call, and with room for small buffers only.
TINY = Gpu("Tiny", 0xFFF0, (8, 0), 1, 100, 0.01, 100, 32, 0.01, 1, 10, lanes=1).but(
    largest_free_bytes=2 * MIB
)
LINKED = TINY.but(
    memory_gib=0.05, largest_free_bytes=None, nvlinks=[{"end": "switch"}], nvlink_mbps=250
)


def failures_to_try(calls):
    """Each function's first and last call; or its first 400, with GPUGAUGE_EXHAUSTIVE.

    No failure may cause a crash, a leak, a false alarm, a changed figure or an `ok` without a row.
    """
    counts = Counter(call.name for call in calls if call.name.startswith(("cu", "nvml")))
    for name, count in counts.items():
        if name.startswith("nvml"):
            yield fault(name, 999)
        elif os.environ.get("GPUGAUGE_EXHAUSTIVE") or name == "cuDeviceGetAttribute":
            yield from (fault(name, 1, after=n, times=1) for n in range(min(count, 400)))
        else:
            yield from (fault(name, 1, after=n, times=1) for n in {0, count - 1})


def figures_of(report):
    return {
        (owner.get("id") or owner["from"] + owner["to"], name): row["value"]
        for owner in report["devices"] + report["links"]
        for name, row in owner.get("measurements", {}).items()
        if row["status"] == "ok"
    }


@pytest.mark.parametrize(
    ("gpus", "command", "calls"),
    [
        ([TINY], (*QUICK, "memory.memcpy", "transfer.h2d.pinned", "transfer.duplex"), "cu|nvml"),
        (
            [LINKED] * 2,
            ("topo", "--measure"),
            ".*(Peer|P2P|NvLink|Topology|Launch|Alloc)",
        ),
        ([TINY], ("stress", "--time", "0.2s", "--memory", "2MiB"), "cu(Mem|Launch|Stream|Event)"),
    ],
    ids=["bench", "topo", "stress"],
)
def test_each_driver_call_failing_in_turn(
    gpugauge, play, tmp_path, build_dir, gpus, command, calls
):
    folder = play(Machine(gpus))
    healthy = gpugauge.json(*command)
    played = figures_of(healthy)
    assert healthy["verdict"] == "ok"

    def complaint(number, failure):
        env = Machine(gpus, faults=[failure]).install(tmp_path / str(number), build_dir)
        result = gpugauge(*command, "--json", env=env, code=None)
        report, figures = result.report, figures_of(result.report)
        if result.code not in (0, 3) or (result.code == 3) != bool(result.err):
            return failure, f"exit {result.code}: {result.err}"
        lost = {"device-lost"} if "GetHandleByIndex" in failure["call"] else set()
        if findings(report) - {"no-driver", "not-measured"} != lost:
            return failure, f"a false alarm: {findings(report)}"
        if report["verdict"] == "ok" and not set(played) <= set(figures):
            return failure, f"ok without {set(played) - set(figures)}"
        if any(figures[key] != approx(played[key], rel=0.05) for key in figures.keys() & played):
            return failure, f"wrong figures: {figures}"
        return None

    failures = list(failures_to_try(c for c in calls_in(folder) if re.match(calls, c.name)))
    assert len(failures) > 10
    with ThreadPoolExecutor(2) as pool:
        assert [text for text in pool.map(complaint, range(len(failures)), failures) if text] == []
