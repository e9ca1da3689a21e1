"""nccl-tests in `explain` and in `fleet`, a fleet's lines, and other runs that span hosts."""

import json
import re

import pytest

H100, GIB = "NVIDIA H100 80GB HBM3", 2**30
HEADING = "# size count type redop root time algbw busbw #wrong time algbw busbw #wrong\n"
FOOTER = "# Out of bounds values : 0 OK\n# Avg bus bandwidth    : 1.5\n"
PORTS = "a:1:1 [0] NCCL INFO NET/IB : Using " + " ".join(f"[{i}]mlx5_{i}:1/IB" for i in range(8))
SPEED = "\na:1:1 [0] NCCL INFO NET/IB : Made virtual device [0] name=mlx5_0 speed=400000 ndevs=1"


def run(rates, hosts=("a",), gpus=8, card=H100, largest=4 * GIB, log="", wrong=0, end=FOOTER):
    """An all-reduce whose sizes double up to `largest`, with these bus bandwidths in GB/s."""
    ranks = len(hosts) * gpus
    text = f"# nThread 1 nGpus 1 minBytes 8 maxBytes {largest} step: 2(factor) warmup iters: 5\n"
    for rank in range(ranks):
        host, gpu = hosts[rank // gpus], rank % gpus
        text += f"#  Rank {rank} Group 0 Pid 7 on {host} device {gpu} [0000:1{gpu}:00] {card}\n"
    text += f"{log}\n{HEADING}"
    for i, rate in enumerate(rates):
        size, algbw = largest >> (len(rates) - 1 - i), rate * ranks / (2 * ranks - 2)
        half = f"{size / algbw / 1e3:.1f} {algbw:.2f} {rate:.2f} {wrong}"
        text += f"  {size} {size // 4} float sum -1 {half} {half}\n"
    return text + end


@pytest.fixture
def explain(gpugauge, tmp_path):
    def read(text, *options):
        (tmp_path / "log.txt").write_text(text)
        return gpugauge("explain", "log.txt", "--json", *options, code=None).report

    return read


@pytest.fixture
def logs(source_dir):
    return lambda name: (source_dir / "tests/fixtures/logs" / name).read_text()


def figure(report, device=0):
    return next(iter(report["devices"][device]["measurements"].values()))


def alarms(report):
    return [(f["id"], f.get("host")) for f in report["findings"] if f["severity"] != "info"]


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        (run([2, 300, 368]), "ok"),
        (run([470, 480]), "ok"),
        (run([20, 20]), "fail"),
        (run([220, 221]), "warn"),
        (run([60, 100]), "unknown"),
        (run([20, 20], largest=2**20), "unknown"),
        (run([120, 120], gpus=2), "ok"),
        (run([5.5, 5.5], gpus=4, card="NVIDIA L40S"), "ok"),
        (run([0.8, 0.8], gpus=4, card="NVIDIA L40S"), "warn"),
        (run([313, 313], card="AMD Instinct MI300X"), "ok"),
        (run([40, 40], card="AMD Instinct MI300X"), "fail"),
        (run([470, 470], "ab"), "ok"),
        (run([40, 40], "ab"), "unknown"),
        (run([40, 40], "ab", log=PORTS), "unknown"),
        (run([3, 3], "ab", log=PORTS), "warn"),
        (run([40, 40], "ab", log=PORTS + SPEED), "warn"),
        (run([47, 47], "ab", gpus=1, log=PORTS + SPEED), "ok"),
        (run([3, 3], "ab", gpus=1, log=PORTS + SPEED), "warn"),
        (run([20, 20], "aa"), "unknown"),
    ],
    ids=lambda value: value if len(value) < 9 else "",
)
def test_the_largest_size_is_held_against_the_wiring(explain, text, verdict):
    report = explain(text)
    assert report["verdict"] == verdict
    assert {id for id, _ in alarms(report)} == (
        {"collective-slow"} if verdict in ("warn", "fail") else set()
    )


def test_the_log_may_break_into_a_row(explain, logs):
    broken = logs("nccl.txt").replace(
        "-1   5592.4  192.00  192.00      0",
        "-1f3:1:1 [0] NCCL INFO Launch mode\nf3:1:1 [1] NCCL INFO 12 coll channels\n"
        " 5592.4  192.00  192.00  03f:1:1 [0] NCCL INFO Connected\n",
    )
    report = explain(broken)
    assert (report["verdict"], figure(report)["value"]) == ("ok", 192e9)


@pytest.mark.parametrize("indent", [None, 2])
def test_json_is_read_without_its_environment(explain, logs, indent):
    report = explain(json.dumps(json.loads(logs("nccl-json.txt")), indent=indent))
    assert (report["verdict"], figure(report)["value"]) == ("ok", 210e9)
    assert figure(report)["conditions"]["ranks"] == 4
    assert "hunter2" not in json.dumps(report)


def test_runs_of_several_hosts_stay_apart(explain):
    report = explain(run([368, 368]) + run([20, 20], "b") + run([368, 368], "c"))
    assert (len(report["devices"]), alarms(report)) == (24, [("collective-slow", "b")])


def test_an_error_beside_a_run_of_two_hosts_is_not_lost(explain):
    report = explain(run([470, 470], "ab") + "train.py died of cudaErrorECCUncorrectable\n")
    assert "unread-evidence" in dict(alarms(report))


def test_a_run_joins_another_file_of_its_machine(gpugauge, tmp_path):
    (tmp_path / "nccl.txt").write_text(run([368, 368]))
    (tmp_path / "list.txt").write_text(
        f"GPU 0: {H100} (UUID: GPU-{'1' * 8}{'-1111' * 3}-{'1' * 12})\n"
    )
    assert len(gpugauge.json("explain", "nccl.txt", "list.txt")["devices"]) == 8


def test_wrong_values_fail_however_fast(explain):
    report = explain(run([368, 368], wrong="1e+06"))
    assert (report["verdict"], alarms(report)) == ("fail", [("wrong-results", "log")])


FAILURE = (
    "b:1:1 [0] misc/x.cc:9 NCCL WARN Cuda failure 'unknown error'\n"
    "b: Test NCCL failure common.cu:9 'unhandled system error (run with NCCL_DEBUG=INFO)'\n"
)


@pytest.mark.parametrize("end", [FAILURE, "Segmentation fault\n", ""])
def test_a_run_that_broke_off_names_its_hosts(explain, end):
    report = explain(run([470, 470], "ab", end=end).replace("maxBytes ", "maxBytes 9"))
    assert alarms(report) == [("not-measured", "a"), ("not-measured", "b")]
    assert "The run on a, b stopped after messages of 4 GiB" in report["findings"][0]["evidence"]


RING = ["ab", "bc", "cd", "de", "ef", "af"]


@pytest.mark.parametrize(
    ("pairs", "bad_pairs", "named"),
    [
        (RING, [], ""),
        (RING, ["bc", "cd"], "c"),
        (RING, ["ab", "bc", "cd", "de"], "b,d"),
        (RING, ["bc"], ""),
        (["ab", "ac", "bc"], ["ab", "bc"], "b"),
        (["ab", "cd"], ["ab"], "a,b"),
    ],
)
@pytest.mark.parametrize(
    "fault", [{"rates": [90, 90]}, {"rates": [], "end": FAILURE}, {"rates": [190], "wrong": 3}]
)
def test_a_fleet_names_only_what_bad_pairs_share(
    gpugauge, tmp_path, pairs, bad_pairs, named, fault
):
    (tmp_path / "runs").mkdir()
    for pair in pairs:
        how = fault if pair in bad_pairs else {"rates": [190, 190]}
        (tmp_path / f"runs/{pair}.log").write_text(run(hosts=pair, **how))
    assert gpugauge("fleet", "runs", "--format", "nodelist", code=None).out.strip() == named
    verdict = gpugauge("fleet", "runs", "--json", code=None).report["verdict"]
    assert verdict == ("fail" if bad_pairs else "ok")


def test_no_node_is_named_where_every_pair_is_bad(gpugauge, tmp_path):
    (tmp_path / "all.log").write_text("".join(run([3, 3], pair, log=PORTS) for pair in RING))
    assert alarms(gpugauge.json("fleet", "all.log")) == [("collective-slow", None)]


def test_each_bad_node_has_one_line_after_the_verdict(gpugauge, tmp_path):
    (tmp_path / "nodes").mkdir()
    for node in range(300):
        (tmp_path / f"nodes/n{node}.txt").write_text(
            "==============NVSMI LOG==============\nGPU 00000000:07:00.0\n"
            f"    Product Name : {H100}\n    Serial Number : 1650000000{node:03}\n"
            "    Remapped Rows\n        Remapping Failure Occurred : Yes\n"
        )
    text = gpugauge("fleet", "nodes", code=1).out
    assert text.startswith("Failed.")
    lines = re.findall(r"^ +n\d+ +FAIL .*", text, re.MULTILINE)
    assert len(lines) == 40 and "And 260 more (260 memory-errors)" in text
    assert re.search(r"n7 +FAIL +cuda:0 memory-errors +drain.* 1650000000007$", lines[7])
    for name in ("html", "markdown"):
        assert "1650000000" not in gpugauge("fleet", "nodes", "--format", name, code=1).out
        shown = gpugauge("fleet", "nodes", "--format", name, "--identify", code=1).out
        assert "1650000000299" in shown


@pytest.mark.parametrize(("rate", "verdict"), [("770.00", "ok"), ("40.00", "warn")])
def test_nvbandwidth_between_hosts_is_held_to_nvlink(explain, logs, rate, verdict):
    report = explain(logs("nvbandwidth-mpi.txt").replace("770.00", rate))
    assert (report["verdict"], len(report["devices"])) == (verdict, 2)


@pytest.mark.parametrize(
    ("name", "statements"),
    [
        ("nccl-a100x8-healthy-128m", ["183 GB/s", "still rising"]),
        ("nccl-a100x4-p2p-disabled", ["5.20 GB/s", "ranks: 4"]),
        ("nccl-k80x4-old-layout", ["2.56 GB/s", "cuda:3"]),
        ("nccl-rtx5090-one-rank", ["one rank measures no link"]),
        ("rccl-mi100x2-two-nodes-old-layout", ["MI100 node2", "7.67 GB/s", "still rising"]),
        ("nvbandwidth-gb200-multinode-cuda-error", ["Ranks 4, 5, 6, 7 on test-host-1"]),
        ("p2p-rtx4090-quarter-link", ["peer-slow", "21% of", "PCIe 4 x4"]),
        ("p2p-rtx5090-small-bar-slow", ["slots are not the cause", "small BAR1"]),
        ("bandwidthtest-rtx3090-thunderbolt-egpu", ["fits a Thunderbolt enclosure, or PCIe 3 x4"]),
        ("clpeak-mi300x-rocm-healthy", ["FP8 2,167", "FP32 135", "FP64 62.9"]),
        ("clpeak-rx9070xt-vulkan-quoted", ["RX 9070 XT", "FP32 25.6", "FP8 390"]),
    ],
)
def test_real_logs_are_read_for_what_they_show(gpugauge, corpus, name, statements):
    text = " ".join(gpugauge("explain", corpus / f"cases/{name}.log").out.split())
    assert [statement for statement in statements if statement not in text] == []
