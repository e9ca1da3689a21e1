"""The Windows program. Wine shows its logic and its use of the API, and nothing of real drivers."""

import gzip
import json
import re
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from live import QUICK, facts, findings, rows, statuses
from machines import GIB, GTX_1070, MIB, RTX_3090, Machine, calls_in, fault

LINUX_ONLY = re.compile(
    r"dmesg|lspci|numactl|/dev/|\.so\b|sysfs|/proc|in the kernel log|ulimit|[Aa]s root"
)
DESKTOP = GTX_1070.but(
    watchdog=True,
    budget_bytes=7 * GIB,
    used_bytes=600 * MIB,
    utilization_percent=22,
    listed_processes=14,
    under_load={"utilization_percent": 100, "listed_processes": 17},
)
IDLE_DESKTOP = DESKTOP.but(utilization_percent=2)


def test_zip_holds_one_program_that_needs_only_windows(unpacked):
    assert [path.name for path in unpacked.rglob("*") if path.suffix in (".exe", ".dll")] == [
        "gpugauge.exe"
    ]
    assert (unpacked / "LICENSE.txt").exists()
    licences = {path.stem for path in unpacked.glob("licences/*")}
    assert licences == {"jansson", "hwloc", "utf8proc", "zlib", "mingw-w64"}
    table = subprocess.check_output(["objdump", "-p", unpacked / "gpugauge.exe"], text=True)
    imported = {name.lower() for name in re.findall(r"DLL Name: (\S+)", table)}
    assert imported == {"kernel32.dll", "advapi32.dll", "msvcrt.dll"}


def test_real_kernels_on_the_cpu(gpugauge):
    report = gpugauge.json(*QUICK, "latency.l1", "--device", "cpu:0", code=None)
    assert set(statuses(report).values()) == {"ok"}
    assert 0.2e-9 < rows(report)["latency.l1"]["value"] < 20e-9


def test_real_kernels_through_opencl(gpugauge):
    report = gpugauge.json("bench", "memory.read", "compute.fp32", "-d", "opencl:0", code=None)
    assert statuses(report) == {"memory.read": "ok", "compute.fp32": "ok"}


def test_check_passes_on_a_desktop(gpugauge, play):
    play(Machine([DESKTOP]))
    result = gpugauge("check", "--verbose", "-o", "report.json")
    report = gpugauge.read("report.json")
    assert facts(report)["driver_model"] == "WDDM"
    assert not findings(report)
    assert set(statuses(report).values()) == {"ok"}
    assert not LINUX_ONLY.search(result.out)


@pytest.mark.parametrize(
    ("card", "due"),
    [
        (DESKTOP.but(memory_scale=0.4), "memory-slow"),
        (DESKTOP.but(memory_scale=0.4, utilization_percent=95), "gpu-busy"),
    ],
)
def test_only_heavy_use_excuses_a_slow_card(gpugauge, play, card, due):
    play(Machine([card]))
    assert findings(gpugauge.json("bench", "memory.read", code=None)) == {due}


def test_no_launch_of_a_slow_card_takes_a_quarter_of_the_watchdogs_time(gpugauge, play):
    play(Machine([IDLE_DESKTOP.but(memory_scale=0.05, compute_scale=0.02, watchdog_s=0.5)]))
    report = gpugauge.json("bench", "memory", "compute", "cache", "latency", "roofline", code=None)
    assert set(statuses(report).values()) <= {"ok", "unsupported"}
    assert len(rows(report)) > 15


@pytest.mark.parametrize(
    ("keys", "least", "most"),
    [
        ({"budget_bytes": 3 * GIB}, 2.5 * GIB, 3 * GIB),
        ({"budget_bytes": None}, 3 * GIB, 4 * GIB),
    ],
)
def test_memory_test_stays_within_the_budget(gpugauge, play, keys, least, most):
    play(Machine([IDLE_DESKTOP.but(**keys)]))
    row = rows(gpugauge.json("stress", "--time", "1s"))["stress.memory"]
    assert least < row["conditions"]["tested_bytes"] < most


def test_memory_that_landed_on_the_host_is_not_tested(gpugauge, play):
    play(Machine([IDLE_DESKTOP.but(spills_beyond_bytes=2 * GIB)]))
    row = rows(gpugauge.json("stress", "--time", "1s", code=3))["stress.memory"]
    assert row["status"] == "skipped"
    assert row["conditions"]["tested_bytes"] <= 2 * GIB


@pytest.mark.parametrize(
    "machine",
    [
        Machine([IDLE_DESKTOP.but(spills_beyond_bytes=MIB)]),
        Machine([IDLE_DESKTOP], faults=[fault("QueryVideoMemoryInfo", "skip", after=30)]),
    ],
    ids=["when allocated", "later"],
)
def test_no_rate_comes_from_the_hosts_memory(gpugauge, play, machine):
    play(machine)
    row = rows(gpugauge.json("bench", "memory.triad", code=3))["memory.triad"]
    assert row["status"] == "skipped"
    assert "host's memory" in row["reason"]


def test_tcc_has_no_budget(gpugauge, play):
    play(Machine([GTX_1070.but(tcc=True, budget_bytes=0)]))
    assert facts(gpugauge.json(*QUICK))["driver_model"] == "TCC"


def test_other_live_commands(gpugauge, play, tmp_path):
    play(Machine([RTX_3090.but(budget_bytes=22 * GIB)] * 2))
    info, topo = gpugauge("info", "--verbose").out, gpugauge("topo").out
    assert "RTX 3090" in gpugauge("watch", "--time", "1s").out
    assert "RTX 3090" in info and "PHB" in topo
    assert not LINUX_ONLY.search(info + topo)

    sample = shutil.copy(gpugauge.exe, tmp_path / "BANDWIDTHTEST.EXE")
    assert "Result = PASS" in gpugauge("--dtod", program=sample).out


def survivors(folder):
    """The processes that have this test's stand-in drivers in their environment."""
    found = []
    for environment in Path("/proc").glob("[0-9]*/environ"):
        try:
            ours = f"GPUGAUGE_STANDIN=Z:{folder}\0".encode() in environment.read_bytes()
        except OSError:
            continue
        found += [environment.parent] * ours
    return found


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_crash_costs_one_gpu(gpugauge, play):
    play(Machine([IDLE_DESKTOP] * 2, faults=[fault("compute_fp32", "crash", gpu=0)]))
    result = gpugauge(*QUICK, "--json", code=None)
    assert statuses(result.report)["memory.read"] == "ok"
    assert "access violation" in rows(result.report)["compute.fp32"]["reason"]
    assert set(statuses(result.report, 1).values()) == {"ok"}
    assert "Event Viewer" in result.out and not LINUX_ONLY.search(result.out)


def test_hang_ends_at_the_deadline(gpugauge, play, tmp_path):
    play(Machine([IDLE_DESKTOP], faults=[fault("cuInit", "hang")]))
    assert "timed out" in gpugauge.json(*QUICK, "--timeout", "2s", code=3)["incomplete"]
    wait_until(lambda: not survivors(tmp_path))


def test_hung_worker_does_not_outlive_a_killed_program(gpugauge, play, tmp_path):
    play(Machine([IDLE_DESKTOP], faults=[fault("compute_fp32", "hang")]))
    with gpugauge.start(*QUICK) as process:
        wait_until(lambda: any(call.name == "fault" for call in calls_in(tmp_path)))
        assert len(survivors(tmp_path)) >= 2
        process.kill()
    wait_until(lambda: not survivors(tmp_path))


def test_ctrl_c_keeps_what_was_measured(gpugauge, play, at_console):
    play(Machine([IDLE_DESKTOP], faults=[fault("compute_fp32", 0.2)]))
    assert at_console(b"compute.fp32", b"\x03", *QUICK, "-o", "report.json")[0] == 3
    report = gpugauge.read("report.json")
    assert "interrupted" in report["incomplete"]
    assert statuses(report)["memory.read"] == "ok"


def test_double_click_leaves_the_result_on_the_screen(play, at_console):
    play(Machine([IDLE_DESKTOP]))
    code, screen = at_console(b"Enter", b"\r")
    assert code == 0 and "Healthy" in screen and "·" in screen


def test_drivers_load_from_their_own_folders_only(gpugauge, play, tmp_path):
    play(Machine([IDLE_DESKTOP]), nvcuda=tmp_path, nvml="Program Files/NVIDIA Corporation/NVSMI")
    beside = shutil.copy(gpugauge.exe, tmp_path)
    result = gpugauge(*QUICK, program=beside, env={"WINEPATH": f"Z:{tmp_path}"}, code=3)
    assert "nvcuda.dll is not installed" in result.out
    assert not LINUX_ONLY.search(result.out)
    assert {call.name[:2] for call in calls_in(tmp_path)} == {"nv"}


def test_unicode_paths_and_wildcards(gpugauge, fixtures, tmp_path):
    saved = (fixtures / "report-version-1.json").read_text()
    for host in ("gpu[1]", "节点2"):
        (tmp_path / f"résultats 😀/{host}").mkdir(parents=True)
        report = saved.replace(json.dumps(json.loads(saved)["host"]), json.dumps(host))
        (tmp_path / f"résultats 😀/{host}/Отчёт.JSON").write_text(report)

    for source in ("résultats 😀\\*\\отч?т.json", "résultats 😀"):
        gpugauge("fleet", source, "--identify", "-o", "сводка.txt", code=None)
        written = (tmp_path / "сводка.txt").read_bytes()
        assert b"2 hosts" in written and b"\r" not in written
        (tmp_path / "сводка.txt").write_text("an older file")
    assert {path.name for path in tmp_path.iterdir()} == {"résultats 😀", "сводка.txt"}
    assert "nöne*.json: No such file" in gpugauge("show", "nöne*.json", code=2).err
    path = "résultats 😀\\节点2\\Отчёт.JSON"
    assert "is being read" in gpugauge("show", path, "-o", path.lower(), code=2).err


def comparable(result):
    report = result.report if result.out else {}
    return result.code, result.err, report | {"created": None}


def test_bytes_pass_whole_through_standard_input(gpugauge, on_linux, fixtures):
    log = (fixtures / "report-version-1.json").read_text()
    due = on_linux("show", "-", "--json", input=log, code=None).out
    stored = gzip.compress(log.replace("\n", "\r\n").encode(), compresslevel=0, mtime=0x1A1A1A1A)
    for data in (stored, log.encode("utf-16"), log.encode("utf-8-sig")):
        assert gpugauge("show", "-", "--json", input=data, code=None).out == due


def assert_same_reports(gpugauge, on_linux, logs):
    assert logs
    for log in logs:
        words = ("explain", log, "--json")
        due, found = (comparable(program(*words, code=None)) for program in (on_linux, gpugauge))
        assert found == due, log


def test_logs_give_the_same_reports_as_on_linux(gpugauge, on_linux, fixtures):
    assert_same_reports(gpugauge, on_linux, sorted((fixtures / "logs").glob("*.*")))


def test_real_logs_give_the_same_reports_as_on_linux(gpugauge, on_linux, corpus):
    logs = sorted(path for path in (corpus / "logs").rglob("*.*") if path.is_file())
    assert_same_reports(gpugauge, on_linux, logs)


@pytest.mark.parametrize("form", ["text", "html", "csv", "markdown"])
def test_formats_are_the_same_as_on_linux(gpugauge, on_linux, fixtures, form):
    words = ("show", fixtures / "report-version-1.json", "--anonymous", "--format", form)
    assert gpugauge(*words, code=None).out == on_linux(*words, code=None).out != ""


def test_colour_only_where_asked_for_in_a_pipe(gpugauge):
    assert "\x1b[" not in gpugauge("spec", "RTX 3090").out
    assert "\x1b[" in gpugauge("spec", "RTX 3090", "--color", "always").out
