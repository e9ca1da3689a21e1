"""The JSON Schema. Every test that reads a report also holds it against the schema."""

import json

import jsonschema
import pytest
from conftest import report_schema
from sample_reports import SAMPLES


def test_schema_is_valid():
    jsonschema.Draft202012Validator.check_schema(report_schema().schema)


@pytest.mark.parametrize("name", SAMPLES)
def test_report_is_written_back_as_it_was_read(gpugauge, name):
    first = gpugauge("show", "-", "--json", input=json.dumps(SAMPLES[name]()))
    assert first.report["command"] == name
    assert gpugauge("show", "-", "--json", input=first.out).out == first.out


def test_saved_version_1_report_opens_and_loses_nothing(gpugauge, fixtures):
    """The fixture is `bench all` on a real H100. It never changes: every release must open it."""
    path = fixtures / "report-version-1.json"
    assert gpugauge.json("show", path) == json.loads(path.read_text())

    lines = [" ".join(line.split()) for line in gpugauge("show", path).out.splitlines()]
    assert lines[0].startswith("NVIDIA H100 80GB HBM3")
    assert any(line.startswith("Memory read 3,225 GB/s 3,352 GB/s") for line in lines)
    assert lines[-1].startswith("Healthy.")
    assert gpugauge.json("compare", path, "1070")["comparison"]
    assert gpugauge.json("fleet", path)["groups"][0]["device_count"] == 1


@pytest.mark.parametrize(
    "wrong",
    [
        {"status": "ok", "unit": "B/s"},
        {"status": "ok", "value": 1, "unit": "GB/s"},
        {"status": "ok", "value": -1, "unit": "B/s"},
        {"status": "skipped"},
        {"status": "error", "reason": "it failed", "value": 0},
        {"status": "ok", "value": 1, "unit": "B/s", "gap": [{"cause": "ecc", "loss": 1}]},
    ],
)
def test_schema_refuses_a_measurement_that_breaks_the_rules(wrong):
    saved = SAMPLES["check"]()
    assert report_schema().is_valid(saved)
    saved["devices"][0]["measurements"]["memory.read"] = wrong
    assert not report_schema().is_valid(saved)
