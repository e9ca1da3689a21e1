"""`explain` on the small logs of tests/fixtures/logs."""

import json

import pytest
from pastes import MANGLINGS, facts, figures, findings, substance
from pytest import approx

MIB = 1 << 20


@pytest.fixture
def log(fixtures):
    return lambda name: (fixtures / f"logs/{name}.txt").read_text()


@pytest.fixture
def explain(gpugauge):
    return lambda text, *more, code=0: gpugauge.json("explain", "-", *more, input=text, code=code)


@pytest.fixture
def refusal(gpugauge):
    return lambda text, *more: gpugauge("explain", "-", *more, input=text, code=2).err


def notes(report):
    return " ".join(report.get("notes", []))


@pytest.mark.parametrize("mangling", MANGLINGS)
def test_a_paste_reads_as_the_clean_text_does(gpugauge, fixtures, mangling):
    clean = sorted(fixtures.glob("logs/*.txt"))
    for path in clean:
        (gpugauge.folder / path.name).write_text(MANGLINGS[mangling](path.read_text()))
    pasted = gpugauge.json("explain", *(path.name for path in clean), code=1)
    assert substance(pasted) == substance(gpugauge.json("explain", *clean, code=1))


@pytest.mark.parametrize(
    ("table", "rate"),
    [
        ("Device to Device Bandwidth\n(Bytes) Bandwidth(MB/s)\n33554432 1000.0", 1000 * MIB),
        ("Device to Device Bandwidth\nPINNED Memory Transfers\n33554432 1000.0", 1.024e9),
        ("Device to Device Bandwidth\nPINNED Memory Transfers\n32000000 100,5", 100.5e9),
        (
            "bandwidthTest-D2D, Bandwidth = 1000.0 MB/s, Time = 0.1 s, Size = 33554432 bytes",
            1.024e9,
        ),
    ],
)
def test_the_three_units_of_bandwidth_test(explain, table, rate):
    assert figures(explain(table)["devices"][0]) == {"memory.memcpy": approx(rate)}


def test_a_sweep_gives_its_plateau_and_keeps_its_points(explain, log):
    row = explain(log("bandwidthtest-csv"))["devices"][0]["measurements"]["transfer.h2d.pinned"]
    assert row["value"] == approx(12.3e9)
    assert len(row["series"]) == 5


def summed(second_card):
    return (
        f"Device 0: Tesla T4\nDevice 1: {second_card}\nDevice to Device Bandwidth, 2 Device(s)\n"
        "Transfer Size (Bytes) Bandwidth(GB/s)\n32000000 480.0\n"
    )


def test_a_sum_is_shared_out_only_among_like_cards(explain):
    alike, unlike = explain(summed("Tesla T4")), explain(summed("Tesla P4"))
    assert [figures(device) for device in alike["devices"]] == [{"memory.memcpy": 240e9}] * 2
    assert [figures(device) for device in unlike["devices"]] == [{"memory.memcpy": None}] * 2


def test_cores_come_from_the_architecture_not_from_the_log(explain, log):
    report = explain(log("devicequery"))
    assert [facts(device)["cores"] for device in report["devices"]] == [10496, 1920]
    assert [link["peer_access"] for link in report["links"]] == [False, False]


def test_a_corrupt_device_query_is_not_believed(explain, refusal, log):
    corrupt = log("devicequery").replace("(82)", "( 0)")
    assert "corrupt" in refusal(corrupt[: corrupt.index("Device 1")])
    report = explain(corrupt)
    assert "corrupt" in notes(report) and findings(report, "warn", "fail") == {"not-measured"}


@pytest.mark.parametrize("name", ["nvbandwidth", "nvbandwidth-json"])
def test_nvbandwidth(explain, log, name):
    report = explain(log(name))
    assert [figures(device) for device in report["devices"]] == [
        {"transfer.h2d.pinned": None, "memory.memcpy": 1760e9},
        {"transfer.h2d.pinned": approx(26.1e9), "memory.memcpy": 1770e9},
    ]
    # In a test that reads, the data goes from the column's GPU to the row's.
    assert {link["from"]: figures(link) for link in report["links"]} == {
        "cuda:0": {"peer.bandwidth": 280e9, "peer.duplex": 515e9},
        "cuda:1": {"peer.bandwidth": 270e9, "peer.duplex": 516e9},
    }


def test_nvbandwidths_json_on_one_line_or_cut_short(explain, log):
    text = log("nvbandwidth-json")
    assert substance(explain(json.dumps(json.loads(text)))) == substance(explain(text))
    cut = explain(text[: text.index('"880"')])
    assert "cut short" in notes(cut) and figures(cut["links"][0])["peer.duplex"] == 515e9


def test_p2p(explain, log):
    report = explain(log("p2p"))
    assert figures(report["devices"][0]) == {"memory.memcpy": 770e9}
    assert figures(report["links"][1]) == approx(
        {"peer.bandwidth.staged": 10.2e9, "peer.bandwidth": 11.2e9, "peer.latency": 2.2e-6},
        abs=0,
        rel=1e-9,
    )


def test_a_row_that_lost_a_cell_is_named_and_not_guessed(explain, log):
    report = explain(log("p2p").replace("0 770.00  11.10", "0 11.10"))
    assert "Line 12" in notes(report)
    assert "peer.bandwidth" not in figures(report["links"][0])


@pytest.mark.parametrize(
    ("row", "rate"),
    [
        ("Function MiBytes/sec Min\nTriad 1000.000 0.1", 1000 * MIB),
        ("Function GB/s Min\nTriad 200.5 0.1", 200.5e9),
        ("Function MBytes/sec Min\nTriad 3.314891033e60.00024 0.1", 3.314891033e12),
        ("Function MBytes/sec Min\nTriad 12345678.9010.00024 0.1", 12345678.901e6),
        (
            "function,num_times,n_elements,sizeof,max_mbytes_per_sec,min_runtime\n"
            "Triad,100,33554432,8,1.37e+06,0.0005",
            1.37e12,
        ),
        ("BabelStream\nBandwidth (GB/s): 800.250", 800.25e9),
    ],
)
def test_stream_rows(explain, row, rate):
    assert figures(explain(row)["devices"][0]) == {"memory.triad": approx(rate)}


@pytest.mark.parametrize("implementation", ["OpenMP", "Kokkos"])
def test_a_run_that_may_be_the_cpus_is_not_blamed_on_the_gpu(explain, log, implementation):
    stream = f"BabelStream\nImplementation: {implementation}\nFunction MB/s\nTriad 20000.0 0.1\n"
    report = explain(log("bandwidthtest") + stream)
    assert report["verdict"] == "ok"
    assert figures(report["devices"][1]) == {"memory.triad": 20e9}


def test_clpeak_gives_its_best_and_names_what_is_passed_over(explain, log):
    report = explain(log("clpeak"))
    assert figures(report["devices"][0]) == approx(
        {
            "memory.read": 200e9,
            "compute.fp32": 6400e9,
            "transfer.h2d.pageable": 6e9,
            "latency.launch": 5e-6,
        }
    )
    assert "Fast 24bit" in notes(report) and "enqueueMapBuffer" in notes(report)


def test_clpeak_figures_that_would_be_misjudged(explain, log):
    layered = log("clpeak").replace("NVIDIA CUDA", "clvk").replace("6400.00", "640.00")
    accumulating = (
        "Backend: CUDA\nDevice 0: NVIDIA GeForce RTX 5060\n"
        "cuBLASLt GEMM peak (TFLOPS)\nfp16 : 79.00\nbf16 : 38.00\n"
    )
    assert not findings(explain(layered), "warn", "fail")
    assert figures(explain(accumulating)["devices"][0]) == {"tensor.bf16": 38e12}


def test_smi_query_tells_like_keys_apart(explain, log):
    report = explain(log("smi-q"))
    wanted = {"memory_bytes": 15360 * MIB, "ecc": True, "ecc_corrected": 3, "ecc_uncorrected": 0}
    wanted |= {"retired_pages": 3, "clock_now": 300e6, "clock_max": 1590e6, "pci_id": "10de:1eb8"}
    assert facts(report["devices"][0]).items() >= wanted.items()
    assert not findings(report, "warn", "fail")


def test_a_grep_of_smi_query_keeps_its_gpus_apart(explain):
    piece = "Link Width\n Max : 16x\n Current : {}x\n--\n"
    report = explain(piece.format(16) + piece.format(1))
    assert [(f["id"], f["device"]) for f in report["findings"]] == [("pcie-narrow", "cuda:1")]


@pytest.mark.parametrize("order", [1, -1])
def test_tools_that_number_gpus_differently_are_joined_by_address(explain, log, order):
    names = ["devicequery", "smi", "topo"][::order]
    report = explain("".join(map(log, names)) + log("babelstream"))
    seen = {
        device["id"]: (device["name"], *map(facts(device).get, ("temperature", "numa_node")))
        for device in report["devices"]
        if device["id"] == "cuda:0" or "memory.triad" in figures(device)
    }
    assert len(report["devices"]) == 2
    assert seen == {
        "cuda:0": ("NVIDIA GeForce RTX 3090", 70, 1),
        "cuda:1": ("NVIDIA GeForce GTX 1070", 41, 0),
    }


def test_an_excerpt_is_not_pinned_on_one_of_several_gpus(explain, log):
    report = explain(log("smi") + "Remapping Failure Occurred : Yes\n", code=1)
    assert [d["name"] for d in report["devices"] if "remap_failed" in facts(d)] == [None]


def test_a_second_run_is_kept_and_a_quoted_one_is_not_doubled(explain, log):
    first = log("bandwidthtest")
    report = explain(first + MANGLINGS["quoted"](first) + first.replace("190.4", "19.0"), code=1)
    (device,) = report["devices"]
    assert len(figures(device)) == 4 and figures(device)["memory.memcpy@run 2"] == 19e9
    assert "memory-slow" in findings(report, "fail")


def test_two_cards_that_are_both_device_0_stay_apart(explain, log):
    report = explain(log("bandwidthtest") + log("bandwidthtest-csv"))
    assert [device["id"] for device in report["devices"]] == ["cuda:0", "cuda:1"]


def test_an_unknown_card_has_no_peak_until_it_is_named(explain, refusal, log):
    text = log("bandwidthtest").replace("NVIDIA GeForce GTX 1070", "Graphics Device")
    assert explain(text)["devices"][0]["peaks"] == {}
    assert explain(text, "--card", "1070")["verdict"] == "ok"
    assert "--card" in refusal(text, "--card", "no such card")


@pytest.mark.parametrize("figure", ["inf", "-190.4", "0.0", "1e30", "19040000.0"])
def test_an_impossible_figure_is_flagged(explain, log, figure):
    text = log("bandwidthtest").replace("32000000\t\t\t190.4", f"900000000 {figure}")
    report = explain(text)
    row = report["devices"][0]["measurements"]["memory.memcpy"]
    assert "impossible" in row.get("reason", "") or "above-peak" in findings(report, "warn")
    assert report["verdict"] != "ok"


@pytest.mark.parametrize(
    ("text", "finding"),
    [
        ("cudaGetDeviceCount returned 100\n-> no CUDA-capable device is detected", "no-driver"),
        ("Failed to initialize NVML: Driver/library version mismatch", "no-driver"),
        ("NVIDIA-SMI has failed because it couldn't communicate with the driver.", "no-driver"),
        ("Unable to determine the device handle for GPU0000:3B:00.0: Unknown Error", "device-lost"),
        ("Unable to determine the device handle for GPU2: 0000:3B:00.0: Unknown", "device-lost"),
        ("| 0 Tesla T4 On | 0000:03:00.0 N/A |\n|ERR! ERR! ERR! N/A / N/A |", "device-lost"),
        ("BabelStream\nValidation failed on a[]. Average error 0.5", "wrong-results"),
        ("Running device_local_copy.\n Invalid value when checking the pattern", "wrong-results"),
    ],
)
def test_a_tools_failure_is_a_finding(explain, text, finding):
    assert findings(explain(text, code=1), "fail") == {finding}


def test_a_run_that_failed_does_not_pass(explain, log):
    report = explain(log("bandwidthtest").replace("PASS", "FAIL"))
    assert "not-measured" in findings(report) and "bandwidthTest failed" in notes(report)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (" \n\n", "empty"),
        ("My GPU is slow. Why?", "no output of deviceQuery"),
        ("[CUDA Bandwidth Test] - Starting...\nRunning on...\n Device 0: Tesla T4\n", "cut short"),
        ("Device to Device Bandwidth\n33554432 734", "middle of a figure"),
        ("Device to Device Bandwidth\n1000000 73.4\n", "unit"),
        (b"caf\xe9 au lait", "--encoding"),
        ("Device to Device".encode("utf-16-le"), "--encoding"),
    ],
)
def test_unusable_text_is_refused_with_its_cause(refusal, text, cause):
    assert cause in refusal(text)


def test_another_encoding_is_read_when_named(explain, refusal, log):
    text = log("bandwidthtest")
    assert substance(explain(text.encode("utf-16-le"), "--encoding", "UTF-16LE")) == substance(
        explain(text)
    )
    assert "iconv -l" in refusal(text, "--encoding", "klingon")


def test_a_long_text_is_read_and_a_huge_one_is_refused(gpugauge, explain, log):
    run = log("bandwidthtest")
    report = explain("".join(run.replace("190.4", f"190.{n}") for n in range(1000, 3000)))
    assert "1983 later figures" in notes(report)

    with (gpugauge.folder / "huge.txt").open("wb") as huge:
        huge.truncate(512 * MIB + 1)
    assert "512 MiB" in gpugauge("explain", "huge.txt", code=2).err


def test_compare_takes_a_log(gpugauge, fixtures):
    report = gpugauge.json("compare", fixtures / "logs/bandwidthtest.txt", "5060")
    assert figures(report["devices"][0])["memory.memcpy"] == approx(190.4e9)
