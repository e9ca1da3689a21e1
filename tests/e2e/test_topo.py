"""`gpugauge topo` on sysfs trees and stand-in drivers, sound and broken."""

import itertools
from collections import Counter

import pytest
from machines import (
    A100,
    H100,
    H100_SLICE,
    K40,
    K80,
    RTX_4090,
    TITAN_Z,
    V100,
    Machine,
    calls_in,
    fault,
)
from sysfs_tree import AMD, HostBridge, Tree, disk, gpu, nic, nvswitch, switch

GEN3_X16 = 15.754e9
METHODS = ("", ".kernel", ".staged")
PEER_IDS = {f"peer.{kind}{how}" for kind in ("bandwidth", "duplex", "latency") for how in METHODS}
TO_SWITCH = {"end": "switch"}


@pytest.fixture
def wire(gpugauge, play, tmp_path):
    """Plays `cards`, which sit in `slots`: functions somewhere below the host bridges."""

    def install(cards, slots, bridges, tree=None, **machine):
        root = Tree(tmp_path / "root", bridges, **tree or {})
        placed = zip(cards, slots, strict=True)
        folder = play(Machine([card.but(pci_address=at.address) for card, at in placed], **machine))
        gpugauge.env |= root.env
        return folder

    return install


def slots_for(cards, **link):
    return [gpu(card.pci_id, generation=card.generation, **link) for card in cards]


def one_board(wire, card=K80, board=None, **options):
    slots = slots_for([card] * 2, trained=(1, 16))
    bridge = HostBridge(0, [switch(*slots, **board or {}), disk()])
    return wire([card] * 2, slots, [bridge], driver=470, **options)


def two_cards(wire, cards=(K40, K40), **options):
    slots = slots_for(cards)
    return wire(cards, slots, [HostBridge(0, slots, cards[0].generation)], **options)


def two_sockets(wire, **options):
    """Two GPUs on a switch, one on a switch below that, and three on host bridges of their own."""
    slots = slots_for([K40] * 6)
    bridges = [
        HostBridge(1, [slots[5]]),
        HostBridge(0, [switch(*slots[:2], switch(slots[2]), nic("mlx5_0")), slots[3]]),
        HostBridge(0, [slots[4], nic("mlx5_1", virtual=True)]),
    ]
    cards = [K40.but(uplink=max(index, 2)) for index in range(6)]
    return wire(cards, slots, bridges, tree={"sockets": 2}, driver=470, **options)


def nvswitch_machine(wire, changed=None, every_pair=None, **options):
    card = H100.but(nvlinks=[TO_SWITCH] * 18, nvlink_mbps=26562)
    cards = [card.but(**(changed or {}).get(index, {})) for index in range(8)]
    slots = slots_for(cards)
    switches = [switch(at, nic(f"mlx5_{i}"), generation=5) for i, at in enumerate(slots)]
    bridges = [
        HostBridge(0, [*switches[:4], switch(*(nvswitch() for _ in range(4)))], 5),
        HostBridge(1, switches[4:], 5),
    ]
    every_pair = {"rate": 370e9, "atomics": True} | (every_pair or {})
    return wire(cards, slots, bridges, tree={"sockets": 2}, every_pair=every_pair, **options)


def outline(report):
    return [" " * node["depth"] + node.get("device", node["kind"]) for node in report["nodes"]]


def link(report, source=0, target=1):
    ends = f"cuda:{source}", f"cuda:{target}"
    [found] = [each for each in report["links"] if (each["from"], each["to"]) == ends]
    return found


def fact(holder, name):
    return holder.get("facts", {}).get(name, {}).get("value")


def value(holder, name):
    return holder["measurements"][name]["value"]


def alarms(report):
    return [(f["id"], f["severity"]) for f in report["findings"] if f["severity"] != "info"]


def finding(report, name):
    [found] = [each for each in report["findings"] if each["id"] == name]
    return found


def ids(report):
    return {each["id"] for each in report["findings"]}


def narrowest(report):
    return [node.get("device", node["kind"]) for node in report["nodes"] if fact(node, "narrowest")]


@pytest.mark.parametrize("card", [K80, TITAN_Z], ids=["K80", "Titan Z"])
@pytest.mark.parametrize("nvml", [True, False])
def test_a_board_of_two_gpus(gpugauge, wire, card, nvml):
    folder = one_board(wire, card, nvml=nvml)
    report = gpugauge.json("topo")
    assert outline(report) == [
        "machine",
        " socket",
        "  numa",
        "   root-port",
        "    board",
        "     cuda:0",
        "     cuda:1",
    ]
    pair = link(report)
    assert (pair["path"], pair["same_board"], pair["peer_access"]) == ("PIX", True, True)
    assert fact(report["nodes"][-1], "pcie_generation") == 3  # idle at generation 1
    assert (narrowest(report), alarms(report)) == ([], [])
    assert "own memory" in finding(report, "dual-gpu-board")["summary"]
    assert not any(call.name.startswith("cuCtxCreate") for call in calls_in(folder))


def test_a_k80_shares_its_slot(gpugauge, wire):
    one_board(wire)
    report = gpugauge.json("topo", "--measure")
    assert (report["verdict"], alarms(report)) == ("ok", [])
    first = report["devices"][0]
    together = value(first, "link.d2h.together") / value(first, "transfer.d2h.pinned")
    assert together == pytest.approx(0.5, rel=0.02)
    assert "root port 0000:00:01.0" in finding(report, "shared-uplink")["evidence"]

    pair, rate = link(report), K80.rates["to_host"]
    assert set(pair["measurements"]) == PEER_IDS
    assert value(pair, "peer.bandwidth") == pytest.approx(rate, rel=0.01)
    assert value(pair, "peer.bandwidth.kernel") == pytest.approx(rate, rel=0.01)
    assert value(pair, "peer.duplex") == pytest.approx(2 * rate, rel=0.01)
    assert value(pair, "peer.bandwidth.staged") < 0.75 * rate
    assert value(pair, "peer.latency") == pytest.approx(2e-6, rel=0.01)
    assert value(pair, "peer.latency.staged") == pytest.approx(12e-6, rel=0.01)
    assert pair["measurements"]["peer.bandwidth"]["peak"] == pytest.approx(GEN3_X16, rel=1e-3)


def test_two_k40s_are_no_k80(gpugauge, wire):
    two_cards(wire, driver=470)
    report = gpugauge.json("topo", "--measure")
    assert (link(report)["path"], link(report)["same_board"]) == ("PHB", False)
    assert report["verdict"] == "ok"
    assert not ids(report) & {"dual-gpu-board", "shared-uplink"}


def test_the_paths_of_a_two_socket_server_need_no_nvml(gpugauge, wire):
    two_sockets(wire, nvml=False)
    report = gpugauge.json("topo")
    paths = [link(report, 0, other)["path"] for other in range(1, 6)]
    assert paths == ["PIX", "PXB", "PHB", "NODE", "SYS"]
    assert len(report["links"]) == 30
    assert [node["name"] for node in report["nodes"] if node["kind"] in ("numa", "nic")] == [
        "NUMA node 0",
        "mlx5_0",
        "NUMA node 1",
    ]
    assert [fact(device, "numa_node") for device in report["devices"]] == [0] * 5 + [1]


def test_each_pair_is_held_against_its_own_path(gpugauge, wire):
    across = {ends: {"rate": 7.5e9} for n in range(5) for ends in ((n, 5), (5, n))}
    two_sockets(wire, nvml=False, pairs=across | {(0, 1): {"rate": 7.5e9}})
    report = gpugauge.json("topo", "--measure", code=1)
    assert alarms(report) == [("peer-slow", "fail")]
    assert "between cuda:0 and cuda:1 " in finding(report, "peer-slow")["summary"]
    assert "3 of the 6" in finding(report, "shared-uplink")["summary"]


@pytest.mark.parametrize(("share", "severity"), [(0.65, None), (0.6, "warn"), (0.5, "fail")])
def test_a_slow_pair_is_graded_and_acs_and_the_iommu_are_named(gpugauge, wire, share, severity):
    one_board(
        wire, board={"acs": True}, tree={"iommu": "DMA-FQ"}, every_pair={"rate": share * GEN3_X16}
    )
    report = gpugauge.json("topo", "--measure", code=int(severity == "fail"))
    assert alarms(report) == ([("peer-slow", severity)] if severity else [])
    if severity:
        evidence = finding(report, "peer-slow")["evidence"]
        assert "ACS on 0000:02:00.0, 0000:02:01.0" in evidence
        assert "IOMMU" in evidence


@pytest.mark.parametrize("as_root", [True, False])
def test_what_sysfs_does_not_show_is_not_blamed(gpugauge, wire, as_root):
    tree = {"as_root": as_root, "iommu": "identity"}
    one_board(wire, board={"acs": not as_root}, tree=tree, every_pair={"rate": 1e9})
    report = gpugauge.json("topo", "--measure", code=1)
    evidence = finding(report, "peer-slow")["evidence"]
    assert "ACS" not in evidence
    assert "IOMMU" not in evidence
    assert any("Only root" in note for note in report.get("notes", [])) != as_root
    assert "    board" in outline(report)


def test_a_narrow_slot_limits_the_host_and_not_the_board(gpugauge, wire):
    one_board(wire, board={"trained": (3, 4)})
    report = gpugauge.json("topo")
    assert (narrowest(report), alarms(report)) == (["board"], [("pcie-narrow", "warn")])
    assert fact(link(report), "path_rate") == pytest.approx(GEN3_X16, rel=1e-3)
    assert "narrowest" in gpugauge("topo").out
    gpugauge("topo", "--strict", code=1)


def test_a_narrow_card_is_the_narrowest_hop_and_no_slow_pair(gpugauge, wire):
    cards, slots = [K40, K40.but(link=(3, 4))], [gpu(K40.pci_id), gpu(K40.pci_id, trained=(1, 4))]
    wire(cards, slots, [HostBridge(0, slots)], driver=470, every_pair={"rate": 3.2e9})
    report = gpugauge.json("topo", "--measure")
    assert (narrowest(report), alarms(report)) == (["cuda:1"], [("pcie-narrow", "warn")])
    assert fact(link(report), "path_rate") == pytest.approx(GEN3_X16 / 4, rel=1e-3)


def test_corrupted_copies_fail_and_give_no_figure(gpugauge, wire):
    two_cards(wire, [RTX_4090] * 2, pairs={(1, 0): {"corrupts": True}})
    report = gpugauge.json("topo", "--measure", code=1)
    assert alarms(report) == [("wrong-results", "fail")]
    rows = link(report, 1, 0)["measurements"]
    assert {name for name in rows if rows[name].get("value")} == {
        name for name in PEER_IDS if name.endswith(".staged")
    }
    assert link(report, 0, 1)["measurements"]["peer.bandwidth"]["status"] == "ok"


@pytest.mark.parametrize("call", ["cuMemcpyPeerAsync", "memory_copy_x1", "cuMemcpyDtoHAsync*"])
def test_copies_that_move_nothing_do_not_pass(gpugauge, wire, call):
    one_board(wire, faults=[fault(call, "skip", gpu=1)])
    assert gpugauge.json("topo", "--measure", code=None)["verdict"] != "ok"


def test_geforce_cards_lack_peer_access_by_design(gpugauge, wire):
    two_cards(wire, [RTX_4090] * 2, every_pair={"access": False})
    report = gpugauge.json("topo", "--measure")
    assert (report["verdict"], finding(report, "peer-unavailable")["severity"]) == ("ok", "info")
    rows = link(report)["measurements"]
    assert (rows["peer.bandwidth"]["status"], rows["peer.bandwidth.staged"]["status"]) == (
        "unsupported",
        "ok",
    )


def test_one_board_should_have_peer_access(gpugauge, wire):
    one_board(wire, every_pair={"access": False})
    assert alarms(gpugauge.json("topo")) == [("peer-unavailable", "warn")]


@pytest.mark.parametrize("status", [217, 711], ids=["unsupported", "too many peers"])
def test_access_that_is_offered_and_then_refused_is_no_pass(gpugauge, wire, status):
    one_board(wire, faults=[fault("cuCtxEnablePeerAccess", status)])
    report = gpugauge.json("topo", "--measure", code=3)
    assert report["verdict"] != "ok"
    assert "cuCtxEnablePeerAccess" in link(report)["measurements"]["peer.bandwidth"]["reason"]


def test_an_nvswitch_machine(gpugauge, wire):
    nvswitch_machine(wire)
    report = gpugauge.json("topo", "--measure")
    assert (report["verdict"], report["findings"]) == ("ok", [])
    kinds = Counter(node["kind"] for node in report["nodes"])
    assert (kinds["socket"], kinds["gpu"], kinds["nic"], kinds["nvswitch"]) == (2, 8, 8, 4)
    for source, target in itertools.permutations(range(8), 2):
        pair = link(report, source, target)
        assert (pair["path"], pair["atomics"], fact(pair, "path_rate")) == ("NV18", True, 450e9)
        assert value(pair, "peer.bandwidth") == pytest.approx(370e9, rel=0.01)


def test_a_gpu_with_nvlinks_down_is_named(gpugauge, wire):
    nvswitch_machine(wire, {6: {"nvlinks": [TO_SWITCH] * 12 + [None] * 6}})
    report = gpugauge.json("topo")
    assert (link(report, 0, 6)["path"], link(report, 0, 7)["path"]) == ("NV12", "NV18")
    assert finding(report, "nvlink-down")["device"] == "cuda:6"


def test_nvlinks_without_peer_access_point_at_the_fabric_manager(gpugauge, wire):
    nvswitch_machine(wire, every_pair={"access": False})
    assert "fabricmanager" in finding(gpugauge.json("topo"), "peer-unavailable")["advice"]


def test_bridged_pairs_differ_by_design(gpugauge, play):
    def bridged(index):
        far = {"end": "gpu", "pci_address": V100.described(index ^ 1)["pci_address"]}
        return V100.but(nvlinks=[far] * 6, nvlink_mbps=25000)

    play(Machine([bridged(index) for index in range(4)]))
    report = gpugauge.json("topo")
    assert [link(report, 0, other)["path"] for other in (1, 2, 3)] == ["NV6", "PHB", "PHB"]
    assert alarms(report) == []


def test_a_virtual_machine_says_so_and_fails_no_pair(gpugauge, wire):
    two_cards(wire, [A100] * 2, tree={"hypervisor": True}, every_pair={"rate": 1e9})
    report = gpugauge.json("topo", "--measure")
    assert "virtual machine" in gpugauge("topo").out
    assert fact(link(report), "path_rate") is None
    assert alarms(report) == [("peer-slow", "warn")]


def test_a_machine_without_a_pci_tree_says_so(gpugauge, play):
    play(Machine([H100]))
    report = gpugauge.json("topo", "--measure")
    assert (outline(report), report["links"]) == (["machine", " cuda:0"], [])
    assert any("does not show cuda:0" in note for note in report["notes"])
    assert set(report["devices"][0]["measurements"]) == {
        "transfer.h2d.pinned",
        "transfer.d2h.pinned",
    }


def test_slices_of_one_card_have_no_path(gpugauge, wire):
    slot, other = gpu(H100.pci_id), H100_SLICE.but(uuid="MIG-00000043-dddd-eeee-ffff-0123456789ab")
    wire([H100_SLICE, other], [slot] * 2, [HostBridge(0, [slot])], every_pair={"access": False})
    report = gpugauge.json("topo")
    assert (link(report).get("path"), alarms(report)) == (None, [])


def test_the_tree_needs_no_driver_and_sees_through_a_switch_on_the_chip(gpugauge, wire):
    radeon = switch(gpu(0x744C, vendor=AMD, generation=4), vendor=AMD, generation=4, trained=(3, 8))
    wire([], [], [HostBridge(0, [radeon, gpu(K40.pci_id)])], cuda=False, nvml=False)
    report = gpugauge.json("topo")
    assert outline(report)[3:] == ["   root-port", "    pci:0", "   root-port", "    pci:1"]
    assert (fact(report["nodes"][4], "pcie_width"), report["links"][0]["path"]) == (8, "PHB")
    gpugauge("topo", "--measure", code=3)


def test_the_far_node_is_measured_for_contrast(gpugauge, wire):
    """The GPU is on a node that this host lacks, so every buffer really lands on the far one."""
    slot = gpu(V100.pci_id)
    wire([V100], [slot], [HostBridge(1, [slot])], tree={"sockets": 2})
    report = gpugauge.json("topo", "--measure", env={"HWLOC_THISSYSTEM": 1})
    rows = report["devices"][0]["measurements"]
    if rows["transfer.h2d.pinned"]["conditions"].get("numa_node") != 0:
        pytest.skip("this host has a second node, or does not tell where pages lie")
    assert rows["link.h2d.far_node"]["conditions"]["numa_node"] == 0
    assert rows["link.h2d.far_node"]["value"] == pytest.approx(V100.rates["to_gpu"], rel=0.01)


def test_a_busy_gpu_makes_no_slow_pair(gpugauge, wire):
    busy = K40.but(utilization_percent=95, used_bytes=2**32, listed_processes=1)
    two_cards(wire, [K40, busy], driver=470, every_pair={"rate": 2e9})
    report = gpugauge.json("topo", "--measure")
    assert alarms(report) == [("gpu-busy", "warn")]
    assert link(report)["measurements"]["peer.bandwidth"]["disturbed"]


def test_short_memory_gives_lower_bounds(gpugauge, wire):
    full = K40.but(used_bytes=int(K40.memory_gib * 2**30) - 20 * 2**20)
    two_cards(wire, [K40, full], driver=470, nvml=False, every_pair={"latency_s": 1e-3})
    report = gpugauge.json("topo", "--measure")
    assert link(report)["measurements"]["peer.bandwidth"]["conditions"]["lower_bound"]
    assert "peer-slow" not in ids(report)


def test_a_gpu_that_will_not_open_costs_only_its_own_pairs(gpugauge, play):
    play(Machine([V100] * 3, faults=[fault("cuCtxCreate*", 2, gpu=1)]))
    report = gpugauge.json("topo", "--measure", code=3)
    assert "cuda:1" in report["incomplete"]
    assert link(report, 0, 1)["measurements"]["peer.bandwidth"]["status"] == "error"
    assert link(report, 0, 2)["measurements"]["peer.bandwidth"]["status"] == "ok"


@pytest.mark.parametrize("effect", ["lose", "crash"])
def test_a_lost_gpu_keeps_what_was_measured(gpugauge, play, effect):
    play(Machine([V100] * 3, faults=[fault("cuMemcpyPeerAsync", effect, gpu=2)]))
    report = gpugauge.json("topo", "--measure", code=3)
    assert "cuda:0 and cuda:2" in finding(report, "device-lost")["summary"]
    assert link(report, 0, 1)["measurements"]["peer.bandwidth"]["status"] == "ok"


def test_the_outlier_among_like_cards_is_marked(gpugauge, play):
    play(Machine([H100, H100, H100.but(memory_scale=0.93), H100, A100]))
    report = gpugauge.json("bench", "memory.triad")
    assert alarms(report) == [("outlier", "warn")]
    assert finding(report, "outlier")["device"] == "cuda:2"


def test_a_gpu_that_no_driver_shows_is_missing(gpugauge, wire):
    slots = slots_for([V100] * 2)
    wire([V100], slots[:1], [HostBridge(0, slots)])
    report = gpugauge.json("bench", "memory.triad", "--expect-gpus", 2, code=None)
    assert report["verdict"] == "fail"
    assert "Only 1 of the 2" in finding(report, "gpu-missing")["summary"]
