"""Another vendor's GPU, however sick, is never given NVIDIA's words or tools."""

import json
import re
from pathlib import Path

import pytest
from machines import Machine
from test_pci import Sysfs

NVIDIAS = re.compile(
    r"\bSMs?\b|\bXid\b|\bMIG\b|10de:|(?i:nvidia|nvml|nvrm|nvlink|cuda|\bwarp(?!_size))"
)
FORMATS = ("text", "markdown", "html", "csv", "prometheus", "json")
CARDS = [("AMD Instinct MI300X", 304, "1002:74a1"), ("AMD Radeon RX 6800 XT", 72, "1002:73bf")]
each_card = pytest.mark.parametrize(("name", "units", "pci_id"), CARDS)

SICK = {
    "ecc": True,
    "ecc_uncorrected": 3,
    "remap_pending": True,
    "recovery_action": "Reset",
    "power_limit": 100,
    "power_limit_default": 300,
    "throttle": "thermal, power-brake, application-clocks",
    "shared_bytes_per_sm": 65536,
    "registers_per_sm": 131072,
    "threads_per_sm": 2048,
    "memory_clock": 1e9,
    "l2_bytes": 4194304,
}


def slow_clpeak(name, units):
    return f"""Platform: AMD Accelerated Parallel Processing
  Device: {name}
    Compute units   : {units}
    Clock frequency : 2100 MHz

    Global memory bandwidth (GBPS)
      float   : 60.00

    Single-precision compute (GFLOPS)
      float   : 900.00

    Transfer bandwidth (GBPS)
      enqueueWriteBuffer         : 0.50
      enqueueReadBuffer          : 0.50
"""


def shown(gpugauge, *arguments, **options):
    """Runs it in every format, and returns the report and the text."""
    outputs = {}
    for form in FORMATS:
        result = gpugauge(*arguments, "--format", form, "--verbose", "--why", code=None, **options)
        assert result.code != 2, result.err
        outputs[form] = result.out
        lines = (result.out + result.err).splitlines()
        assert [line[:300] for line in lines if NVIDIAS.search(line)] == [], form
    return json.loads(outputs["json"]), outputs["text"]


def finding_ids(report):
    return {finding["id"] for finding in report["findings"]}


@each_card
def test_a_log_of_a_slow_card(gpugauge, name, units, pci_id):
    log = slow_clpeak(name, units)
    report, text = shown(gpugauge, "explain", "-", "--expect-gpus", 8, input=log)
    assert finding_ids(report) >= {"memory-slow", "compute-slow", "gpu-missing"}
    assert "amd-smi" in text and f"{units} compute units" in text


@each_card
def test_saved_reports_alone_compared_and_as_a_fleet(gpugauge, tmp_path, name, units, pci_id):
    report = gpugauge.json("explain", "-", input=slow_clpeak(name, units), code=None)
    (device,) = report["devices"]
    device["facts"] |= {key: {"value": value, "source": "log"} for key, value in SICK.items()}
    for host, limit_w in (("a", 100), ("b", 300), ("c", 300)):
        report["host"] = device["host"] = host
        device["facts"]["power_limit"]["value"] = limit_w
        (tmp_path / f"{host}.json").write_text(json.dumps(report))
    files = sorted(tmp_path.glob("?.json"))

    assert "Registers per compute unit" in shown(gpugauge, "show", files[0])[1]
    assert "Compute units" in shown(gpugauge, "compare", *files[:2])[1]
    fleet, _ = shown(gpugauge, "fleet", *files, "--expect-gpus", 8)
    assert finding_ids(fleet) >= {"gpu-missing", "power-limit-differs"}


@each_card
@pytest.mark.parametrize("driver", [None, "amdgpu", "vfio-pci"])
def test_a_card_that_only_the_bus_shows(gpugauge, play, name, units, pci_id, driver):
    play(Machine([], cuda=False, nvml=False))
    Sysfs(Path(gpugauge.env["HWLOC_FSROOT"])).add("0000:01:00.0", pci_id, driver, revision="c1")
    assert len(shown(gpugauge, "info")[0]["devices"]) == 1
    assert "no-driver" in finding_ids(shown(gpugauge, "check", "--expect-gpus", 8)[0])


@each_card
def test_the_catalogue(gpugauge, name, units, pci_id):
    assert "Compute units" in shown(gpugauge, "spec", name)[1]
