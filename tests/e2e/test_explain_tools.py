"""`explain` on the output of health tools: DCGM, gpu-burn, nvidia-smi's forms, and AMD's tools."""

import json

import pytest
from pastes import facts, figures, findings
from pytest import approx


@pytest.fixture
def log(fixtures):
    return lambda name: (fixtures / f"logs/{name}.txt").read_text()


@pytest.fixture
def judged(gpugauge):
    """The report, after a check of its verdict."""

    def explain(text, verdict):
        report = gpugauge.json("explain", "-", input=text, code=int(verdict == "fail"))
        assert report["verdict"] == verdict
        return report

    return explain


@pytest.fixture
def case(corpus):
    return lambda name: (corpus / f"cases/{name}.log").read_text()


def problems(report):
    return {
        (finding.get("device"), finding["id"], finding["severity"])
        for finding in report["findings"]
        if finding["severity"] != "info"
    }


def each(report, fact):
    return [facts(device).get(fact) for device in report["devices"]]


def test_dcgm_blames_the_right_gpu_and_tells_heat_from_a_fault(judged, log):
    assert problems(judged(log("dcgmi-3"), "fail")) == {
        ("cuda:1", "diagnostic-failed", "fail"),
        ("cuda:2", "diagnostic-failed", "warn"),
    }
    assert problems(judged(log("dcgmi-4"), "fail")) == {("cuda:5", "diagnostic-failed", "fail")}
    report = judged(log("dcgmi-json"), "fail")
    assert problems(report) == {("cuda:1", "diagnostic-failed", "fail")}
    assert each(report, "diagnostic_passed") == ["memory", None]


def test_dcgm_3_json(judged):
    test = {"name": "PCIe", "results": [{"gpu_ids": "0,1", "status": "Pass"}]}
    text = json.dumps({"DCGM GPU Diagnostic": {"test_categories": [{"tests": [test]}]}})
    assert each(judged(text, "ok"), "diagnostic_passed") == ["PCIe", "PCIe"]
    judged(text[:-9], "warn")


def test_dcgm_without_work_or_cut_after_a_failure_is_no_pass(judged, log):
    text = log("dcgmi-4")
    judged(text[: text.index("| diagnostic")], "unknown")
    judged(text[: text.index("GPU5: Fail")], "fail")


@pytest.mark.parametrize(
    ("old", "new", "verdict", "finding"),
    [
        ("0 - 0   temps: 60", "0 - 7  (WARNING!)  temps: 60", "fail", "wrong-results"),
        ("GPU 1: OK", "GPU 1: FAULTY", "fail", "wrong-results"),
        ("200 (4150", "-1 (4150", "warn", "not-measured"),
        ("(4150", "(900", "warn", "compute-slow"),
    ],
)
def test_gpu_burns_ok_is_only_evidence(judged, log, old, new, verdict, finding):
    found = problems(judged(log("gpu-burn").replace(old, new), verdict))
    assert ("cuda:1", finding, verdict) in found and {gpu for gpu, *_ in found} == {"cuda:1"}


def test_gpu_burn_passes_only_on_a_whole_run(judged, log):
    text = log("gpu-burn")
    assert [figures(gpu) for gpu in judged(text, "ok")["devices"]] == [
        {"stress.fp32": 4200e9},
        {"stress.fp32": 4150e9},
    ]
    judged(text[: text.index("100.0%")], "unknown")
    judged(text[text.index("Tested") :], "unknown")


@pytest.mark.parametrize("units", [True, False])
def test_a_csv_loop_keeps_its_samples_under_load(judged, log, units):
    text = log("smi-csv")
    for unit in () if units else (" %", " MHz", " W"):
        text = text.replace(f"{unit},", ",")
    report = judged(text, "warn")
    assert each(report, "clock_now") == [1650e6, 900e6]
    assert problems(report) == {("cuda:1", "thermal-throttle", "warn")}


@pytest.mark.parametrize("form", ["{};{};{}", '"{}","{}","{}"'])
def test_csv_that_a_spreadsheet_saved(judged, form):
    rows = [("Index", "power.draw [W]", "Remark"), ("0.0", "70.5", "a"), ("0.0", "80.5", "b")]
    assert each(judged("\n".join(form.format(*row) for row in rows), "unknown"), "power") == [80.5]


def test_a_csv_loop_without_an_index_is_split_by_its_times(judged):
    rows = [f"2025/01/01 10:00:0{s}.00{gpu}, {40 + gpu}" for s in range(3) for gpu in range(2)]
    report = judged("\n".join(["timestamp, temperature.gpu", *rows]), "unknown")
    assert each(report, "temperature") == [40, 41]


def test_csv_without_its_header_is_refused_by_name(gpugauge, log):
    rows = log("smi-csv").split("\n", 1)[1]
    assert "noheader" in gpugauge("explain", "-", input=rows, code=2).err


def test_a_uuid_joins_before_an_index(judged, log):
    listed = "".join(log("gpu-burn").splitlines(keepends=True)[1:3])
    uuid = listed.split("UUID: ")[2].strip(")\n")
    report = judged(f"{listed}index, uuid, temperature.gpu\n0, {uuid}, 50\n", "unknown")
    assert each(report, "temperature") == [None, 50]


def test_makers_count_their_gpus_apart(judged, log):
    table = "".join(log("rocm-smi").splitlines(keepends=True)[:3])
    assert len(judged(log("gpu-burn") + table, "ok")["devices"]) == 3


def test_nvlinks_and_a_list_that_is_cut_short(judged, log):
    text = log("smi-nvlink")
    report = judged(text, "unknown")
    assert (each(report, "nvlinks"), each(report, "nvlink_corrected")) == ([4], [7])
    assert each(judged(text[: text.index("Link 2")], "unknown"), "nvlinks") == [None]


def test_amds_tools(judged, log):
    wanted = ("power", "power_limit", "clock_now", "utilization", "temperature", "pci_address")
    for name, values in (
        ("rocm-smi", [250, 300, 1700e6, approx(0.99), 55, "0000:43:00.0"]),
        ("amd-smi", [600, 750, 2000e6, 1, 70, "0000:05:00.0"]),
    ):
        (gpu,) = judged(log(name), "unknown")["devices"]
        assert [facts(gpu)[fact] for fact in wanted] == values
    assert findings(judged(log("amd-smi").replace("COUNT: 0", "COUNT: 3"), "fail"), "fail") == {
        "memory-errors"
    }
    (gpu,) = judged(log("rocm-smi") + log("rocm-bandwidth"), "ok")["devices"]
    assert figures(gpu)["transfer.h2d.pinned"] == 26e9


def test_rocm_smis_json(judged):
    card = {"GPU use (%)": "97", "sclk clock speed:": "(1700Mhz)", "Device ID": "0x74a1"}
    report = judged(json.dumps({"card0": card, "card1": {"GPU use (%)": "0"}}), "unknown")
    assert each(report, "clock_now") == [1700e6, None]
    assert each(report, "card") == ["Instinct MI300X", None]


def test_a_low_clock_is_stuck_only_under_load_and_without_a_setting(judged, log):
    slow = log("rocm-smi").replace("1700Mhz", "90Mhz")
    assert findings(judged(slow, "fail"), "fail") == {"clock-low"}
    judged(slow.replace("auto", "low"), "warn")
    judged(slow.replace("99%", "2%"), "unknown")


def test_real_dcgm(judged, case):
    assert each(judged(case("dcgmi-25b6x4-v4-pass"), "ok"), "pci_id") == ["10de:25b6"] * 4
    report = judged(case("dcgmi-h100x8-no-fabric-manager"), "fail")
    assert findings(report, "warn", "fail") == {"fabric-not-ready"} and len(report["devices"]) == 8


def test_real_gpu_burn(judged, case):
    report = judged(case("gpuburn-rtx2080ti-titanrtx-false-ok"), "warn")
    assert problems(report) == {(f"cuda:{i}", "not-measured", "warn") for i in range(6)}
    (gpu,) = judged(case("gpuburn-rtxa400-ok"), "ok")["devices"]
    row = gpu["measurements"]["stress.fp32"]
    assert (row["value"], row["peak"]) == (1772e9, approx(2706e9, rel=1e-3))


def test_real_amd(judged, case):
    report = judged(case("amdsmi-rx9070xtx2-idle"), "unknown")
    assert each(report, "card") == ["Radeon RX 9070 XT"] * 2
    assert each(report, "ecc_uncorrected") == [0, 0]
    report = judged(case("rocmsmi-mi300x-clock-stuck"), "fail")
    assert problems(report) == {(f"opencl:{i}", "clock-low", "fail") for i in range(3)}
    report = judged(case("rocmbw-wx8100x2-no-peer"), "ok")
    assert [figures(gpu)["memory.memcpy"] for gpu in report["devices"]] == approx(
        [404e9, 390e9], rel=2e-3
    )
    assert [link["peer_access"] for link in report["links"]] == [False, False]


def test_real_nvidia_smi_tables(judged, case):
    report = judged(case("smi-h100-err-wrapped-lines"), "fail")
    assert problems(report) == {(f"cuda:{i}", "device-lost", "fail") for i in (0, 3)}
    assert each(report, "temperature") == [36, 31, 31, 34]
    assert each(report, "power") == [145, 68, 68, 145]
    (gpu,) = judged(case("smi-rtx3060-fan-err-healthy"), "unknown")["devices"]
    assert "fan" in " ".join(gpu["notes"])
    (gpu,) = judged(case("smi-rtx2000adalaptop-cut-name"), "unknown")["devices"]
    assert "false reading" in " ".join(gpu["notes"]) and "power" not in facts(gpu)
    assert facts(gpu)["card"] == "RTX 2000 Ada Generation Laptop GPU"
    assert judged(case("smi-gb200-idle"), "unknown")["devices"][0]["peaks"]


def test_real_nvidia_smi_queries(judged, case):
    assert each(judged(case("smi-q-h200-mig-driver590-healthy"), "unknown"), "mig_mode") == [True]
    text = case("smi-q-rtx2080super-windows-driver610")
    report = judged(text, "unknown")
    assert (each(report, "power"), each(report, "power_limit")) == ([97.99], [250])
    assert "power-capped" in findings(judged(text.replace("250.00 W", "125.00 W", 2), "warn"))
    report = judged(case("smicsv-rtx5060tix2-idle-x4"), "warn")
    assert problems(report) == {(f"cuda:{i}", "pcie-narrow", "warn") for i in range(2)}
    report = judged(case("smilist-rtx4090x2-one-lost"), "fail")
    assert problems(report) == {("cuda:0", "device-lost", "fail")}
    assert each(report, "card") == [None, "GeForce RTX 4090"]
    report = judged(case("sminvlink-v100-two-inactive"), "fail")
    assert (each(report, "nvlinks"), each(report, "nvlink_rate_each")) == ([4], [approx(25.781e9)])
