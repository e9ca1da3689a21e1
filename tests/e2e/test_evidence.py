"""The facts that the rules rest on, as the drivers and sysfs give them."""

import pytest
from live import QUICK, facts, findings, peak, rows
from machines import (
    A10G,
    A100,
    B300,
    GB200,
    GTX_970,
    GV100,
    H100,
    H100_SLICE,
    L40S,
    NV,
    RTX_3090,
    RTX_4090,
    T4,
    V100,
    VGPU,
    Machine,
    fault,
    to_switch,
)
from pytest import approx
from sysfs_tree import AMD, INTEL, HostBridge, Tree, gpu, switch

HOP = ("hop_generation", "hop_width", "hop_width_max", "hop_address")
LINK = ("pcie_generation_max", "pcie_generation_host", "pcie_generation_card", "pcie_width")


def pick(found, names):
    return tuple(found.get(name) for name in names)


@pytest.fixture
def run(gpugauge, play):
    def on(cards, *command, **machine):
        play(Machine(cards, **machine))
        return gpugauge.json(*command or ["info"], code=None)

    return on


@pytest.fixture
def on_bus(gpugauge, play, tmp_path):
    """The facts of the GPU `slot`, below `top`. With no `card`, it has no driver."""

    def read(slot, top, card=None, generation=5, files=(), **tree):
        root = Tree(tmp_path / "root", [HostBridge(0, [top], generation)], **tree)
        for function, name, text in files:
            (root.root / "sys/bus/pci/devices" / function.address / name).write_text(text)
        cards = [card.but(pci_address=slot.address)] if card else []
        play(Machine(cards, cuda=bool(card), nvml=bool(card)))
        return facts(gpugauge.json("info", env=root.env, code=None))

    return read


@pytest.mark.parametrize(
    ("card", "expected"),
    [
        (NV, (18, 18, 18)),
        (NV.but(nvlinks=to_switch(12)[::-1]), (12, 12, 18)),
        (NV.but(nvlinks=to_switch(0)), (0, None, 18)),
        (V100.but(nvlinks=[{"end": "gpu"}] * 6), (6, None, 6)),
        (H100, (None, None, 18)),
        (H100_SLICE.but(nvlinks=to_switch(0)), (None, None, None)),
        (RTX_4090, (None, None, None)),
    ],
)
def test_nvlinks(run, card, expected):
    assert pick(facts(run([card])), ("nvlinks", "nvswitch_links", "nvlinks_card")) == expected


def test_a_link_that_cannot_be_read_is_not_down(run):
    assert "nvlinks" not in facts(run([NV], faults=[fault("*NvLinkState", 999, after=3, times=1)]))


def test_like_gpus_are_counted_whatever_is_selected(run):
    report = run([NV, NV, T4, NV], "info", "--device", "cuda:1,cuda:2")
    assert [facts(report, index)["like_gpus"] for index in (0, 1)] == [3, 1]


def test_the_limit_that_was_set_and_the_one_enforced(run):
    found = facts(run([H100.but(power_limit_mw=400_000, set_power_limit_mw=600_000)]))
    assert pick(found, ("power_limit", "power_limit_set", "power_limit_default")) == (400, 600, 700)


@pytest.mark.parametrize("on", [False, True])
def test_a_confidential_virtual_machine(run, on):
    report = run([H100], virtual=on, confidential=on)
    assert ("virtual_machine" in report.get("facts", {})) == on
    assert pick(facts(report), ("confidential_computing", "vgpu")) == (on or None, None)


def test_a_vgpu_under_its_cards_name_is_no_fake(run):
    report = run([VGPU.but(name=A100.name, sms=28, bus_bits=1280)])
    assert facts(report)["vgpu"] and not findings(report)


@pytest.mark.parametrize(
    ("name", "shared"),
    [
        *((name, True) for name in ("GRID A100D-20C", "NVIDIA A10-4Q", "NVIDIA H100XM-80C")),
        *((name, True) for name in ("GRID M60-2B4", "GRID A100-1-5CME", "GRID K260Q")),
        *((name, None) for name in ("GRID K520", "A100-SXM4-40GB", "NVIDIA H20-3e", "P106-100")),
    ],
)
def test_a_vgpu_is_known_by_its_name(run, name, shared):
    assert facts(run([A100.but(name=name)], nvml=False)).get("vgpu") == shared


def test_the_rate_of_a_superchips_host_link(run):
    assert peak(run([GB200]), "host_link") == approx(5 * 44.712e9)
    assert "host_link" not in run([GB200], nvml=False)["devices"][0]["peaks"]
    assert peak(run([GB200.but(name="NVIDIA GH200 144G HBM3e")], nvml=False), "host_link") == 450e9


def test_what_the_catalogue_knows_of_links(run):
    report = run([T4, A10G, L40S, RTX_3090, GV100, B300, GTX_970])
    names = ("half_width_allowed", "nvlink_bridge", "nvlinks_card")
    assert all("card" in facts(report, index) for index in range(7))
    assert [pick(facts(report, index), names) for index in range(7)] == [
        *[(True, None, None)] * 3,
        (None, True, 4),
        (None, True, None),
        (None, None, 18),
        (None, None, None),
    ]


@pytest.mark.parametrize(("vendor", "device"), [(AMD, 0x744C), (INTEL, 0x56A0)])
def test_the_link_of_a_card_is_above_the_switch_on_its_chip(on_bus, vendor, device):
    slot = gpu(device, vendor, generation=1, width=1)
    top = switch(slot, vendor=vendor, generation=4, trained=(1, 8))
    found = on_bus(slot, top, generation=3)
    assert pick(found, LINK) == (3, 3, 4, 8) and pick(found, HOP) == (3, 8, 16, None)


def test_lanes_that_a_radeon_drops_at_idle_are_not_missing(on_bus):
    slot = gpu(0x73BF, AMD, generation=4)
    top = switch(slot, vendor=AMD, generation=4, trained=(1, 1))
    states = "0: 2.5GT/s, x1 310Mhz *\n1: 16.0GT/s, x16 619Mhz\n"
    found = on_bus(slot, top, files=[(slot, "pp_dpm_pcie", states)])
    assert pick(found, LINK) == (4, 5, 4, None) and pick(found, HOP) == (None,) * 4


@pytest.mark.parametrize("uplink", [(5, 16), (4, 16), (5, 4)])
def test_the_slowest_hop(on_bus, uplink):
    slot = gpu(H100.pci_id, generation=5, trained=(1, 16))
    top = switch(switch(slot, generation=5), generation=5, trained=uplink)
    found = on_bus(slot, top, H100)
    assert pick(found, HOP) == (*uplink, 16, None if uplink == (5, 16) else top.address)


def test_a_gen6_card_behind_a_gen5_host(on_bus):
    slot = gpu(B300.pci_id, generation=6)
    top = switch(slot, generation=6)
    found = on_bus(slot, top, B300)
    assert found["pcie_generation_max"] == 6 and pick(found, HOP) == (5, 16, 16, top.address)


def test_a_virtual_machine_has_no_hops(on_bus):
    slot = gpu(0x744C, AMD)
    assert pick(on_bus(slot, slot, hypervisor=True), HOP + LINK) == (None,) * 8


def test_one_unreadable_hop_hides_the_slowest(on_bus):
    slot = gpu(H100.pci_id, generation=5)
    top = switch(slot, generation=5)
    found = on_bus(slot, top, H100, files=[(top, "current_link_speed", "Unknown\n")])
    assert pick(found, HOP) == (None,) * 4


def test_no_throttle_bit_vanishes(run):
    report = run([RTX_4090.but(under_load={"throttle": 0x10E00})], *QUICK)
    words = rows(report)["compute.fp32"]["conditions"]["throttle"]
    assert words == "board-limit, reliability, 0x800, 0x10000"


@pytest.mark.parametrize("rise", [0, 40])
def test_replays_during_a_host_copy(run, rise):
    card = T4.but(pcie_replays=7, replays_rise=rise)
    measured = rows(run([card], "bench", "transfer.h2d.pinned", "compute.fp32"))
    assert measured["transfer.h2d.pinned"]["conditions"]["new_pcie_replays"] == rise
    assert "new_pcie_replays" not in measured["compute.fp32"]["conditions"]


@pytest.mark.parametrize("handle", [None, True])
@pytest.mark.parametrize("status", [None, 15, 16])
def test_a_lost_gpu_is_named_with_its_status(run, status, handle):
    report = run([H100, H100.but(lost=True, lost_status=status, keeps_handle=handle)])
    (lost,) = (finding for finding in report["findings"] if finding["id"] == "device-lost")
    assert f"error {status or 999} " in lost["evidence"]


@pytest.mark.parametrize(("status", "lost"), [(8, True), (10, True), (4, False)])
def test_only_a_refused_gpu_is_not_lost(run, status, lost):
    report = run([H100, H100.but(lost=True, lost_status=status)])
    assert ("device-lost" in findings(report)) == lost


@pytest.mark.parametrize(("status", "lost"), [(226, True), (721, True), (1, False), (987, False)])
def test_cuda_errors_that_end_the_context(run, status, lost):
    report = run([H100], *QUICK, faults=[fault("cuLaunchKernel", status)])
    assert ("device-lost" in findings(report)) == lost
    assert rows(report)["memory.read"]["status"] == "error"


@pytest.mark.parametrize(("kind", "listed"), [("busy", 1), ("hidden", 0)])
def test_a_busy_neighbour(run, kind, listed):
    found = facts(run([H100.but(neighbour=kind)], "bench", "compute.fp32"))
    assert pick(found, ("other_processes", "utilization")) == (listed, 1)
