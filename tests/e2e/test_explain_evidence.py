"""No limit, merge, label or skipped line in a log turns a fault into a pass."""

from itertools import zip_longest

import pytest
from pastes import facts, figures, findings

REMAP_FAILED = "Remapping Failure Occurred : Yes\n"
CRASH = 'CUDA error at test.cu:7 code=719(cudaErrorLaunchFailure) "cudaDeviceSynchronize()"\n'


@pytest.fixture
def explain(gpugauge):
    return lambda text: gpugauge("explain", "-", "--json", input=text, code=None).report


@pytest.fixture
def run(fixtures):
    return (fixtures / "logs/bandwidthtest.txt").read_text()


def query(more="", mark=""):
    return f"==NVSMI LOG==\nGPU 00000000:3B:00.0\nProduct Name : GeForce GTX 1070\n{mark}\n{more}\n"


def labelled(label, text):
    return "".join(f"{label}: {line}\n" for line in text.splitlines())


def interleaved(*texts):
    rounds = zip_longest(*(text.splitlines(True) for text in texts), fillvalue="")
    return "".join(line for lines in rounds for line in lines)


def failures(report):
    return {(f["id"], f["host"]) for f in report["findings"] if f["severity"] == "fail"}


def unfinished(report):
    """The reason of each host whose log may hide a fault."""
    rows = {d["host"]: d.get("measurements", {}).get("log.rest") for d in report["devices"][::-1]}
    assert all(row["status"] == "error" for row in rows.values() if row)
    return {host: row["reason"] for host, row in rows.items() if row}


@pytest.mark.parametrize("position", [0, 15, 16, 17, 150, 300])
def test_the_worst_of_any_number_of_runs_is_judged(explain, run, position):
    rates = [f"{190 + (-1) ** n * n / 100:.2f}" for n in range(300)]
    rates.insert(position, "19.0")
    report = explain("".join(run.replace("190.4", rate) for rate in rates))
    kept = [v for name, v in figures(report["devices"][0]).items() if "memcpy" in name]
    assert (min(kept), max(kept)) == pytest.approx((19e9, 192.98e9)) and len(kept) <= 19
    assert "memory-slow" in findings(report, "fail")


def test_more_than_there_is_room_for_does_not_pass(explain, run):
    gpus = "".join(query().replace("3B", f"{bus:02X}") for bus in range(73))
    sizes = "".join(run.replace("32000000", f"{32000000 + n}") for n in range(70))
    for text in (gpus + run, sizes):
        report = explain(text)
        assert "not read" in unfinished(report)["stdin"] and report["verdict"] != "ok"


def test_labelled_lines_among_plain_ones(explain, run):
    sick = labelled(" 0", query(REMAP_FAILED))
    for text in (run + sick, sick + run, interleaved(run, sick)):
        report = explain(text)
        assert failures(report) == {("memory-errors", "stdin")}
        assert [len(figures(device)) for device in report["devices"]] == [3]


def test_tasks_that_each_see_a_device_0(explain, run):
    report = explain(interleaved(labelled(0, run), labelled(1, run.replace("190.4", "19.0"))))
    assert [figures(device)["memory.memcpy"] for device in report["devices"]] == [190.4e9, 19e9]
    assert "task 1" in " ".join(report["devices"][1]["notes"])


JOINS = {
    "pdsh": lambda texts: interleaved(*(labelled(*item) for item in texts.items())),
    "dshbak": lambda texts: "".join(f"{'-' * 16}\n{h}\n{'-' * 16}\n{t}" for h, t in texts.items()),
    "clush": lambda texts: "".join(f"{'-' * 15}\n{h}\n{'-' * 15}\n{t}" for h, t in texts.items()),
}


@pytest.mark.parametrize("join", JOINS)
def test_hosts_stay_apart(explain, run, join):
    no_driver = "Failed to initialize NVML: Driver/library version mismatch\n"
    texts = {"n1": query(REMAP_FAILED) + run, "n2": query(REMAP_FAILED.replace("Yes", "No")) + run}
    texts |= {"n3": no_driver, "n4": no_driver, "n5": "bash: nvidia-smi: command not found\n"}
    report = explain(JOINS[join](texts))
    assert [d["host"] for d in report["devices"] if len(figures(d)) == 3] == ["n1", "n2"]
    assert failures(report) >= {("memory-errors", "n1"), ("no-driver", "n3"), ("no-driver", "n4")}
    assert "n2" not in {host for _, host in failures(report)}
    assert unfinished(report).keys() == {"n5"}


@pytest.mark.parametrize("mark", ["GPU UUID : GPU-{}", "Serial Number : 132{}"])
def test_two_cards_at_one_address_keep_their_own_figures(explain, run, mark):
    slow = run.replace("190.4", "19.0")
    report = explain(query(mark=mark.format(1)) + run + query(mark=mark.format(2)) + slow)
    assert [figures(device)["memory.memcpy"] for device in report["devices"]] == [190.4e9, 19e9]


@pytest.mark.parametrize(
    ("line", "bad", "good", "finding"),
    [
        ("Remapping Failure Occurred : {}", "Yes", "No", "memory-errors"),
        ("Remapped Rows\nPending : {}", "Yes", "No", "memory-errors"),
        ("Retired Pages\nPending : {}\nRemapped Rows\nPending : No", "Yes", "No", "memory-errors"),
        ("Volatile\nDRAM Uncorrectable : {}", "2", "0", "memory-errors"),
        ("Unrepairable Memory : {}", "Yes", "No", "memory-errors"),
        ("SRAM Threshold Exceeded : {}", "Yes", "No", "memory-errors"),
        ("Channel Repair Pending : {}\nTPC Repair Pending : No", "Yes", "No", "reset-required"),
        ("TPC Repair Pending : {}", "Yes", "No", "reset-required"),
        ("GPU Recovery Action : {}", "Drain P2P", "None", "reset-required"),
        ("GPU Recovery Action : {}", "Reboot", "N/A", "reset-required"),
        ("Reset Required : {}", "Yes", "No", "reset-required"),
        ("Drain and Reset Recommended : {}", "Yes", "No", "reset-required"),
        ("Link Width\nMax : 16x\nCurrent : {}x", "1", "16", "pcie-narrow"),
        (
            "Utilization\nGPU : {0} %\nClocks Event Reasons\nHW Power Brake Slowdown : {1}",
            "99,Active",
            "0,Not Active",
            "power-brake",
        ),
    ],
)
def test_a_fault_stands_beside_a_healthy_sample(explain, line, bad, good, finding):
    sick, healthy = (query(line.format(*words.split(","))) for words in (bad, good))
    assert finding not in findings(explain(healthy + "Performance State : P0\n"))
    for text in (sick, sick + healthy, healthy + sick):
        report = explain(text)
        assert finding in findings(report, "warn", "fail") and len(report["devices"]) == 1


def test_a_new_reason_for_throttling_is_named(explain):
    report = explain(query("Clocks Event Reasons\nIdle : Not Active\nVoltage Droop : Active"))
    assert facts(report["devices"][0])["throttle"] == "voltage-droop"


@pytest.mark.parametrize(
    "limits",
    [
        "Power Readings\nPower Limit : 150.00 W\nEnforced Power Limit : 90.00 W",
        "GPU Power Readings\nCurrent Power Limit : 90.00 W\nRequested Power Limit : 150.00 W",
        "GPU Ceiling Power Limit\nCurrent Power Limit : 90.00 W\nRequested Power Limit : 150.00 W",
    ],
)
def test_the_enforced_limit_and_the_requested_one(explain, limits):
    found = facts(explain(query(limits))["devices"][0])
    assert (found["power_limit"], found["power_limit_set"]) == (90, 150)


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("Virtualization Mode : Pass-Through", {"virtual_machine"}),
        ("Virtualization Mode : VGPU", {"virtual_machine", "vgpu"}),
        ("Virtualization Mode : Host VGPU", set()),
        ("Conf Compute Protected Memory Usage\nTotal : 7000 MiB", {"confidential_computing"}),
        ("Conf Compute Protected Memory Usage\nTotal : 0 MiB", set()),
    ],
)
def test_the_platform(explain, text, wanted):
    report = explain(query(text))
    found = {*report.get("facts", {}), *facts(report["devices"][0])}
    assert found & {"virtual_machine", "vgpu", "confidential_computing"} == wanted


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (CRASH, "code=719"),
        ("[CUDA Bandwidth Test]\n" + CRASH + "Result = FAIL\n{run}", "code=719"),
        (CRASH + "{run}", "code=719"),
        ("No devices were found\n{run}" + CRASH, "code=719"),
        ("{run}job.sh: line 3: 77 Segmentation fault (core dumped) ./test\n", "Segmentation"),
        ("{run}BabelStream\nError: an illegal memory access was encountered\n", "illegal"),
        ("{run}Global memory bandwidth (GBPS)\nclFinish (-36)\n", "clFinish"),
        ("{run}Device to Device Bandwidth\n32000000 ???\n{run}", "not followed by a figure"),
    ],
)
def test_a_log_that_breaks_off_leaves_an_error(explain, run, text, words):
    report = explain(text.format(run=run))
    assert words in unfinished(report)["stdin"] and report["verdict"] != "ok"


def test_a_failed_validation_counts_wherever_it_stands(explain, run):
    report = explain("Validation failed on a[]. Average error 0.5\n" + run)
    assert "wrong-results" in findings(report, "fail")


def test_a_later_matrix_does_not_mend_nvlink(explain):
    matrix = "GPU0 GPU1 CPU Affinity\nGPU0 X {0} 0-7\nGPU1 {0} X 0-7\n"
    report = explain(matrix.format("NV6") + query() + matrix.format("NV12"))
    assert {link["path"] for link in report["links"]} == {"NV6"}
