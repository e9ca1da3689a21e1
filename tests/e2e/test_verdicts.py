"""Sick machines that must not pass, and healthy ones that must not be accused."""

import machines as m
import pytest
from live import findings, rows
from machines import H100, MIB, NV, Machine, fault, to_switch
from sysfs_tree import HostBridge, Tree, gpu, switch

CAP_AT_120_W = {"throttle": m.POWER_CAP, "power_mw": 120_000}
PLATFORM_AT_200_W = {  # as a rented H200 was found
    "power_limit_mw": 200e3,
    "set_power_limit_mw": 700e3,
    "under_load": {"throttle": m.POWER_CAP, "power_mw": 220_000},
}
AT_1260 = H100.but(running_mhz=1260)


def machine(*gpus, **options):
    return Machine(list(gpus), host_bytes=100 * MIB, **options)


def alarms(report):
    return {
        (finding["id"], finding["severity"], finding.get("device"))
        for finding in report["findings"]
        if finding["severity"] != "info"
    }


def finding(report, name):
    return next(each for each in report["findings"] if each["id"] == name)


def check(report, name, device="cuda:0"):
    (found,) = (c for c in report["checks"] if c["id"] == name and c.get("device") == device)
    return found


def copies(share, generation=5):
    rate = share * m.LANE_RATES[generation] * 16
    return {"rates": {"to_gpu": rate, "to_host": rate}}


SICK = {
    "a cap at 120 W of 700": (
        machine(H100.but(running_mhz=735, under_load=CAP_AT_120_W)),
        "clock-low",
        "fail",
    ),
    "735 MHz without NVML": (machine(H100.but(running_mhz=735), nvml=False), "clock-low", "fail"),
    "1,260 MHz for no reason": (machine(AT_1260), "clock-low", "warn"),
    "1,260 MHz, locked": (machine(AT_1260.but(under_load={"throttle": 2})), "clock-low", "warn"),
    "345 MHz": (machine(H100.but(running_mhz=345)), "clock-low", "fail"),
    "an A100 at 1,100 MHz": (machine(m.A100.but(running_mhz=1100)), "clock-low", "warn"),
    "a T4 at 300 MHz": (machine(m.T4.but(running_mhz=300)), "clock-low", "fail"),
    "no link up": (machine(*[NV.but(nvlinks=to_switch(0))] * 2), "nvlink-down", "fail"),
    "12 links up, alone": (machine(NV.but(nvlinks=to_switch(12))), "nvlink-down", "fail"),
    "slow memory beside an idle process": (
        machine(H100.but(memory_scale=0.5, neighbour="idle")),
        "memory-slow",
        "fail",
    ),
    "an RTX 4090 of 12 GiB": (
        machine(m.RTX_4090.but(memory_gib=11.8)),
        "memory-size-differs",
        "warn",
    ),
    "copies at half the link": (machine(H100.but(**copies(0.5))), "host-link-slow", "warn"),
    "slow copies with replays": (
        machine(H100.but(**copies(0.3), replays_rise=1)),
        "host-link-slow",
        "fail",
    ),
    "a platform's limit that costs the base clock": (
        machine(H100.but(**PLATFORM_AT_200_W, running_mhz=1200)),
        "power-capped",
        "warn",
    ),
    "the same, so that the memory starves": (
        machine(H100.but(**PLATFORM_AT_200_W, running_mhz=345, memory_scale=0.5)),
        "power-capped",
        "fail",
    ),
    "a hot T4 at 270 MHz": (
        machine(
            m.T4.but(
                running_mhz=270,
                under_load={"throttle": m.POWER_CAP | m.THERMAL, "temperature_c": 92},
            )
        ),
        "thermal-throttle",
        "fail",
    ),
    "a T4 at x4": (machine(m.T4.but(link=(3, 4))), "pcie-narrow", "warn"),
    "a limit that a user lowered": (
        machine(H100.but(power_limit_mw=400e3)),
        "power-capped",
        "warn",
    ),
}


@pytest.mark.parametrize("name", SICK)
def test_sick_machine_gets_its_finding_and_no_other(gpugauge, play, name):
    sick, wanted, severity = SICK[name]
    play(sick)
    report = gpugauge.json(code=int(severity == "fail"))
    assert {alarm[:2] for alarm in alarms(report)} == {(wanted, severity)}
    assert report["verdict"] == severity
    worst = {"warn": "warned", "fail": "failed"}[severity]
    assert worst in {each["status"] for each in report["checks"]}


def test_no_row_is_ok_beside_a_finding_about_it(gpugauge, play):
    play(machine(AT_1260.but(link=(5, 4))))
    verdicts = {name: row.get("verdict") for name, row in rows(gpugauge.json()).items()}
    assert verdicts["compute.fp32"] == verdicts["transfer.h2d.pinned"] == "warn"
    assert verdicts["memory.triad"] == "ok"


def test_low_clocks_in_the_majority_are_each_named(gpugauge, play):
    play(machine(*[AT_1260] * 5, *[H100] * 3))
    named = {device for name, _, device in alarms(gpugauge.json()) if name == "clock-low"}
    assert named == {f"cuda:{index}" for index in range(5)}


@pytest.mark.parametrize(
    ("bit", "word"),
    [(m.BOARD_LIMIT, "board-limit"), (m.RELIABILITY, "reliability"), (0x800, "0x800")],
)
def test_every_throttle_bit_is_named(gpugauge, play, bit, word):
    play(machine(m.RTX_4090.but(running_mhz=1400, under_load={"throttle": bit})))
    assert word in finding(gpugauge.json(), "clock-low")["evidence"]


@pytest.mark.parametrize("status", [999, 8, 15])
def test_gpu_that_nvml_cannot_open_is_lost(gpugauge, play, status):
    play(machine(H100, H100, faults=[fault("nvmlDeviceGetHandleByIndex*", status, gpu=1)]))
    report = gpugauge.json(code=3)
    assert (report["verdict"], findings(report)) == ("fail", {"device-lost"})


def test_gpu_that_may_not_be_opened_is_not_lost(gpugauge, play):
    play(machine(H100, H100, faults=[fault("nvmlDeviceGetHandleByIndex*", 4, gpu=1)]))
    assert gpugauge.json()["verdict"] == "ok"


@pytest.mark.parametrize(("status", "wanted"), [(1, "not-measured"), (226, "device-lost")])
def test_gpu_that_runs_no_kernel_does_not_pass(gpugauge, play, status, wanted):
    play(machine(H100, H100, faults=[fault("cuLaunchKernel", status, gpu=1)]))
    report = gpugauge.json(code=3)
    assert {(name, device) for name, _, device in alarms(report)} == {(wanted, "cuda:1")}
    assert check(report, "compute-rate", "cuda:0")["status"] == "passed"
    assert check(report, "compute-rate", "cuda:1")["status"] == "not-checked"


def test_hung_gpu_is_in_the_nodelist(gpugauge, play):
    play(machine(H100, faults=[fault("cuLaunchKernel", "hang")]))
    options = {"env": {"GPUGAUGE_HOST": "gpu7"}, "code": 3}
    assert gpugauge("--timeout", "1s", "--format", "nodelist", **options).out == "gpu7\n"


@pytest.mark.parametrize(
    ("command", "up", "sick"),
    [
        ("check", 0, 1),
        ("check", 12, 3),
        ("check", 0, 8),
        ("check", 12, 8),
        ("topo --measure", 0, 8),
    ],
)
def test_nvlinks_down_on_some_or_all_of_eight(gpugauge, play, command, up, sick):
    pairs = {"rate": 370e9 * up / 18 or 40e9} if sick == 8 else {"rate": 370e9}
    play(machine(*[NV.but(nvlinks=to_switch(up))] * sick, *[NV] * (8 - sick), every_pair=pairs))
    named = {a for a in alarms(gpugauge.json(*command.split(), code=1)) if a[0] == "nvlink-down"}
    assert named == {("nvlink-down", "fail", f"cuda:{index}") for index in range(sick)}


@pytest.mark.parametrize(
    ("changes", "wanted"),
    [
        ({"running_mhz": 495, "under_load": {"throttle": m.POWER_BRAKE}}, "power-brake"),
        ({"link": (5, 4)}, "pcie-narrow"),
        ({"running_mhz": 735}, "clock-low"),
        ({"memory_scale": 0.3, "under_load": {"memory_mhz": 810}}, "memory-slow"),
    ],
)
def test_busy_neighbour_excuses_only_rates(gpugauge, play, changes, wanted):
    play(machine(H100.but(neighbour="busy", **changes)))
    report = gpugauge.json(code=None)
    assert findings(report) == {"gpu-busy", wanted}


def test_old_slot_among_new_ones(gpugauge, play):
    play(machine(*[H100] * 7, H100.but(link=(1, 16))))
    assert alarms(gpugauge.json()) == {("pcie-old-generation", "warn", "cuda:7")}


BRIDGELESS = m.RTX_3090.but(nvlinks=[None] * 4)
HEALTHY = {
    "a host at 63% of the link": (
        machine(H100.but(**copies(0.63)), virtual=True),
        "host-link-slow",
    ),
    "a B300 whose host is hidden": (machine(m.B300.but(**copies(57.7 / 63))), None),
    "confidential computing": (
        machine(H100.but(**copies(0.06)), confidential=True),
        "confidential-computing",
    ),
    "a T4 at x8": (machine(m.T4.but(link=(3, 8)), virtual=True), "pcie-narrow"),
    "an A10G at x8": (machine(m.A10G.but(link=(4, 8))), "pcie-narrow"),
    "an L40S at x8": (machine(m.L40S.but(link=(4, 8))), "pcie-narrow"),
    "an RTX 4090 of 48 GiB": (machine(m.RTX_4090.but(memory_gib=47.4)), "memory-size-differs"),
    "RTX 3090s of unlike boost": (
        machine(*(m.RTX_3090.but(running_mhz=mhz) for mhz in (1755, 1980, 1980))),
        None,
    ),
    "T4s at their cap": (
        machine(*(m.T4.but(running_mhz=mhz) for mhz in (975, 1110, 1125, 1140))),
        "power-capped",
    ),
    "a T4 without NVML": (machine(m.T4.but(running_mhz=800), nvml=False), None),
    "a Quadro GV100": (machine(m.GV100), None),
    "a GTX 970": (machine(m.GTX_970), None),
    "a GB200": (machine(m.GB200), None),
    "one module in a virtual machine": (machine(NV.but(nvlinks=to_switch(0)), virtual=True), None),
    "cards with no bridge": (machine(BRIDGELESS, BRIDGELESS), None),
}


@pytest.mark.parametrize("name", HEALTHY)
def test_healthy_machine_gets_a_note_at_most(gpugauge, play, name):
    healthy, note = HEALTHY[name]
    play(healthy)
    report = gpugauge.json()
    assert (report["verdict"], alarms(report)) == ("ok", set())
    assert note is None or note in findings(report, "info")
    assert not any("reseat" in each.get("advice", "") for each in report["findings"])


def test_slow_host_is_blamed_and_the_card_is_called_sound(gpugauge, play):
    play(machine(H100.but(rates={"to_gpu": 35e9, "to_host": 27e9}), virtual=True))
    report = gpugauge.json()
    assert alarms(report) == {("host-link-slow", "warn", "cuda:0")}
    assert "the card is sound" in finding(report, "host-link-slow")["summary"]


def test_share_of_a_gpu_is_not_judged(gpugauge, play):
    play(machine(m.VGPU, virtual=True))
    report = gpugauge.json()
    assert not alarms(report) and "vgpu" in findings(report, "info")
    assert not any("verdict" in row for row in rows(report).values())
    assert check(report, "memory-rate")["status"] == "not-checked"


def test_limit_of_the_platform_is_named_as_such(gpugauge, play):
    play(machine(H100.but(power_limit_mw=500e3, set_power_limit_mw=700e3)))
    capped = finding(gpugauge.json(), "power-capped")
    assert capped["severity"] == "info" and "management controller" in capped["summary"]
    assert "-pl" not in capped["advice"]


@pytest.mark.parametrize(
    ("card", "uplink", "wanted"),
    [
        (m.B300.but(**copies(57.7 / 63)), (5, 16), set()),
        (H100.but(link_scale=0.25), (5, 4), {"pcie-narrow"}),
    ],
)
def test_copies_are_held_against_the_narrowest_hop(gpugauge, play, card, uplink, wanted):
    slot = gpu(card.pci_id, generation=card.generation)
    tree = [HostBridge(0, [switch(slot, generation=card.generation, trained=uplink)])]
    root = Tree(gpugauge.folder / "root", tree)
    play(machine(card.but(pci_address=slot.address)))
    report = gpugauge.json(env=root.env)
    assert findings(report) == wanted
    floor = rows(report)["transfer.h2d.pinned"]["floor"]
    assert floor == pytest.approx(0.7 * m.LANE_RATES[uplink[0]] * uplink[1], rel=0.01)


def test_what_the_platform_lacks_is_stated_and_is_no_alarm(gpugauge, play):
    play(machine(H100, nvml=False))
    report = gpugauge.json()
    assert report["verdict"] == "ok"
    assert check(report, "cooling")["status"] == "not-checked"
    assert "cooling" in " ".join(gpugauge().out.split()).split("Not checked:")[1]
