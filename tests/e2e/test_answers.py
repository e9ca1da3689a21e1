"""The first lines answer the question, and one fault is shown once."""

import pytest
import sample_reports as samples
from machines import C1060, MIB, NV, THERMAL, Machine, to_switch
from sample_reports import GB, show

EARLY_LOG = """Running on......
device 0:Tesla C1060
Quick Mode
Host to Device Bandwidth for Pageable memory
Transfer Size (Bytes) Bandwidth(MB/s)
33554432 5000.0
Quick Mode
Device to Device Bandwidth
Transfer Size (Bytes) Bandwidth(MB/s)
33554432 {}
&&&& Test PASSED
"""


def words(text):
    return " ".join(text.split())


def badges(text):
    return [words(line) for line in text.splitlines() if line.startswith(("FAIL", "WARN"))]


def test_explain_begins_with_the_figure_as_it_was_printed(gpugauge):
    text = words(gpugauge("explain", "-", input=EARLY_LOG.format("73000.5")).out)
    assert text.startswith(
        "73,000.5 MiB/s is 76.5 GB/s, which is 75% of 102.4 GB/s (95.4 GiB/s), and that is normal."
    )
    assert "encoding 0" not in text
    assert "pageable-memory" in text


def test_explain_begins_with_a_low_figure_and_its_finding(gpugauge):
    text = gpugauge("explain", "-", input=EARLY_LOG.format("20000.5"), code=1).out
    assert "and that is low" in words(text.split("\n\n")[0])
    assert text.index("FAIL  memory-slow") < text.index("Tesla 1.3")
    assert badges(text) == ["FAIL memory-slow"]


def test_a_card_that_runs_no_kernel_shows_its_copy_rate(gpugauge, play):
    play(Machine([C1060], driver=340, host_bytes=100 * MIB))
    text = gpugauge().out
    assert "Memory memcpy" in text
    assert words(text).count("OpenCL alone") == 2
    assert "unsupported" not in text


def test_a_cards_name_is_spec(gpugauge):
    assert gpugauge("gtx", "1070").out == gpugauge("1070").out == gpugauge("spec", "1070").out
    assert "did you mean 'check'" in gpugauge("chek", code=2).err


def test_eight_healthy_gpus_fit_one_screen(gpugauge, play):
    play(Machine([NV] * 8, every_pair={"rate": 390 * GB}, host_bytes=100 * MIB))
    text = gpugauge("-o", "r.json").out
    html = gpugauge("show", "r.json", "--format", "html").out
    lines = text.splitlines()
    assert lines[0] == "This machine is fine. All 8 GPUs passed."
    assert len(lines) <= 30
    assert max(map(len, lines)) <= 80
    assert "`" not in text + html
    assert "pageable-memory" not in text
    assert html.count("<details><summary><h2>NVIDIA H100") == 8
    long_form = gpugauge("show", "r.json", "--verbose").out
    assert long_form.count("Hopper 9.0") == 8
    assert "pageable-memory" in long_form


def test_consequences_stand_under_their_cause(gpugauge, play):
    hot = NV.but(running_mhz=1000, under_load={"throttle": THERMAL, "temperature_c": 90})
    narrow = NV.but(link=(5, 4))
    gpus = [NV, hot, narrow, narrow, NV.but(nvlinks=to_switch(6))]
    slow = {pair: {"rate": 120 * GB} for i in range(4) for pair in ((4, i), (i, 4))}
    play(Machine(gpus, every_pair={"rate": 390 * GB}, pairs=slow, host_bytes=100 * MIB))
    text = gpugauge("-o", "r.json", code=1).out
    assert sorted(badges(text)) == [
        "FAIL cuda:1 · thermal-throttle",
        "FAIL cuda:4 · nvlink-down",
        "WARN cuda:2, cuda:3 · pcie-narrow",
    ]
    assert "outlier" in [finding["id"] for finding in gpugauge.read("r.json")["findings"]]


@pytest.mark.parametrize(
    ("cause", "effect", "summary", "folded"),
    [
        ("memory-errors", "xid", "An error (Xid 48).", True),
        ("memory-errors", "xid", "An error (Xid 79).", False),
        ("device-lost", "xid", "An error (Xid 79).", True),
        ("numa-remote", "host-link-slow", "Slow copies.", True),
        ("pcie-narrow", "outlier", "Slow memory.", False),
    ],
)
def test_only_a_true_consequence_is_folded(gpugauge, cause, effect, summary, folded):
    rows = {"memory.triad": samples.judged(1000 * GB, 2000 * GB, verdict="fail")}
    findings = [samples.finding(cause, "warn"), samples.finding(effect, "fail", summary=summary)]
    saved = samples.report("check", "fail", devices=[samples.gpu(0, rows)], findings=findings)
    text = show(gpugauge, saved, "text")
    assert badges(text) == ([f"FAIL {cause}"] if folded else [f"FAIL {effect}", f"WARN {cause}"])
    assert summary in words(text)


@pytest.mark.parametrize(
    ("output_format", "code", "name"),
    [
        ("text", "'dmesg | grep Xid'", "My `own` card"),
        ("html", "<code>dmesg | grep Xid</code>", "My `own` card"),
        ("markdown", "`dmesg | grep Xid`", r"My \`own\` card"),
    ],
)
def test_commands_are_code_and_names_are_text(gpugauge, output_format, code, name):
    device = samples.gpu(0, samples.main_figures()) | {"name": "My `own` card"}
    findings = [samples.finding("xid", "fail", advice="Run `dmesg | grep Xid`.")]
    saved = samples.report("check", "fail", devices=[device], findings=findings)
    text = show(gpugauge, saved, output_format)
    assert code in text
    assert name in text
