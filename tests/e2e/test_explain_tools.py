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


def test_the_count_of_a_dead_gpu_burn_process_is_no_wrong_result(gpugauge):
    def said(*lines):
        return findings(gpugauge.json("explain", "-", input="\n".join(lines), code=None))

    dead = "30.0%  proc'd: -1 (0 Gflop/s)   errors: -533715488  (DIED!)  temps: 30 C"
    wrong = "20.0%  proc'd: 81 (900 Gflop/s)   errors: 7  (WARNING!)  temps: 30 C"
    assert said(dead, "Tested 1 GPUs:", "GPU 0: FAULTY") == {"not-measured"}
    assert "wrong-results" in said(wrong, dead)


def amd_metrics(number, uncorrected):
    return {
        "gpu": number,
        "usage": {"gfx_activity": {"value": 3, "unit": "%"}, "vcn_activity": ["N/A", "N/A"]},
        "power": {"socket_power": {"value": 140, "unit": "W"}},
        "clock": {
            "gfx_0": {"clk": {"value": 1400, "unit": "MHz"}, "max_clk": {"value": 0}},
            "mem_0": {"clk": {"value": 900, "unit": "MHz"}},
        },
        "temperature": {"edge": "N/A", "hotspot": {"value": 41, "unit": "C"}},
        "ecc": {"total_uncorrectable_count": uncorrected},
    }


AMD_METRICS = [amd_metrics(0, 0), amd_metrics(1, 2)]
AMD_CSV = "gpu,gfx_activity,vcn_activity,socket_power,gfx_0_clk,mem_0_clk,edge,hotspot,"
AMD_CSV += "total_uncorrectable_count\n"
AMD_CSV += "".join(f"{n},3,\"['N/A', 'N/A']\",140,1400,900,N/A,41,{2 * n}\n" for n in (0, 1))


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(AMD_METRICS, indent=4),
        json.dumps({"gpu_data": AMD_METRICS}, indent=4),
        json.dumps(AMD_METRICS, separators=(",", ":")),
        AMD_CSV,
        "timestamp," + AMD_CSV.strip().replace("\n", "\n1772939616,"),
    ],
    ids=["json", "gpu_data", "compact", "csv", "watched"],
)
def test_amd_smi_as_json_or_csv(judged, text):
    report = judged(text, "fail")
    assert problems(report) == {("opencl:1", "memory-errors", "fail")}
    assert {3 / 100, 140, 1400e6, 41} <= set(facts(report["devices"][0]).values())
    assert not [id for id in facts(report["devices"][0]) if "clock" in id and "max" in id]


def test_rocm_smi_as_indented_json_or_csv(judged):
    card = {"Device ID": "0x74a1", "GPU use (%)": "100", "sclk clock speed:": "(132Mhz)"}
    row = ",".join(card.values())
    for text in json.dumps({"card0": card}, indent=4), f"device,{','.join(card)}\ncard0,{row}\n":
        assert problems(judged(text, "fail")) == {("opencl:0", "clock-low", "fail")}


@pytest.mark.parametrize(
    "text",
    [
        "| 0 Tesla T4 TCC | 00000000:01:00.0 Off | ERR! |\n",
        "GPU 00000000:01:00.0\nDriver Model\nCurrent : WDDM\nFan Speed : GPU is lost\n",
    ],
)
def test_a_log_from_windows_gets_windows_advice(judged, text):
    advice = " ".join(finding["advice"] for finding in judged(text, "fail")["findings"])
    assert "Event Viewer" in advice and "dmesg" not in advice


@pytest.mark.parametrize("name", ["NVIDIA H800", "NVIDIA A800-SXM4-80GB"])
def test_the_export_models_have_eight_nvlinks(judged, name):
    def status(up):
        links = "".join(f"Link {n}: 25 GB/s\n" for n in range(up))
        return "".join(f"GPU {n}: {name} (UUID: GPU-{n})\n{links}" for n in range(8))

    judged(status(8), "unknown")
    assert findings(judged(status(6), "fail"), "fail") == {"nvlink-down"}
