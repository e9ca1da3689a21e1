"""`gpugauge fleet` on folders of reports and logs. The figures are made up."""

import json
import os
import random
import subprocess
import sys

import machines
import pytest
from machines import H100_SLICE, K80, POWER_CAP, RTX_3090, T4, Machine, fault
from sample_reports import facts, figure, finding, report

TRIAD, FLOOR = 3000e9, 2400e9
H100, A100 = "NVIDIA H100 80GB HBM3", "NVIDIA A100-SXM4-80GB"


def card(host, index=0, scale=1.0, name=H100, row=None, kind="memory.triad", **known):
    known = {"uuid": f"GPU-{host}-{index}", "driver_version": "580.65"} | known
    return {
        "id": f"cuda:{index}",
        "name": name,
        "host": host,
        "facts": facts(**known),
        "peaks": {},
        "measurements": {kind: figure(TRIAD * scale, spread=0.002, floor=FLOOR) | (row or {})},
    }


class Results:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()

    def save(self, host, *cards, file=None, command="check", **members):
        path = self.folder / (file or f"{host}.json")
        path.write_text(json.dumps(report(command, host=host, devices=list(cards), **members)))
        return path

    def healthy(self, count, gpus=1, noise=0.002, prefix="gpu", scale=1.0, **options):
        chance = random.Random(1)
        for host in (f"{prefix}{number:02}" for number in range(1, count + 1)):
            self.save(
                host, *(card(host, i, chance.gauss(scale, noise), **options) for i in range(gpus))
            )


@pytest.fixture
def results(tmp_path):
    return Results(tmp_path / "results")


def found(fleet):
    return [(f["id"], f["severity"], f.get("host")) for f in fleet["findings"]]


def test_a_healthy_fleet_passes_and_shows_its_distribution(gpugauge, results):
    for number, scale in enumerate((0.99, 1.0, 1.0, 1.005, 1.01)):
        results.save(f"n{number}", card(f"n{number}", scale=scale))
    fleet = gpugauge.json("fleet", "results")
    assert (fleet["verdict"], fleet["findings"]) == ("ok", [])
    [group] = fleet["groups"]
    assert (group["name"], group["device_count"], group["host_count"]) == (H100, 5, 5)
    triad = group["distributions"]["memory.triad"]
    assert [triad[key] / TRIAD for key in ("minimum", "median", "maximum")] == pytest.approx(
        [0.99, 1, 1.01]
    )
    assert sum(triad["histogram"]) == 5
    assert gpugauge("fleet", "results", "--format", "nodelist").out == ""


@pytest.mark.parametrize(
    ("scale", "severity"),
    [(1.2, None), (0.96, None), (0.94, "warn"), (0.91, "warn"), (0.89, "fail")],
)
def test_outliers_are_graded_by_their_distance_under_the_median(gpugauge, results, scale, severity):
    results.healthy(20)
    results.save("odd", card("odd", scale=scale))
    fleet = gpugauge.json("fleet", "results", code=int(severity == "fail"))
    assert found(fleet) == ([("outlier", severity, "odd")] if severity else [])


def test_noise_is_no_outlier_and_hides_no_broken_card(gpugauge, results):
    results.healthy(60, gpus=4, noise=0.04)
    assert gpugauge.json("fleet", "results")["findings"] == []
    results.save("odd", *(card("odd", i, 0.6 if i == 2 else 1) for i in range(4)))
    [outlier] = gpugauge.json("fleet", "results", code=1)["findings"]
    assert (outlier["host"], outlier["device"]) == ("odd", "cuda:2")


def test_a_third_of_the_fleet_can_be_slow(gpugauge, results):
    results.healthy(20)
    results.healthy(10, prefix="hot", scale=0.8)
    nodes = gpugauge("fleet", "results", "--format", "nodelist", code=1).out
    assert nodes == ",".join(f"hot{number:02}" for number in range(1, 11)) + "\n"


def test_unlike_cards_are_not_compared(gpugauge, results):
    results.healthy(6)
    results.healthy(2, prefix="old", scale=0.6, name=A100)
    results.healthy(1, prefix="mig", scale=0.1, mig_profile="1g.10gb")
    fleet = gpugauge.json("fleet", "results")
    assert fleet["findings"] == []
    assert sorted(group["device_count"] for group in fleet["groups"]) == [1, 2, 6]


def test_a_busy_card_is_named_as_busy_and_not_as_slow(gpugauge, results):
    results.healthy(6)
    busy = card("busy", scale=0.5, row={"disturbed": True})
    results.save("busy", busy, findings=[finding("gpu-busy", "warn", host="busy")])
    assert found(gpugauge.json("fleet", "results")) == [("gpu-busy", "warn", "busy")]


@pytest.mark.parametrize(
    ("row", "members"),
    [
        ({"conditions": {"lower_bound": True}}, {}),
        ({}, {"findings": [finding("small-buffer", "info", host="odd")]}),
        ({"tool": "BabelStream"}, {"command": "explain"}),
    ],
    ids=["lower bound", "small buffer", "another tool"],
)
def test_figures_taken_in_another_way_are_not_compared(gpugauge, results, row, members):
    results.healthy(6)
    results.save("odd", card("odd", scale=0.5, row=row), **members)
    assert gpugauge.json("fleet", "results")["findings"] == []


def test_skimming_changes_nothing(gpugauge, play, results):
    """A byte order mark makes it read a report whole."""
    cards = [T4, T4.but(ecc=False), T4.but(link=(2, 8), power_limit_mw=60000), H100_SLICE]
    play(Machine([*cards, T4.but(memory_scale=0.8), T4]))
    gpugauge("bench", "memory.triad", "transfer.h2d.pinned", "-o", "results/a.json", code=None)
    gpugauge("info", "-o", "results/b.json", env={"GPUGAUGE_HOST": "b"})
    skimmed = gpugauge.json("fleet", "results", code=1)
    for path in results.folder.iterdir():
        path.write_text(path.read_text(), encoding="utf-8-sig")
    whole = gpugauge.json("fleet", "results", code=1)
    assert skimmed | {"created": None} == whole | {"created": None}
    assert {"outlier", "link-differs", "power-limit-differs"} <= {f[0] for f in found(whole)}


def test_cards_that_fail_on_their_own_and_unfinished_runs_are_listed(gpugauge, results):
    results.healthy(3)
    own = [finding("memory-errors", "fail", host="a"), finding("ecc-overhead", "info", host="a")]
    results.save("a", card("a"), findings=own)
    results.save("b", incomplete="timed out", partial=True)
    fleet = gpugauge.json("fleet", "results", code=1)
    assert found(fleet) == [("memory-errors", "fail", "a"), ("not-measured", "fail", "b")]


def test_differing_settings_are_listed_but_drain_no_node(gpugauge, results):
    usual = {"power_limit": 700, "pcie_generation_max": 5, "pcie_width": 16}
    results.healthy(5, **usual)
    results.save("a", card("a", **usual, driver_version="570.1"))
    results.save("b", card("b", **usual | {"pcie_generation_max": 4}))
    results.save("c", card("c", **usual | {"power_limit": 500}))
    assert found(gpugauge.json("fleet", "results")) == [
        ("driver-differs", "info", "a"),
        ("link-differs", "info", "b"),
        ("power-limit-differs", "info", "c"),
    ]
    assert gpugauge("fleet", "results", "--format", "nodelist").out == ""


def test_a_host_short_of_a_gpu_is_named(gpugauge, results):
    results.healthy(4, gpus=8)
    results.save("short", *(card("short", i) for i in range(7)))
    assert found(gpugauge.json("fleet", "results")) == [("gpu-count-differs", "warn", "short")]
    fleet = gpugauge.json("fleet", "results", "--expect-gpus", 8, code=1)
    assert found(fleet) == [("gpu-missing", "fail", "short")]


def test_tasks_of_one_node_add_up_and_count_each_card_once(gpugauge, results):
    for task in range(2):
        results.save("own", card("own", uuid=f"GPU-{task}"), file=f"own.{task}.json")
        results.save("all", card("all", 0), card("all", 1), file=f"all.{task}.json")
    fleet = gpugauge.json("fleet", "results", "--expect-gpus", 2)
    assert len({(device["host"], device["id"]) for device in fleet["devices"]}) == 4
    assert fleet["groups"][0]["device_count"] == 4


@pytest.mark.parametrize(
    ("hosts", "silent"),
    [
        ("gpu[01-03]", ""),
        ("gpu[01-05]", "gpu04,gpu05\n"),
        ("gpu[01-02,09],login1", "gpu09,login1\n"),
        ("gpu01.example.org gpu02\ngpu7,gpu7", "gpu7\n"),
        ("r[1-2]n[9-10]", "r1n9,r1n10,r2n9,r2n10\n"),
    ],
)
def test_silent_hosts_are_named(gpugauge, results, hosts, silent):
    results.healthy(3)
    arguments = ("fleet", "results", "--expect-hosts", hosts, "--format", "nodelist")
    assert gpugauge(*arguments, code=int(bool(silent))).out == silent


@pytest.mark.parametrize(
    "hosts", ["gpu[1-", "gpu[3-1]", "gpu1]", "gpu[a]", "gpu[]", ",", "n[1-999999][1-999999]"]
)
def test_a_malformed_host_list_is_refused(gpugauge, results, hosts):
    results.healthy(1)
    assert "host list" in gpugauge("fleet", "results", "--expect-hosts", hosts, code=2).err


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[: len(text) // 2],
        lambda text: b"",
        lambda text: bytes(4096),
        lambda text: text.replace(b'"version": 1', b'"version": 99'),
        lambda text: text.replace(b'"peaks": {}', b'"peaks": {"memory": \0\0\0}'),
        lambda text: text.replace(b'"peaks": {}', b'"peaks": ' + b"[" * 100000),
        lambda text: text + text,
        lambda text: b"srun: error: task 3: Killed\n",
    ],
    ids=["cut short", "empty", "zeros", "newer", "a hole", "nested", "twice", "no report"],
)
def test_a_damaged_file_is_named_and_the_rest_are_judged(gpugauge, results, damage):
    results.healthy(5)
    results.save("slow", card("slow", scale=0.93))
    path = results.save("broken", card("broken"))
    path.write_bytes(damage(path.read_bytes()))
    fleet = gpugauge.json("fleet", "results", code=1)
    assert found(fleet) == [("damaged-file", "fail", "broken"), ("outlier", "warn", "slow")]
    assert "results/broken.json" in fleet["findings"][0]["summary"]


def test_other_files_of_the_same_runs_are_passed_over(gpugauge, results):
    results.healthy(3)
    (results.folder / ".gpu01.json.tmp").write_text("{")
    os.mkfifo(results.folder / "pipe")
    gpugauge("show", "results/gpu01.json", "-o", "results/gpu01.html")
    gpugauge("fleet", "results", "-o", "results/all.json", "-o", "results/all.html")
    fleet = gpugauge.json("fleet", "results", "results/gpu02.json")
    assert (fleet["verdict"], len(fleet["devices"])) == ("ok", 3)


def test_nothing_to_judge_is_no_pass(gpugauge, results):
    assert "srun" in gpugauge("fleet", "results", code=2).err
    assert "nowhere" in gpugauge("fleet", "nowhere", code=2).err
    silent = gpugauge.json("fleet", "results", "--expect-hosts", "a", code=1)
    assert found(silent) == [("host-silent", "fail", "a")]
    results.save("a", card("a") | {"measurements": {}}, command="info", verdict="unknown")
    assert gpugauge.json("fleet", "results", code=None)["verdict"] == "unknown"


def nodes(gpugauge, *options, code=None):
    return gpugauge("fleet", "results", "--format", "nodelist", *options, code=code).out.strip()


def test_damaged_files_alone_still_name_their_nodes(gpugauge, results):
    for name, text in {"n1.json": "", "n1.1.json": "", "n2.json": "{", "rack.7.json": ""}.items():
        (results.folder / name).write_text(text)
    assert nodes(gpugauge, code=1) == "n1,n2,rack.7"


def test_an_error_that_an_old_report_raised_no_finding_for_fails(gpugauge, results):
    results.healthy(3)
    broken = card("a", 1) | {"measurements": {"memory.triad": {"status": "error", "reason": "719"}}}
    results.save("a", card("a"), broken, verdict="unknown")
    assert found(gpugauge.json("fleet", "results", code=1)) == [("not-measured", "fail", "a")]


@pytest.mark.parametrize("verdict", ["unknown", "warn", "fail"])
def test_a_saved_verdict_stands_without_a_finding(gpugauge, results, verdict):
    results.healthy(3)
    results.save("a", card("a"), verdict=verdict)
    fleet = gpugauge.json("fleet", "results", code=None)
    assert fleet["verdict"] == verdict
    assert [check["host"] for check in fleet["checks"] if "host" in check] == ["a"]


@pytest.mark.parametrize("kind", ["memory.triad", "stress.mixed"])
def test_an_old_pass_stands_with_nothing_to_compare(gpugauge, results, kind):
    results.save("a", card("a", kind=kind, row={"floor": None}))
    assert gpugauge.json("fleet", "results")["verdict"] == "ok"


def check(name, status="passed", **more):
    return {"id": name, "device": "cuda:0", "status": status} | more


UNDONE = check("memory-rate", "not-checked", reason="no room", needed=True)
EARLIER, LATER = "2026-01-01T00:00:00Z", "2026-01-03T00:00:00Z"


def test_checks_are_listed_by_host_only_where_hosts_differ(gpugauge, results):
    nowhere = check("nvlink", "not-checked", reason="no NVML")
    for host in "abc":
        power = check("power", "not-checked", reason="no sensor") if host == "b" else check("power")
        checks = [UNDONE if host == "c" else check("memory-rate"), power, nowhere]
        results.save(host, card(host), checks=checks, verdict="unknown" if host == "c" else "ok")
    fleet = gpugauge.json("fleet", "results", code=None)
    assert fleet["verdict"] == "unknown"
    assert {(c["id"], c.get("host"), c["status"], c.get("reason")) for c in fleet["checks"]} == {
        *((name, None, "passed", None) for name in ("reports", "gpu-count", "like-cards")),
        ("memory-rate", None, "passed", None),
        ("memory-rate", "c", "not-checked", "no room"),
        ("power", None, "passed", None),
        ("power", "b", "not-checked", "no sensor"),
        ("nvlink", None, "not-checked", "no NVML"),
    }


@pytest.mark.parametrize("file", ["0.json", "z.json"])
@pytest.mark.parametrize(
    ("other", "passed_on", "verdict"),
    [
        (UNDONE, LATER, "ok"),
        (UNDONE, EARLIER, "unknown"),
        (check("memory-rate", "failed"), LATER, "fail"),
    ],
)
def test_only_a_later_pass_makes_up_for_an_undone_check(
    gpugauge, results, other, passed_on, verdict, file
):
    results.save("a", card("a"), checks=[other], verdict="unknown" if other is UNDONE else "fail")
    results.save("a", card("a"), checks=[check("memory-rate")], created=passed_on, file=file)
    assert gpugauge.json("fleet", "results", code=None)["verdict"] == verdict


@pytest.mark.parametrize(("created", "stale"), [("2025-01-02", True), ("2025-12-28", False)])
def test_a_stale_report_is_named_and_is_no_attendance(gpugauge, results, created, stale):
    results.healthy(3)
    results.save("old", card("old"), created=f"{created}T00:00:00Z")
    results.save("ahead", card("ahead"), created="2099-01-01T00:00:00Z")
    fleet = gpugauge.json("fleet", "results")
    assert found(fleet) == [("stale-report", "warn", "old")] * stale
    assert all(day in f["summary"] for f in fleet["findings"] for day in (created, "2026-01-02"))
    assert nodes(gpugauge, "--expect-hosts", "gpu01,old", code=int(stale)) == "old" * stale


def test_one_of_two_clocks_far_ahead_makes_nothing_stale(gpugauge, results):
    results.healthy(1)
    results.save("ahead", card("ahead"), created="2099-01-01T00:00:00Z")
    assert nodes(gpugauge) == ""


def test_stale_figures_set_no_norm_and_a_fresh_info_does_not_renew_them(gpugauge, results):
    results.healthy(2)
    cards = [card("old", i, 1.3) for i in range(3)] + [card("old", 3, kind="memory.copy")]
    results.save("old", *cards, created="2025-01-02T00:00:00Z")
    results.save("old", card("old") | {"measurements": {}}, file="info.json", verdict="unknown")
    assert found(gpugauge.json("fleet", "results")) == [("stale-report", "warn", "old")]


@pytest.mark.parametrize(
    ("counts", "named"),
    [([8] * 15 + [4], "n15"), ([8] * 5 + [16, 1], "n6"), ([8] * 5 + [4] * 4, "")],
)
def test_a_host_with_far_fewer_gpus_than_a_clear_majority(gpugauge, results, counts, named):
    for number, count in enumerate(counts):
        results.save(f"n{number}", *(card(f"n{number}", i) for i in range(count)))
    assert nodes(gpugauge, code=0) == named


@pytest.mark.parametrize(
    ("like", "scale", "options", "severity"),
    [
        (3, 0.5, {"kind": "transfer.duplex.pinned"}, None),
        (3, 0.5, {"kind": "transfer.h2d.pageable"}, None),
        (3, 0.5, {"vgpu": True}, None),
        (3, 0.5, {"kind": "transfer.h2d.pinned", "confidential_computing": True}, None),
        (3, 0.5, {"row": {"floor": None}}, "warn"),
        (3, 0.7, {"kind": "transfer.h2d.pinned"}, None),
        (3, 0.3, {"kind": "transfer.h2d.pinned"}, "warn"),
        (20, 0.82, {"kind": "transfer.h2d.pinned"}, None),
        (20, 0.7, {"kind": "transfer.h2d.pinned"}, "warn"),
        (3, 0.93, {"kind": "tensor.bf16"}, None),
        (3, 0.6, {"kind": "tensor.bf16"}, "warn"),
        (3, 0.85, {"kind": "compute.fp32", "row": {"peak": 0.88 * TRIAD}}, None),
        (3, 0.85, {"kind": "compute.fp32", "row": {"peak": TRIAD}}, "fail"),
    ],
)
def test_how_grave_an_outlier_can_be(gpugauge, results, like, scale, options, severity):
    results.healthy(like, **options)
    results.save("odd", card("odd", scale=scale, **options))
    fleet = gpugauge.json("fleet", "results", code=int(severity == "fail"))
    assert found(fleet) == ([("outlier", severity, "odd")] if severity else [])


@pytest.fixture
def run_on(gpugauge, play):
    """Saves the program's report of a stand-in machine as that of `host`."""

    def run(host, gpus, *command, file=None, **options):
        play(Machine(gpus, **options))
        path = f"results/{file or host}.json"
        gpugauge(*command, "-o", path, env={"GPUGAUGE_HOST": host}, code=None)
        return gpugauge.read(path)

    return run


@pytest.mark.parametrize(
    ("good", "bad", "alarm"),
    [
        (machines.H100, machines.H100.but(running_mhz=1260), "clock-low"),
        (machines.NV, machines.NV.but(nvlinks=machines.to_switch(12)), "nvlink-down"),
    ],
)
def test_a_fault_that_most_nodes_share_is_kept(gpugauge, results, run_on, good, bad, alarm):
    run_on("good", [good] * 2, "bench", "compute.fp32")
    alone = run_on("bad0", [bad] * 2, "bench", "compute.fp32")
    for host in ("bad1", "bad2"):
        (results.folder / f"{host}.json").write_text(json.dumps(alone).replace("bad0", host))
    fleet = gpugauge.json("fleet", "results", code=None)
    assert fleet["verdict"] == alone["verdict"]
    assert {f[2] for f in found(fleet) if f[0] == alarm} == {"bad0", "bad1", "bad2"}
    assert nodes(gpugauge) == "bad0,bad1,bad2"


def test_healthy_hosts_may_copy_at_different_rates(gpugauge, results, run_on):
    for host, scale in {"a": 1.08, "b": 1.08, "c": 0.8}.items():
        run_on(host, [machines.H100.but(link_scale=scale)])
    fleet = gpugauge.json("fleet", "results")
    assert (fleet["verdict"], fleet["findings"]) == ("ok", [])
    assert not any("host" in check for check in fleet["checks"])


def t4_at(mhz, **changes):
    under_load = {"throttle": POWER_CAP, "power_mw": changes.get("power_limit_mw", 70000) - 500}
    return T4.but(running_mhz=mhz, under_load=under_load, **changes)


@pytest.mark.parametrize(
    ("usual", "odd", "is_outlier"),
    [
        (RTX_3090.but(running_mhz=1980), RTX_3090.but(running_mhz=1755), False),
        (K80.but(running_mhz=1000), K80.but(running_mhz=875), False),
        (t4_at(1140), t4_at(975), False),
        (t4_at(1140), t4_at(975, power_limit_mw=60000), True),
        (t4_at(1140), t4_at(1140, compute_scale=0.87), True),
    ],
    ids=["over its rating", "Kepler", "at its cap", "lowered cap", "slow at the same clock"],
)
def test_cards_that_differ_by_nature(gpugauge, results, run_on, usual, odd, is_outlier):
    alone = run_on("one", [usual, usual, odd], "bench", "compute.fp32")
    assert any(f["id"] == "outlier" for f in alone["findings"]) == is_outlier
    row = alone["devices"][2]["measurements"]["compute.fp32"]
    assert row["verdict"] == ("fail" if is_outlier else "ok")

    (results.folder / "one.json").unlink()
    for host, device in zip("abc", alone["devices"], strict=True):
        results.save(host, device | {"host": host})
    fleet = gpugauge.json("fleet", "results", code=int(is_outlier))
    assert [f for f in found(fleet) if f[0] == "outlier"] == [("outlier", "fail", "c")] * is_outlier


@pytest.mark.parametrize("others", [1, 0.93], ids=["found again", "lost among slower hosts"])
def test_a_nodes_own_outlier_is_said_once(gpugauge, results, run_on, others):
    h100 = machines.H100
    run_on("a", [h100, h100, h100.but(memory_scale=0.93)], "bench", "memory.triad")
    run_on("b", [h100.but(memory_scale=others)] * 3, "bench", "memory.triad")
    assert found(gpugauge.json("fleet", "results")) == [("outlier", "warn", "a")]


def test_an_info_needs_a_check_beside_it(gpugauge, results, run_on):
    run_on("a", [machines.H100], "info", file="a-info")
    assert gpugauge.json("fleet", "results", code=None)["verdict"] == "unknown"
    run_on("a", [machines.H100])
    run_on("a", [machines.H100], "info", file="a-later")
    assert gpugauge.json("fleet", "results")["verdict"] == "ok"


@pytest.mark.parametrize("effect", [1, "hang"])
def test_a_node_whose_kernels_fail_is_drained(gpugauge, results, run_on, effect):
    pair, bench = [machines.H100] * 2, ("bench", "memory.triad")
    run_on("good", pair, *bench)
    run_on("bad", pair, *bench, "--timeout", 2, faults=[fault("cuLaunchKernel", effect, gpu=1)])
    assert nodes(gpugauge, code=1) == "bad"


BANDWIDTH_TEST = """[CUDA Bandwidth Test] - Starting...
Running on...

 Device 0: Tesla V100-PCIE-16GB
 Quick Mode

 Device to Device Bandwidth, 1 Device(s)
 PINNED Memory Transfers
   Transfer Size (Bytes)\tBandwidth(GB/s)
   32000000\t\t\t{}

Result = PASS
"""


@pytest.mark.parametrize(
    ("layout", "slow"),
    [("{}.txt", "n3"), ("{}/bandwidth.txt", "results/n3/bandwidth")],
    ids=["files", "folders"],
)
def test_logs_are_one_host_a_file(gpugauge, results, layout, slow):
    for host, rate in {"n1": 730.1, "n2": 731.9, "n3": 640.0, "n4": 729.5}.items():
        path = results.folder / layout.format(host)
        path.parent.mkdir(exist_ok=True)
        path.write_text(BANDWIDTH_TEST.format(rate))
    assert found(gpugauge.json("fleet", "results", code=1)) == [("outlier", "fail", slow)]


@pytest.mark.parametrize("kept", [None, 6], ids=["after a figure", "before any"])
def test_a_log_that_breaks_off_fails_its_host(gpugauge, results, kept):
    log = BANDWIDTH_TEST.format(730.0)
    for host in ("n1", "n2"):
        (results.folder / f"{host}.txt").write_text(log)
    error = 'CUDA error at bandwidthTest.cu:834 code=719(cudaErrorLaunchFailure) "cudaMemcpy()"\n'
    (results.folder / "n3.txt").write_text("".join(log.splitlines(True)[:-2][:kept]) + error)
    assert nodes(gpugauge, code=1) == "n3"


def test_the_scale_benchmark_finds_its_slow_hosts(gpugauge, results, source_dir):
    template = results.save("one", card("one"))
    script = [sys.executable, source_dir / "bench/fleet-scale", template]
    options = ["--reports", "520", "--program", gpugauge.path]
    output = subprocess.run(script + options, capture_output=True, text=True, check=True).stdout
    assert "2 of 2, and 0 others" in output
