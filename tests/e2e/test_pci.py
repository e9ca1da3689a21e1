"""`info` on small sysfs trees, with and without a working driver."""

from pathlib import Path

import machines
import pytest
from machines import Machine

needs_pci_ids = pytest.mark.skipif(
    not Path("/usr/share/misc/pci.ids").exists(), reason="pci.ids is not installed"
)

SLOT, ON_CPU = "0000:01:00.0", "0000:00:02.0"
GTX_1070, K80, RTX_5060, INTEL = "10de:1b81", "10de:102d", "10de:2d05", "8086:3e92"
VGA, CONTROLLER_3D = 0x030000, 0x030200


class Sysfs:
    def __init__(self, root):
        self.root = root

    def write(self, path, text):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"{text}\n")

    def add(self, address, ids, driver=None, connectors=None, kind=VGA, revision="a1"):
        folder = f"sys/bus/pci/devices/{address}"
        vendor, device = ids.split(":")
        codes = {"vendor": vendor, "device": device, "class": f"{kind:06x}", "revision": revision}
        for name, code in codes.items():
            self.write(f"{folder}/{name}", f"0x{code}")
        self.write(f"{folder}/numa_node", -1)
        if driver:
            (self.root / folder / "driver").symlink_to(f"../../drivers/{driver}")
        for name, status in (connectors or {}).items():
            self.write(f"{folder}/drm/card1/card1-{name}/status", status)
        return self.root / folder


@pytest.fixture
def install(gpugauge, play):
    """Plays a machine's drivers, and returns its empty sysfs."""

    def with_sysfs(machine):
        play(machine)
        return Sysfs(Path(gpugauge.env["HWLOC_FSROOT"]))

    return with_sysfs


@pytest.fixture
def sysfs(install):
    return install(Machine([], cuda=False, nvml=False))


def said(report, finding_id):
    """All the text of each finding of this id."""
    return [
        " ".join(finding.get(part, "") for part in ("summary", "evidence", "advice"))
        for finding in report["findings"]
        if finding["id"] == finding_id
    ]


def fact(device, name):
    return device["facts"].get(name, {}).get("value")


def test_a_card_with_no_driver_is_named_and_given_its_figures(gpugauge, sysfs):
    sysfs.add(SLOT, GTX_1070)
    sysfs.add("0000:01:00.1", "10de:10f0", "snd_hda_intel", kind=0x040300)
    report = gpugauge.json("info")

    (card,) = report["devices"]
    assert (card["id"], card["name"]) == ("pci:0", "NVIDIA GeForce GTX 1070")
    assert (fact(card, "cores"), fact(card, "kernel_driver")) == (1920, "none")
    assert fact(card, "numa_node") is None
    assert card["peaks"]["memory"]["value"] == pytest.approx(256e9, rel=0.002)
    (no_driver,) = said(report, "no-driver")
    assert "No kernel driver holds" in no_driver
    assert "580 branch" in no_driver
    assert "580" in said(report, "driver-legacy")[0]
    assert "cannot be read" in said(report, "no-display")[0]

    gpugauge("info", "--strict", code=1)
    measured = gpugauge.json("check", code=3)
    assert [device["id"] for device in measured["devices"]] == ["pci:0"]
    assert not said(measured, "no-display")


@pytest.mark.parametrize(
    ("driver", "advice"), [("nouveau", "blacklist nouveau"), ("vfio-pci", "virtual machine")]
)
def test_another_kernel_driver_holds_it(gpugauge, sysfs, driver, advice):
    sysfs.add(SLOT, RTX_5060, driver)
    report = gpugauge.json("info")
    (no_driver,) = said(report, "no-driver")
    for part in (f"{driver} holds", advice, "open kernel modules"):
        assert part in no_driver
    assert not said(report, "driver-legacy")


def test_a_k80_is_two_gpus_without_outputs(gpugauge, sysfs):
    for address in ("0000:05:00.0", "0000:06:00.0"):
        sysfs.add(address, K80, kind=CONTROLLER_3D)
    report = gpugauge.json("info")
    assert [device["name"] for device in report["devices"]] == ["NVIDIA Tesla K80"] * 2
    assert said(report, "no-driver")[0].count("470") == 1
    assert len(said(report, "dual-gpu-board")) == 1
    (no_display,) = said(report, "no-display")
    assert "no display outputs" in no_display


def test_the_monitor_is_on_the_other_gpu(gpugauge, sysfs):
    sysfs.add(ON_CPU, INTEL, "i915", {"HDMI-A-1": "connected"})
    sysfs.add(SLOT, GTX_1070, "nouveau", {"DP-1": "disconnected", "HDMI-A-2": "disconnected"})
    report = gpugauge.json("info")
    assert fact(report["devices"][1], "connectors") == "DP-1 disconnected, HDMI-A-2 disconnected"
    (no_display,) = said(report, "no-display")
    assert "on another GPU" in no_display
    assert f"HDMI-A-1 of the Intel GPU at {ON_CPU}" in no_display
    assert "HDMI-A-2 disconnected" in " ".join(gpugauge("info").out.split())


@pytest.mark.parametrize(
    ("ids", "driver", "status", "mentioned"),
    [
        (INTEL, "i915", "connected", True),
        (INTEL, "i915", "disconnected", False),
        ("1a03:2000", "ast", "connected", False),
    ],
)
def test_check_mentions_only_a_monitor_on_another_gpu(
    gpugauge, sysfs, ids, driver, status, mentioned
):
    sysfs.add(ON_CPU, ids, driver, {"VGA-1": status})
    sysfs.add(SLOT, GTX_1070, "nouveau", {"DP-1": "disconnected"})
    assert ("no-display" in gpugauge(code=3).out) == mentioned


def test_a_card_with_a_monitor_has_no_finding(gpugauge, sysfs):
    sysfs.add(ON_CPU, INTEL, "i915", {"HDMI-A-1": "disconnected"})
    sysfs.add(SLOT, GTX_1070, "nouveau", {"DP-1": "connected"})
    assert not said(gpugauge.json("info"), "no-display")


def test_no_connector_detects_a_monitor(gpugauge, sysfs):
    sysfs.add("0000:00:01.0", "1af4:1050", "virtio-pci", {"Virtual-1": "connected"})
    sysfs.add(SLOT, GTX_1070, "nouveau", {"DP-1": "disconnected", "Writeback-1": "connected"})
    (no_display,) = said(gpugauge.json("info"), "no-display")
    assert "No connector of this GPU detects a monitor" in no_display
    assert "is detected" not in no_display


@pytest.mark.parametrize(
    ("path", "text", "certain"),
    [
        ("sys/module/nvidia_drm/parameters/modeset", "N", True),
        ("sys/module/nvidia/version", "580.95", True),
        ("proc/cmdline", "ro nvidia-drm.modeset=0 quiet", True),
        ("sys/module/nvidia_drm/refcnt", "1", False),
    ],
)
def test_modesetting_is_called_off_only_where_that_shows(gpugauge, sysfs, path, text, certain):
    sysfs.add(SLOT, GTX_1070, "nvidia")
    sysfs.write(path, text)
    report = gpugauge.json("info")
    (no_display,) = said(report, "no-display")
    assert ("Kernel modesetting is off" in no_display) == certain
    assert "nvidia-drm.modeset=1" in no_display
    assert fact(report["devices"][0], "modeset") is (False if certain else None)


def test_amds_revision_tells_its_cards_apart(gpugauge, sysfs):
    sysfs.add(SLOT, "1002:73bf", revision="c1")
    sysfs.add("0000:02:00.0", "1002:73bf", "amdgpu", revision="c3")
    report = gpugauge.json("info")
    names = [device["name"] for device in report["devices"]]
    assert names == ["AMD Radeon RX 6800 XT", "AMD Radeon RX 6800"]
    (no_driver,) = said(report, "no-driver")
    assert "6800 XT" in no_driver
    assert "NVIDIA" not in no_driver


@needs_pci_ids
def test_an_unlisted_card_gets_its_branch_from_its_chip(gpugauge, sysfs):
    sysfs.add(SLOT, "10de:0ffa")
    report = gpugauge.json("info")
    assert report["devices"][0]["name"] == "NVIDIA Quadro K600"
    assert not report["devices"][0].get("peaks")
    assert "470" in said(report, "driver-legacy")[0]


def test_a_card_that_nothing_knows_is_shown_by_its_id(gpugauge, sysfs):
    sysfs.add(SLOT, "10de:fff0")
    report = gpugauge.json("info")
    assert report["devices"][0]["name"] == "NVIDIA GPU 10de:fff0"
    assert said(report, "no-driver")
    assert not said(report, "driver-legacy")


def test_management_chips_virtual_adapters_and_npus_are_no_gpus(gpugauge, sysfs):
    sysfs.add("0000:02:00.0", "1a03:2000", "ast", {"VGA-1": "connected"})
    sysfs.add("0000:03:00.0", "1002:515e", "radeon")
    sysfs.add("0000:04:00.0", "1414:008e", "dxgkrnl", kind=CONTROLLER_3D)
    sysfs.add("0000:05:00.0", "8086:7d1d", "intel_vpu", kind=0x120000)
    sysfs.write("sys/bus/pci/devices/0000:06:00.0/class", "garbage")
    card = sysfs.add("0000:07:00.0", "10de:2235", kind=CONTROLLER_3D)
    (sysfs.add("0000:07:00.4", "10de:2235", kind=CONTROLLER_3D) / "physfn").symlink_to(card)

    report = gpugauge.json("info")
    assert [device["name"] for device in report["devices"]] == ["NVIDIA A40"]
    assert "VGA-1 of the display adapter at 0000:02:00.0" in said(report, "no-display")[0]


def test_a_driver_too_new_for_the_card_gets_the_branch_that_is_needed(gpugauge, install):
    install(Machine([])).add(SLOT, K80, kind=CONTROLLER_3D)
    (no_driver,) = said(gpugauge.json("info"), "no-driver")
    assert "needs NVIDIA's 470 branch" in no_driver


def test_a_working_card_is_listed_once_beside_those_without_a_driver(gpugauge, install):
    sysfs = install(Machine([machines.RTX_4090]))
    sysfs.add(ON_CPU, INTEL, "i915", {"DP-1": "disconnected"})
    sysfs.add("0000:1a:00.0", "10de:2684", "nvidia", {"DP-2": "connected"})
    sysfs.add("0000:2a:00.0", K80, kind=CONTROLLER_3D)

    report = gpugauge.json("info")
    assert [device["id"] for device in report["devices"]] == ["cuda:0", "pci:0", "pci:1"]
    assert fact(report["devices"][0], "connectors") == "DP-2 connected"
    assert {finding["device"] for finding in report["findings"]} == {"pci:1"}
    (no_driver,) = said(report, "no-driver")
    assert "470" in no_driver
