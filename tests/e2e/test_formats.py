"""Text, Markdown, CSV, Prometheus and the node list, from saved reports."""

import csv
import html
import io
import json
import re
import shutil
import subprocess

import pytest
import sample_reports as samples
from markdown_it import MarkdownIt
from sample_reports import SAMPLES, show, with_text

every_sample = pytest.mark.parametrize("name", SAMPLES)

FORMATS = ("text", "json", "csv", "markdown", "prometheus", "html", "nodelist")
CONTROLS = "\x1b]0;title\x07\x1b[2J\r\n\t\x7f\x9b\u202e\u2028"
MARKUP = (
    "<b>x</b> *a* _b_ `c` [d](e) ![f](g) ~~h~~ &amp; a|b \\ www.example.com https://example.com ",
    "# ",
    "- ",
    "1. ",
    "> ",
    "```",
    "    ",
    "\n\n<script>",
)


def words(text):
    return " ".join(text.split())


def lines_of(text):
    return [words(line) for line in text.splitlines()]


def test_main_screen(gpugauge):
    lines = lines_of(show(gpugauge, samples.check(), "text"))
    assert lines[:2] == [
        "NVIDIA Sample 100 cuda:0 · driver 580.1",
        "Hopper 9.0 · 100 SMs × 128 = 12,800 cores · 400 tensor cores · 80 GiB HBM3",
    ]
    assert lines[4:12] == [
        f"Memory triad 1,800 GB/s 2,000 GB/s {'█' * 18} 90% ok",
        f"Host to GPU 24.0 GB/s 63.0 GB/s {'█' * 7}▋ 38% FAIL",
        "pageable 7.30 GB/s",
        f"FP32 50.0 TFLOP/s 51.2 TFLOP/s {'█' * 19}▌ 98% ok",
        "FP64 ERROR: the launch failed",
        f"Tensor BF16 700 TFLOP/s 800 TFLOP/s {'█' * 17}▌ 88% ok",
        f"sustained 600 TFLOP/s 800 TFLOP/s {'█' * 15} 75%",
        "Tensor FP8 unsupported: it has no FP8",
    ]
    assert samples.TRAFFIC in words(" ".join(lines))
    badges = [line for line in lines if line.startswith(("FAIL", "WARN", "note"))]
    assert badges == ["FAIL host-link-slow", "WARN pcie-narrow"]
    assert lines[-1] == "Failed. 1 failure (host-link-slow) and 1 warning (pcie-narrow)."


def test_lesser_figure_is_on_the_main_screen_when_it_is_bad(gpugauge):
    saved = samples.check()
    assert "Memory copy" not in show(gpugauge, saved, "text")
    assert "Memory copy" in show(gpugauge, saved, "text", "--verbose")
    saved["devices"][0]["measurements"]["memory.copy"]["verdict"] = "warn"
    assert "Memory copy" in show(gpugauge, saved, "text")


def test_binary_units_change_rates_alone(gpugauge):
    text = words(show(gpugauge, samples.bench(), "text", "--units", "iec"))
    assert "1,676 GiB/s 1,863 GiB/s" in text
    assert "50.0 TFLOP/s" in text
    assert "GB/s" not in text


def test_waterfall_runs_from_the_peak_to_the_figure(gpugauge):
    text = show(gpugauge, samples.check(), "text", "--why")
    lines = lines_of(re.sub("[▀-▟]", "", text))
    start = lines.index("Peak 2,000 GB/s 100%")
    assert lines[start + 1 : start + 8] == [
        "2,000 MHz x 2 x 4,000 / 8",
        "refresh -120 GB/s -6% measured",
        "Reads lose it.",
        "memory clock +20.0 GB/s +1% derived",
        "It is high.",
        "unexplained -100 GB/s -5%",
        "Measured 1,800 GB/s 90%",
    ]


def test_gap_with_no_cause_is_one_line_unless_the_figure_is_bad(gpugauge):
    saved = samples.check()
    figure = saved["devices"][0]["measurements"]["tensor.bf16"]
    figure["gap"] = [{"cause": "unexplained", "loss": 100e12}]
    assert "unexplained: Tensor BF16 -13%." in show(gpugauge, saved, "text", "--why")
    figure["verdict"] = "warn"
    assert "unexplained -100 TFLOP/s" in words(show(gpugauge, saved, "text", "--why"))


def test_each_figure_stands_under_the_tool_that_took_it(gpugauge):
    tools = {"read": "clpeak", "copy": "STREAM", "scale": "clpeak", "triad": "STREAM"}
    rows = {f"memory.{name}": samples.figure(1e9, tool=tool) for name, tool in tools.items()}
    text = show(gpugauge, samples.report("explain", devices=[samples.gpu(0, rows)]), "text")
    order = re.findall(r"Memory(?:; by)? (\w+)", text.split("\n\n", 1)[1])
    assert order == ["clpeak", "read", "scale", "STREAM", "copy", "triad"]


def test_like_devices_are_described_once_with_what_differs(gpugauge):
    devices = [samples.gpu(i) | {"notes": ["A common note."]} for i in range(4)]
    devices[0]["facts"] |= samples.facts(retired_pages=3)
    devices[1]["facts"] |= samples.facts(retired_pages=0, power_limit=300)
    devices[3]["peaks"]["fp32"]["value"] /= 2
    text = words(show(gpugauge, samples.report("info", devices=devices), "text"))
    assert "as for cuda:0, except Power limit 300 W Retired pages 0 NVIDIA" in text
    assert text.count("Memory bandwidth") == 3  # one lacks a fact, and one has another peak
    assert text.count("A common note.") == 1


@pytest.mark.parametrize("output_format", ["text", "markdown", "html"])
def test_note_that_several_devices_share_is_shown_once(gpugauge, output_format):
    findings = [
        samples.finding(name, severity, device=f"cuda:{i}")
        for i in range(3)
        for name, severity in (("ecc-overhead", "info"), ("pcie-narrow", "warn"))
    ]
    findings[4]["summary"] = "Another summary."
    devices = [samples.gpu(i, samples.main_figures()) for i in range(3)]
    text = show(
        gpugauge, samples.report("check", devices=devices, findings=findings), output_format
    )
    assert "cuda:0, cuda:1 · ecc-overhead" in text
    assert text.count("The summary of ecc-overhead.") == text.count("Another summary.") == 1
    assert text.count("The summary of pcie-narrow.") == 1
    assert "cuda:0, cuda:1, cuda:2 · pcie-narrow" in text


def test_figure_that_is_a_worst_case_says_so(gpugauge):
    rows = {"pattern.stride": samples.curve("Stride", "", [(1, 9e11), (32, 1e11)], peak=1e12)}
    text = show(gpugauge, samples.report("bench", devices=[samples.gpu(0, rows)]), "text")
    assert "10% at worst (Stride: 32)" in words(text)


def test_matrix_has_the_source_in_the_row(gpugauge):
    lines = lines_of(show(gpugauge, samples.topo(), "text"))
    assert "cuda:0 X !!4.00 18.0 18.0" in lines
    assert "cuda:1 26.0 X 18.0 18.0" in lines
    assert "└─ PCIe switch Gen4 x8 ◀ narrowest" in lines


def test_two_gpus_get_one_table_of_both_ways(gpugauge):
    saved = samples.topo(2)
    saved["links"][1]["measurements"]["peer.latency"] = {"status": "error", "reason": "it hung"}
    text = words(show(gpugauge, saved, "text"))
    assert "cuda:0 to cuda:1 cuda:1 to cuda:0" in text
    assert "Peer copy FAIL 4.00 GB/s 26.0 GB/s Peer latency 2.10 µs ERROR it hung" in text


def test_figure_that_passes_over_its_peak_is_explained(gpugauge):
    gap = [{"cause": "clock", "loss": -1e12, "basis": "measured", "evidence": "it boosts"}]
    rows = {"compute.fp32": samples.judged(11e12, 10e12, "FLOP/s", gap=gap)}
    text = show(gpugauge, samples.report("check", devices=[samples.gpu(0, rows)]), "text")
    assert "Why FP32 is at 110%: it boosts." in text


def test_nvlinks_are_told_under_the_tree(gpugauge):
    saved = samples.topo(2)
    assert "NVLink" not in show(gpugauge, saved, "text")
    for device in saved["devices"]:
        device["facts"] |= samples.facts(nvlinks=18, nvswitch_links=18)
    assert "on each GPU: 18 (all to an NVSwitch)." in show(gpugauge, saved, "text")
    saved["devices"][1]["facts"] |= samples.facts(nvlinks=0)
    assert "cuda:0 18 (all to an NVSwitch); cuda:1 none." in show(gpugauge, saved, "text")


def test_silent_hosts_do_not_crowd_out_the_other_findings(gpugauge):
    saved = samples.fleet() | {"groups": []}
    silent = [samples.finding("host-silent", "fail", host=f"n{i}", device=None) for i in range(30)]
    text = words(show(gpugauge, saved | {"findings": silent + saved["findings"]}, "text"))
    assert ", ".join(f"n{i}" for i in range(30)) + " · host-silent" in text
    assert "node9 cuda:0 · pcie-narrow" in text
    assert "Look at node10, node9." in words(show(gpugauge, saved, "text"))


def test_finding_names_its_log_when_there_are_several(gpugauge):
    findings = [samples.finding("no-driver", "fail", host=host, device=None) for host in "ab"]
    text = show(gpugauge, samples.report("explain", "fail", findings=findings), "text")
    assert "a · no-driver" in text and "b · no-driver" in text


def test_very_long_report_says_that_it_is_cut_and_keeps_its_failure(gpugauge):
    devices = [{"id": f"cuda:{i}"} for i in range(5000)]
    findings = [samples.finding("device-lost", "fail", device="cuda:4999")]
    saved = samples.report("check", "fail", devices=devices, findings=findings)
    text = show(gpugauge, saved, "text")
    assert text.startswith("This report is too long to show in full.")
    assert "cuda:4999 · device-lost" in text


def test_wide_matrix_is_split_and_loses_no_pair(gpugauge):
    text = show(gpugauge, samples.topo(16), "text")
    assert max(map(len, text.splitlines())) <= 80
    assert text.count("2.10") == 16 * 15


def test_memory_test_says_what_it_covered(gpugauge):
    text = words(show(gpugauge, samples.stress(), "text"))
    assert "78 GiB tested, 99% of what was free, patterns: 40, errors: none" in text
    assert text.endswith("Healthy. No error in 78 GiB of memory or in 5,000 checked results.")


def test_verbose_says_each_condition_once(gpugauge):
    saved = samples.check()
    conditions = {"pageable": True, "write_combined": True, "cycles": 271, "buffer_bytes": 3 << 20}
    next(iter(saved["devices"][0]["measurements"].values()))["conditions"] = conditions
    text = words(show(gpugauge, saved, "text", "--verbose"))
    assert "3 MiB buffers, pageable memory" in text
    assert "pageable memory, pageable memory" not in text
    assert text.count("write-combined memory") == text.count("271 cycles") == 1


def test_quiet_keeps_the_verdict_and_what_is_wrong(gpugauge):
    text = show(gpugauge, samples.check(), "text", "--quiet")
    assert "The summary of pcie-narrow." in text
    assert "Failed." in text
    assert "pageable" not in text
    assert "GB/s" not in text


@pytest.mark.parametrize("output_format", ["text", "markdown", "html"])
@pytest.mark.parametrize(
    ("members", "said"),
    [
        ({}, "There is no measured figure to judge."),
        ({"partial": True}, "This report is partial"),
        ({"incomplete": "the driver hung"}, "Incomplete: the driver hung."),
    ],
)
def test_run_without_evidence_says_so(gpugauge, output_format, members, said):
    saved = samples.report("check", "unknown", devices=[samples.gpu()], **members)
    text = words(show(gpugauge, saved, output_format))
    assert "No verdict" in text
    assert said in text
    assert "Healthy" not in text


@every_sample
@pytest.mark.parametrize("prefix", ["", "A long name " * 9, "w" * 200])
def test_text_fits_80_columns(gpugauge, name, prefix):
    for line in show(gpugauge, with_text(SAMPLES[name](), prefix), "text", "-v").splitlines():
        assert len(line) <= 80, line
        assert line == line.rstrip()


@every_sample
def test_colour_adds_nothing_to_the_words(gpugauge, name):
    coloured = show(gpugauge, SAMPLES[name](), "text", "--color", "always")
    assert "\x1b[" in coloured
    assert re.sub(r"\x1b\[[\d;]+m", "", coloured) == show(gpugauge, SAMPLES[name](), "text")


@every_sample
@pytest.mark.parametrize("output_format", [name for name in FORMATS if name != "json"])
def test_control_characters_reach_no_output(gpugauge, name, output_format):
    text = show(gpugauge, with_text(SAMPLES[name](), CONTROLS), output_format, "--verbose")
    assert not set(text) & (set(CONTROLS) - set("]0;title[2J\n"))


def with_numbers(value, number):
    if isinstance(value, dict):
        return {
            k: v if k in ("version", "depth") else with_numbers(v, number) for k, v in value.items()
        }
    if isinstance(value, list):
        return [with_numbers(item, number) for item in value]
    return number if type(value) in (int, float) else value


@every_sample
@pytest.mark.parametrize("number", [0, -1, 1e-300, 1e308])
def test_absurd_numbers_are_drawn_without_harm(gpugauge, tmp_path, name, number):
    outputs = [tmp_path / f"r.{end}" for end in ("txt", "md", "html", "csv", "prom")]
    saved = json.dumps(with_numbers(SAMPLES[name](), number))
    gpugauge("show", "-", "--verbose", *(f"--output={path}" for path in outputs), input=saved)
    for path in outputs:
        assert not re.search(r"\b(nan|inf)\b", path.read_text()), path.name


def markdown_tokens(text):
    for block in MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(text):
        yield block
        yield from block.children or []


@every_sample
@pytest.mark.parametrize("prefix", MARKUP)
def test_markdown_keeps_text_as_text(gpugauge, name, prefix):
    def structure(text):
        saved = with_text(SAMPLES[name](), text)
        tokens = list(markdown_tokens(show(gpugauge, saved, "markdown", "--verbose")))
        content = " ".join(token.content for token in tokens if token.type == "text")
        return [token.type for token in tokens if token.type != "text"], content

    plain, _ = structure("x" * len(prefix))
    kinds, content = structure(prefix)
    assert kinds == plain
    assert words(prefix + "1.0.0") in words(content)


def test_markdown_starts_with_the_verdict_and_has_real_tables(gpugauge):
    page = (
        MarkdownIt("commonmark").enable("table").render(show(gpugauge, samples.check(), "markdown"))
    )
    assert page.index("<strong>Failed.</strong>") < page.index("<li>") < page.index("<table>")
    cells = [html.unescape(cell) for cell in re.findall("<td[^>]*>(.*)</td>", page)]
    assert cells[:3] == ["Memory triad", "1,800 GB/s", "2,000 GB/s"]


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text), strict=True))


def test_csv_has_a_row_for_each_measurement(gpugauge):
    saved = samples.bench()
    rows = {row["measurement"]: row for row in rows_of(show(gpugauge, saved, "csv"))}
    assert list(rows) == list(saved["devices"][0]["measurements"])
    triad, failed = rows["memory.triad"], rows["compute.fp64"]
    assert (triad["host"], triad["device"], triad["verdict"]) == (samples.HOST, "cuda:0", "ok")
    assert (float(triad["value"]), triad["unit"], triad["share_of_peak"]) == (1.8e12, "B/s", "0.9")
    assert (failed["status"], failed["value"], failed["reason"]) == (
        "error",
        "",
        "the launch failed",
    )


def test_csv_names_both_ends_of_a_link(gpugauge):
    rows = rows_of(show(gpugauge, samples.topo(), "csv"))
    rates = {
        (row["device"], row["peer"]): float(row["value"])
        for row in rows
        if row["measurement"] == "peer.bandwidth"
    }
    assert (len(rates), rates["cuda:0", "cuda:1"], rates["cuda:1", "cuda:0"]) == (12, 4e9, 26e9)


@pytest.mark.parametrize("prefix", ["=1+1", "+1", "-1", "@SUM(1)", " =1", "\t=1", '",=1,"', "\n=1"])
@pytest.mark.parametrize("name", ["check", "topo", "fleet"])
def test_csv_has_no_formula(gpugauge, name, prefix):
    rows = rows_of(show(gpugauge, with_text(SAMPLES[name](), prefix), "csv"))
    assert rows
    for row in rows:
        assert None not in row and None not in row.values()
        assert row["name"].endswith(f"{prefix.strip()}NVIDIA Sample 100")
        assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in row.values())


def series_of(text):
    pairs = [line.rsplit(" ", 1) for line in text.splitlines() if not line.startswith("#")]
    assert len(dict(pairs)) == len(pairs), "a series is repeated"
    return {name: float(value) for name, value in pairs}


def test_prometheus_has_base_units_and_no_figure_for_a_failure(gpugauge):
    series = series_of(show(gpugauge, samples.check(), "prometheus"))
    host = f'host="{samples.HOST}"'
    triad = f'{{{host},device="cuda:0",measurement="memory.triad"}}'
    assert series[f"gpugauge_measured_bytes_per_second{triad}"] == 1.8e12
    assert series[f"gpugauge_share_of_peak_ratio{triad}"] == 0.9
    assert series[f'gpugauge_verdict{{{host},command="check",verdict="fail"}}'] == 1
    assert series[f'gpugauge_verdict{{{host},command="check",verdict="ok"}}'] == 0
    assert series[f'gpugauge_report_timestamp_seconds{{{host},command="check"}}'] == 1767323045
    assert [name.split("{")[0] for name in series if "compute.fp64" in name] == [
        "gpugauge_measurement_info"
    ]


def test_prometheus_counts_a_repeated_finding(gpugauge):
    saved = samples.check()
    saved["findings"] *= 2
    saved["devices"] *= 2
    series = series_of(show(gpugauge, saved, "prometheus"))
    assert [value for name, value in series.items() if "gpugauge_findings" in name] == [2, 2, 2]


@pytest.mark.skipif(not shutil.which("promtool"), reason="promtool is not installed")
@every_sample
@pytest.mark.parametrize("prefix", ["", '"} 1\n# \\ é,x="'])
def test_promtool_accepts_it(gpugauge, name, prefix):
    text = show(gpugauge, with_text(SAMPLES[name](), prefix), "prometheus")
    assert series_of(text)
    subprocess.run(["promtool", "check", "metrics"], input=text.encode(), check=True)


def test_nodelist_has_each_bad_node_once(gpugauge):
    saved = samples.fleet()
    assert show(gpugauge, saved, "nodelist") == "node9,node10\n"
    assert show(gpugauge, saved | {"findings": saved["findings"][-1:]}, "nodelist") == ""


@pytest.mark.parametrize("host", ["ALL", "gpu[1-99]", "a,b", "a b", "-n", "/etc/hosts"])
def test_nodelist_entry_stands_for_no_other_node(gpugauge, host):
    saved = samples.fleet() | {"findings": [samples.finding("outlier", "fail", host=host)]}
    entry = show(gpugauge, saved, "nodelist")
    assert re.fullmatch(r"\w+[\w.-]*\n", entry)
    assert "_" in entry


@every_sample
@pytest.mark.parametrize("output_format", FORMATS)
def test_anonymous_leaves_out_hosts_uuids_and_serials(gpugauge, name, output_format):
    saved = SAMPLES[name]()
    private = f"On gpu07, {samples.HOST}: {samples.UUID} ({samples.SERIAL}), /home/kim/run.json."
    saved["notes"] = [private]
    saved["devices"] = saved["devices"] or [samples.gpu()]
    saved["findings"].append(samples.finding("outlier", "warn", evidence=private))
    text = re.sub(r"\s", "", show(gpugauge, saved, output_format, "--anonymous", "--verbose"))
    assert text
    for secret in ("gpu07", "lab.example", "node9", "node10", "0a1b2c3d", samples.SERIAL, "kim"):
        assert secret not in text


def test_anonymous_keeps_hosts_apart_and_figures_whole(gpugauge):
    fleet = gpugauge.json("show", "-", "--anonymous", input=json.dumps(samples.fleet()))
    assert [item["host"] for item in fleet["findings"]] == ["host-4", "host-3", "host-4", "host-2"]

    saved = samples.check()
    device = gpugauge.json("show", "-", "--anonymous", input=json.dumps(saved))["devices"][0]
    assert device["measurements"] == saved["devices"][0]["measurements"]
    assert saved["devices"][0]["facts"].keys() - device["facts"].keys() == {"uuid", "serial"}


def test_anonymous_spares_a_card_whose_log_is_named_after_it(gpugauge):
    saved = samples.check() | {"host": "Sample", "notes": ["Sample has an NVIDIA Sample 100."]}
    notes = gpugauge.json("show", "-", "--anonymous", input=json.dumps(saved))["notes"]
    assert notes == ["host-1 has an NVIDIA Sample 100."]


def test_anonymous_comparison_keeps_its_columns_apart(gpugauge, tmp_path):
    files = ["kim's runs/first try", "kim's runs/second.json"]
    (tmp_path / "kim's runs").mkdir()
    for name in files:
        (tmp_path / name).write_text(json.dumps(samples.check()))
    text = words(gpugauge("compare", *files, "1070", "--anonymous").out)
    assert text.startswith("run-1 run-2 GeForce GTX 1070")
    assert "run-1 and run-2 are the same device" in text
    assert "kim" not in text


@pytest.mark.parametrize("name", ["bench", "topo"])
def test_the_drawings_in_markdown_take_no_colour(gpugauge, name):
    assert "\x1b" not in show(gpugauge, SAMPLES[name](), "markdown", "--color", "always")
