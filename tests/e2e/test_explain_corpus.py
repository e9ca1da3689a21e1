"""`explain` on real logs, which are not part of the repository."""

import json

import pytest
from pastes import MANGLINGS, facts, figures, findings, substance
from pytest import approx

MIB, LATER_MB = 1 << 20, 1_024_000


@pytest.fixture
def logs(corpus):
    found = sorted([*corpus.glob("logs/*.txt"), *corpus.glob("h100/*.txt")])
    return [log for log in found if log.name != "driver-attributes.txt"]


def test_each_log_gives_its_expected_findings(gpugauge, corpus, logs):
    lines = (corpus / "logs/EXPECTED.tsv").read_text().splitlines()
    expected = {row[0]: row[1:] for row in (line.split("\t") for line in lines[2:])}
    assert expected.keys() <= {log.name for log in logs}

    for log in logs:
        wanted, unwanted, codes = expected.get(log.name, ("", "", "0"))
        result = gpugauge("explain", log, "--json", code=None)
        assert str(result.code) in codes.split(" or "), log.name
        if result.code == 2:
            continue
        found = findings(result.report)
        assert all(found & set(either.split("|")) for either in wanted.split()), log.name
        assert not found & set(unwanted.split()), log.name
        assert log.name in expected or not findings(result.report, "warn", "fail"), log.name


@pytest.mark.parametrize("mangling", MANGLINGS)
def test_each_log_reads_the_same_however_it_is_pasted(gpugauge, logs, mangling):
    usable = [log for log in logs if "garbage" not in log.name]
    mangled = [gpugauge.folder / log.name for log in usable]
    for log, copy in zip(usable, mangled, strict=True):
        copy.write_text(MANGLINGS[mangling](log.read_text()))

    clean, pasted = (
        substance(json.loads(gpugauge("explain", *paths, "--json", code=1).out))
        for paths in (usable, mangled)
    )
    assert pasted == clean


@pytest.mark.parametrize(
    ("name", "measurement", "value"),
    [
        ("logs/bandwidthtest-c1060-sdk23", "memory.memcpy", 73475.7 * MIB),
        ("logs/bandwidthtest-gtx470-pcie2-x8-pinned", "transfer.h2d.pinned", 2663.6 * MIB),
        ("logs/bandwidthtest-k80-8dev-cumulative", "memory.memcpy", 1362316.4 * LATER_MB / 8),
        ("logs/bandwidthtest-a100-vim-tab-markers", "transfer.h2d.pinned", 25.7e9),
        ("logs/bandwidthtest-a100-pinned-then-pageable", "transfer.d2h.pageable", 8.5e9),
        ("logs/bandwidthtest-v100-shmoo-csv", "transfer.h2d.pinned", 12.4e9),
        ("logs/babelstream-gh200-julia-fused-columns", "memory.triad", 3.314891033e12),
        ("logs/stream-c1060", "memory.scale", 82123.8393e6),
        ("logs/nvbandwidth-h20-local-copy", "memory.memcpy", 2 * 1116.3e9),
        ("h100/bandwidthtest-range", "transfer.h2d.pinned", 47.7e9),
        ("h100/nvbandwidth", "transfer.duplex.pinned", 40.41e9 + 46.06e9),
        ("h100/nvbandwidth-json", "transfer.d2h.pinned", 50.7658e9),
        ("h100/clpeak", "tensor.bf16", 855.4e12),
    ],
)
def test_figures(gpugauge, corpus, name, measurement, value):
    report = gpugauge.json("explain", corpus / f"{name}.txt")
    assert figures(report["devices"][0])[measurement] == approx(value)


def test_the_c1060_question_is_answered(gpugauge, corpus):
    log = corpus / "logs/bandwidthtest-c1060-sdk23.txt"
    assert gpugauge.json("explain", log)["verdict"] == "ok"
    text = " ".join(gpugauge("explain", log).out.split())
    for words in ("MiB/s", "77.0 GB/s", "75%", "normal for GDDR3", "about 82", "pageable"):
        assert words in text


def test_all_tools_of_one_machine_make_one_healthy_gpu(gpugauge, logs):
    paste = "".join(log.read_text() for log in logs if log.parent.name == "h100")
    report = gpugauge.json("explain", "-", input=paste)
    (device,) = report["devices"]
    assert report["verdict"] == "ok"
    assert facts(device).items() >= {"cores": 16896, "pcie_width": 16, "numa_node": 0}.items()
    assert {"memory.triad", "compute.fp32", "memory.memcpy@nvbandwidth"} <= figures(device).keys()


def test_each_made_case_gives_its_verdict(gpugauge, corpus):
    rows = [line.split("\t") for line in (corpus / "cases/EXPECTED.tsv").read_text().splitlines()]
    expected = {row[0]: row[1] for row in rows if row[0].startswith("made-")}
    assert expected
    for name, verdict in expected.items():
        report = gpugauge("explain", corpus / "cases" / name, "--json", code=None).report
        assert report["verdict"] == verdict, name
