"""The machine's health: the driver's counters, sysfs, the round of peer copies, and lspci."""

import json

import pytest
from live import facts, findings
from machines import (
    FABRIC_IN_PROGRESS,
    H100,
    MIB,
    NV,
    RTX_4090,
    Machine,
    calls_in,
    fault,
)

GPU = "sys/bus/pci/devices/0000:1a:00.0"


def write(folder, files):
    for name, content in files.items():
        path = folder / "root" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else f"{content}\n".encode())


def status(report, check):
    return {each["status"] for each in report["checks"] if each["id"] == check}


def said(report, finding):
    return json.dumps([each for each in report["findings"] if each["id"] == finding])


@pytest.fixture
def run(gpugauge, play):
    def on(command, *gpus, files=None, **machine):
        write(play(Machine(list(gpus), host_bytes=100 * MIB, **machine)), files or {})
        return gpugauge.json(command, code=None)

    return on


@pytest.mark.parametrize(
    ("keys", "finding"),
    [
        ({"recovery_action": 1}, "reset-required"),
        ({"recovery_action": 9}, "reset-required"),
        ({"repair_pending": 1}, "reset-required"),
        ({"sram_over_threshold": 1}, "memory-errors"),
        ({"unrepairable": 1}, "memory-errors"),
        ({"remapped_rows": 8, "banks_without_spares": 1}, "memory-worn"),
        ({"pcie_fatal": 1}, "link-errors"),
        ({"fabric_state": FABRIC_IN_PROGRESS}, "fabric-not-ready"),
        ({"fabric_status": 10}, "fabric-not-ready"),
        ({"memory_c": 96, "memory_limit_c": 95}, "thermal-throttle"),
        ({"pcie_corrected": 9000, "nvlink_crc_errors": 9000, "nvlink_recoveries": 2}, None),
        ({"fan_percent": 0, "memory_c": 80, "memory_limit_c": 95, "bar_mib": 256}, None),
        ({"nvlinks": None, "fabric_state": FABRIC_IN_PROGRESS}, None),
    ],
)
def test_what_the_driver_knows(run, keys, finding):
    assert findings(run("info", NV.but(**keys))) == {finding} - {None}


def test_what_cannot_be_read_is_not_checked_and_what_does_not_apply_is_not_listed(run):
    report = run("check", H100.but(recovery_action=None, pcie_corrected=None, pcie_replays=None))
    assert status(report, "recovery") == status(report, "link-errors") == {"not-checked"}
    assert not status(report, "fabric") | status(report, "network")


def test_a_fabric_or_a_window_that_cannot_be_read_is_not_checked(run):
    report = run("info", NV.but(fabric_state=None, bar_mib=None))
    assert status(report, "fabric") == status(report, "bars") == {"not-checked"}


@pytest.mark.parametrize(
    ("counter", "verdict"), [("pcie_corrected", "warn"), ("nvlink_recoveries", "fail")]
)
def test_errors_that_rise_under_stress(gpugauge, play, counter, verdict):
    play(Machine([NV.but(rises={counter: 500})], host_bytes=100 * MIB))
    report = gpugauge.json("stress", "--time", "1s", code=None)
    assert (report["verdict"], findings(report)) == (verdict, {"link-errors"})


def test_cuda_error_802_blames_the_fabric(run):
    assert findings(run("check", NV, faults=[fault("cuInit", 802)])) == {"fabric-not-ready"}


@pytest.mark.parametrize(
    ("keys", "verdict"),
    [
        ({"rises": {"pcie_corrected": 5, "nvlink_replays": 5}}, "ok"),
        ({"rises": {"pcie_corrected": 500}}, "warn"),
        ({"rises": {"nvlink_crc_errors": 500}}, "warn"),
        ({"rises": {"nvlink_recoveries": 1}}, "fail"),
        (
            {
                "nvlink_recoveries": None,
                "nvlink5_recoveries": 0,
                "rises": {"nvlink5_recoveries": 1},
            },
            "fail",
        ),
    ],
)
def test_errors_that_rise_during_the_run(run, keys, verdict):
    report = run("check", NV, NV.but(**keys))
    assert report["verdict"] == verdict
    assert findings(report) == (set() if verdict == "ok" else {"link-errors"})


def on_bus(place=GPU, **files):
    card = {"class": "0x030200", "vendor": "0x10de", "device": "0x2330"}
    return {f"{place}/{name}": content for name, content in (card | files).items()}


@pytest.mark.parametrize(
    ("files", "alarms"),
    [
        ({"aer_dev_correctable": "RxErr 900\nTOTAL_ERR_COR 900"}, set()),
        ({"aer_dev_nonfatal": "CmpltTO 0\nUnsupReq 4\nTOTAL_ERR_NONFATAL 4"}, set()),
        ({"aer_dev_nonfatal": "CmpltTO 1\nUnsupReq 0\nTOTAL_ERR_NONFATAL 1"}, {"link-errors"}),
        ({"aer_dev_fatal": "DLP 1\nTOTAL_ERR_FATAL 1"}, {"link-errors"}),
    ],
)
def test_the_kernels_counts_of_pcie_errors(run, files, alarms):
    assert findings(run("info", H100, files=on_bus(**files))) == alarms


@pytest.mark.parametrize("assigned", [True, False])
def test_a_card_without_its_window_fails_beside_one_that_works(run, assigned):
    window = "0x2000000000 0x3fffffffff 0x14220c" if assigned else "0x0 0x0 0x0"
    resource = f"0x90000000 0x90ffffff 0x40200\n{window}\n" + "0x0 0x0 0x0\n" * 5
    config = bytes(0x14) + bytes([0x0C, 0, 0, 0, 0x24 * assigned]) + bytes(39)
    files = on_bus("sys/bus/pci/devices/0000:9a:00.0", resource=resource, config=config)
    report = run("check", H100, files=files)
    assert ("BAR1" in said(report, "bar-unassigned")) != assigned
    assert report["verdict"] == ("ok" if assigned else "fail")


def ports(*each):
    files = {}
    for number, changes in enumerate(each):
        port = {"state": "4: ACTIVE", "rate": "400 Gb/sec (4X NDR)", "link_layer": "InfiniBand"}
        port |= {"counters/link_downed": 0} | changes
        adapter = f"sys/class/infiniband/mlx5_{number}"
        files[f"{adapter}/board_id"] = port.pop("board", "MT_1")
        files |= {f"{adapter}/ports/1/{name}": text for name, text in port.items()}
    return files


UP, DOWN = {}, {"state": "1: DOWN", "rate": "10 Gb/sec (4X SDR)"}
SLOW, ETHERNET = {"rate": "200 Gb/sec (2X NDR)"}, {"link_layer": "Ethernet"}


@pytest.mark.parametrize(
    ("each", "words"),
    [
        ([UP, UP, UP, DOWN], "mlx5_3 is down"),
        ([UP, UP, UP, SLOW], "mlx5_3 runs at 200 Gb/s"),
        ([{"state": "2: INIT"}], "subnet manager"),
        ([DOWN | {"counters/link_downed": 1}], "has been up"),
        ([ETHERNET] * 7 + [ETHERNET | DOWN], "mlx5_7 is down"),
        ([UP, DOWN], None),
        ([DOWN, DOWN], None),
        ([UP | {"counters/link_downed": 3}], None),
        ([UP, UP, UP, ETHERNET | DOWN, ETHERNET | SLOW, SLOW | {"board": "MT_2"}], None),
    ],
)
def test_a_port_is_held_against_its_like(run, each, words):
    report = run("info", H100, files=ports(*each))
    assert findings(report) == ({"network-down"} if words else set())
    assert not words or words in said(report, "network-down")


@pytest.mark.parametrize("module", ["nvidia_peermem", "other"])
def test_missing_gpudirect_is_a_note(run, module):
    files = ports(UP) | {f"sys/module/{name}/refcnt": 0 for name in ("nvidia", module)}
    files["proc/driver/nvidia/version"] = "NVRM version: NVIDIA UNIX x86_64 Kernel Module  580.95"
    report = run("info", H100, files=files)
    assert not findings(report)
    assert ("GPUDirect" in said(report, "network-down")) == (module == "other")


def test_check_copies_between_every_pair_of_eight_and_stays_short(gpugauge, play):
    folder = play(Machine([NV] * 8, host_bytes=100 * MIB))
    text = gpugauge("check", "-o", "saved.json").out
    report = gpugauge.read("saved.json")
    assert status(report, "peer-copies") == status(report, "fabric") == {"passed"}
    assert [link["measurements"]["peer.bandwidth"]["verdict"] for link in report["links"]] == [
        "ok"
    ] * 56
    assert sum(call.name == "cuMemcpyPeerAsync" for call in calls_in(folder)) == 2 * 56
    assert "NV18" not in text


def test_a_corrupting_path_fails(run):
    report = run("check", NV, NV, NV, pairs={(2, 0): {"corrupts": True}})
    assert findings(report, "fail") == {"wrong-results"}


def test_a_slow_path_is_measured_again_and_a_small_bar_is_named_beside_it(run):
    card = H100.but(bar_mib=256)
    report = run("check", card, card, pairs={(0, 1): {"rate": 2e9}})
    assert findings(report) == {"peer-slow"}
    assert "Resizable BAR" in said(report, "peer-slow")
    rows = [link["measurements"]["peer.bandwidth"] for link in report["links"]]
    assert ["first_value" in row["conditions"] for row in rows] == [True, False]


def test_cards_without_peer_access_get_no_alarm_and_their_data_is_checked(run):
    report = run("check", RTX_4090, RTX_4090, every_pair={"access": False})
    assert report["verdict"] == "ok"
    assert report["links"][0]["measurements"]["peer.bandwidth.staged"]["status"] == "ok"


def test_fleet_names_the_counts_that_stand_out(gpugauge, run):
    text = json.dumps(run("check", H100))
    for number, count in enumerate([0, 12, 40, 7, 90_000]):
        report = json.loads(text)
        report["host"] = report["devices"][0]["host"] = f"n{number}"
        report["devices"][0]["facts"]["ecc_corrected"]["value"] = count
        (gpugauge.folder / f"n{number}.json").write_text(json.dumps(report))
    fleet = gpugauge.json("fleet", ".")
    assert [each["host"] for each in fleet["findings"] if each["id"] == "count-stands-out"] == [
        "n4"
    ]


@pytest.mark.parametrize(
    ("old", "new", "alarm"),
    [
        ("", "", None),
        ("Width x16 (ok)", "Width x8 (downgraded)", "pcie-narrow"),
        ("8GT/s (ok), Width x16", "2.5GT/s (downgraded), Width x16", None),
        ("382800000000", "<unassigned>", "bar-unassigned"),
        ("DLP-", "DLP+", "link-errors"),
        ("(rev a1)", "(rev ff)", "device-lost"),
    ],
)
def test_lspci_is_read_for_its_gpus_alone(gpugauge, fixtures, old, new, alarm):
    text = (fixtures / "logs/lspci.txt").read_text().replace(old, new)
    report = gpugauge.json("explain", "-", input=text, code=None)
    assert [facts(report)["pci_id"]] == ["10de:1db4"] * len(report["devices"])
    assert findings(report) == {alarm} - {None}
    assert "at 1 of the 1 ports" in " ".join(report["notes"])


def test_lspci_joins_nvidia_smi_by_address_whatever_it_calls_the_card(gpugauge, fixtures):
    smi = (fixtures / "logs/smi.txt").read_text()
    alone = gpugauge.json("explain", "-", input=smi, code=None)
    lspci = (fixtures / "logs/lspci.txt").read_text().replace("[10de:1db4] ", "")
    lspci = lspci.replace("3b:00.0", facts(alone)["pci_address"])
    both = gpugauge.json("explain", "-", input=lspci + smi, code=None)
    assert {each["name"] for each in both["devices"]} == {each["name"] for each in alone["devices"]}
    assert len(both["devices"]) == len(alone["devices"])


def test_the_link_of_a_radeon_is_that_of_the_switch_on_its_chip(gpugauge):
    maker, best = "Advanced Micro Devices, Inc. [AMD/ATI]", "LnkCap: Speed 16GT/s, Width x16"
    text = f"""01:00.0 PCI bridge: {maker} Navi 10 XL Upstream Port of PCI Express Switch
        {best}\nLnkSta: Speed 16GT/s, Width x4 (downgraded)
        03:00.0 VGA compatible controller: {maker} Navi 21 [Radeon RX 6800]
        {best}\nLnkSta: Speed 16GT/s, Width x16\n\n"""
    assert facts(gpugauge.json("explain", "-", input=text))["pcie_width"] == 4
