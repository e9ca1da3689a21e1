"""How checks are shown, and what they mean for the node list and the exit code."""

import json
import random
import re

import pytest
import sample_reports as samples
from sample_reports import GB, HOST, examined, show

NO_SENSORS = "the driver's sensors cannot be read"


def machine(verdict="ok", checks=(), **members):
    triad = samples.judged(1800 * GB, 2000 * GB)
    devices = [samples.gpu(i, {"memory.triad": triad}) for i in (0, 1)]
    passed = [examined("memory-rate", device=device["id"]) for device in devices]
    return samples.report("check", verdict, devices=devices, checks=[*passed, *checks], **members)


def undone(name, device="cuda:0", reason=NO_SENSORS, **more):
    return examined(name, "not-checked", device, reason=reason, **more)


def text_of(gpugauge, saved, *options):
    return " ".join(show(gpugauge, saved, "text", *options).split())


def test_last_line_says_what_was_not_checked(gpugauge):
    checks = [undone(name, gpu) for gpu in ("cuda:0", "cuda:1") for name in ("cooling", "power")]
    checks += [examined("nvlink"), undone("nvlink", "cuda:1", "hidden"), undone("new", reason="x")]
    text = text_of(gpugauge, machine(checks=checks))
    assert "3 checks passed." in text
    assert text.endswith(
        f"Not checked: power and cooling ({NO_SENSORS}); NVLink on cuda:1 (hidden); new (x)."
    )


def test_report_without_checks_keeps_its_sentence(gpugauge):
    saved = machine()
    del saved["checks"]
    text = text_of(gpugauge, saved, "--verbose")
    assert text.endswith("Both judged figures are normal for this hardware.")
    assert "passed" not in text


def test_table_and_gauge_list_every_check(gpugauge):
    saved = machine(checks=[examined("nvlink", "failed"), undone("nvlink", "cuda:1", "hidden")])
    table = "memory speed passed all 2 NVLink FAIL cuda:0 NVLink not checked cuda:1: hidden"
    assert table in text_of(gpugauge, saved, "--verbose")
    assert table in " ".join(re.sub("<[^>]*>", " ", show(gpugauge, saved, "html")).split())
    gauge = f'gpugauge_check{{host="{HOST}",device="cuda:0",check="nvlink",status="failed"}} 1'
    assert gauge in show(gpugauge, saved, "prometheus").splitlines()


@pytest.mark.parametrize(
    ("checks", "rows", "word"),
    [
        ([undone("clock", "cuda:1")], {}, "ok"),
        ([undone("clock", "cuda:1", needed=True)], {}, "not checked: the clock"),
        ([examined("clock", "failed", "cuda:1")], {}, "FAIL the clock"),
        ([], {"compute.fp32": {"status": "error", "reason": "x"}}, "a measurement ended in"),
    ],
)
def test_overview_takes_its_word_from_the_device(gpugauge, checks, rows, word):
    saved = machine(checks=checks)
    saved["devices"][1]["measurements"] |= rows
    overview = text_of(gpugauge, saved)
    assert f"cuda:0 1,800 ok cuda:1 1,800 {word}" in overview


@pytest.mark.parametrize(
    ("members", "drained"),
    [
        ({}, False),
        ({"checks": [undone("power")]}, False),
        ({"checks": [undone("clock", needed=True)]}, True),
        ({"checks": [examined("clock", "warned")]}, True),
        ({"checks": [examined("clock", "failed")]}, True),
        ({"partial": True}, True),
        ({"incomplete": "cuda:0 hung"}, True),
    ],
)
def test_nodelist(gpugauge, members, drained):
    assert show(gpugauge, machine(**members), "nodelist") == (f"{HOST}\n" if drained else "")


def test_nodelist_names_the_partial_one_of_several_older_reports(gpugauge, tmp_path):
    for host, members in (("good1", {}), ("hung2", {"partial": True})):
        saved = samples.report("check", devices=machine()["devices"], **members)
        (tmp_path / f"{host}.json").write_text(json.dumps(saved).replace(HOST, host))
    result = gpugauge("explain", "good1.json", "hung2.json", "--format", "nodelist", code=3)
    assert result.out == "hung2\n"


@pytest.mark.parametrize(("needed", "code"), [({}, 0), ({"needed": True}, 3)])
def test_strict_does_not_pass_without_a_needed_check(gpugauge, needed, code):
    saved = json.dumps(machine("unknown", [undone("clock", **needed)]))
    gpugauge("explain", "-", input=saved)
    gpugauge("explain", "-", "--strict", input=saved, code=code)


@pytest.mark.parametrize("older", [False, True])
def test_ok_is_never_drawn_short_of_the_healthy_mark(gpugauge, older):
    chance, devices, marked = random.Random(1), [], 0
    for index in range(200):
        value = chance.uniform(1300, 1600) * GB
        row = samples.judged(value, 2000 * GB, verdict="ok" if value >= 1425 * GB else "warn")
        row |= {} if older else {"healthy_from": 1425 * GB}
        marked += not (older and 1425 * GB <= value < row["floor"])
        devices.append(samples.gpu(index, {"memory.triad": row}))

    page = show(gpugauge, samples.report("check", devices=devices), "html")
    bars = re.findall(r'width="([\d.]+)%"[^>]*><rect class="notch" x="([\d.]+)%"(.*?)</tr>', page)
    assert len(bars) == marked
    assert all((float(end) >= float(mark)) == (">ok<" in rest) for end, mark, rest in bars)
    words = re.findall(r"healthy from ([\d,]+)", page)
    assert words == ["1,500" if older else "1,425"] * 2 * marked


@pytest.mark.parametrize("verdict", ["ok", "unknown"])
def test_merged_report_without_checks_keeps_its_doubt(gpugauge, verdict):
    old = json.loads(json.dumps(machine(verdict)).replace(HOST, "old"))
    del old["checks"]
    for name, saved in {"new.json": machine(), "old.json": old}.items():
        (gpugauge.folder / name).write_text(json.dumps(saved))
    merged = gpugauge.json("explain", "new.json", "old.json")
    assert merged["verdict"] == verdict
    doubted = [check["host"] for check in merged["checks"] if check.get("needed")]
    assert doubted == (["old"] if verdict == "unknown" else [])
