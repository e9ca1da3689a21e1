"""A rate that would raise an alarm is measured again first, and no evidence is lost on the way."""

import pytest
from live import QUICK, facts, findings, rows
from machines import GIB, H100, MIB, POWER_BRAKE, V100, Machine, calls_in, fault
from pytest import approx

SLOW = H100.but(memory_scale=0.5)
SLOW_ONCE = H100.but(first={"rates": SLOW.rates})
READ = ("bench", "memory.read")


def sessions(folder, gpu=0):
    return sum(call.name.startswith("cuCtxCreate") and call.gpu == gpu for call in calls_in(folder))


def twice(measurements):
    return {id for id, row in measurements.items() if "first_value" in row.get("conditions", {})}


def second_session(folder):
    names = [call.name for call in calls_in(folder)]
    starts = [i for i, name in enumerate(names) if name.startswith("cuCtxCreate")]
    return names[starts[1] :]


def test_a_healthy_card_is_measured_once(gpugauge, play):
    folder = play(Machine([H100.but(used_bytes=GIB, listed_processes=1)]))
    report = gpugauge.json(*QUICK)
    names = [call.name for call in calls_in(folder)]
    closed = max(i for i, name in enumerate(names) if name.startswith("cuCtxDestroy"))
    assert (report["verdict"], sessions(folder), twice(rows(report))) == ("ok", 1, set())
    assert names[closed + 1 :].count("nvmlDeviceGetUtilizationRates") == 0


def test_one_slow_attempt_raises_nothing(gpugauge, play):
    folder = play(Machine([H100, SLOW_ONCE]))
    report = gpugauge.json(*QUICK)
    assert (report["verdict"], findings(report)) == ("ok", set())
    assert twice(rows(report, 1)) == {"memory.read", "memory.triad"}
    triad = rows(report, 1)["memory.triad"]
    assert triad["value"] == approx(H100.rates["mixed"], rel=0.02)
    assert triad["conditions"]["first_value"] == approx(SLOW.rates["mixed"], rel=0.02)
    assert (sessions(folder, 0), sessions(folder, 1)) == (1, 2)


def test_a_lasting_fault_keeps_its_better_attempt(gpugauge, play):
    slower = H100.but(memory_scale=0.3, first={"rates": SLOW.rates, "temperature_c": 61})
    folder = play(Machine([slower]))
    report = gpugauge.json(*QUICK, code=1)
    read = rows(report)["memory.read"]
    assert findings(report) == {"memory-slow"} and sessions(folder) == 2
    assert (
        read["value"] == read["conditions"]["first_value"] == approx(SLOW.rates["read"], rel=0.02)
    )
    assert read["conditions"]["temperature"] == 61
    kernels = {name.split("_")[0] for name in second_session(folder)}
    assert "memory" in kernels and "compute" not in kernels


def test_a_slow_host_is_watched_for_longer_the_second_time(gpugauge, play):
    folder = play(Machine([H100.but(rates=H100.rates | {"to_gpu": 30e9})]))
    assert gpugauge.json("bench", "transfer.h2d.pinned")["verdict"] == "warn"
    copies = [call.name for call in calls_in(folder)].count("cuMemcpyHtoDAsync_v2")
    again = second_session(folder).count("cuMemcpyHtoDAsync_v2")
    assert again > 5 * (copies - again)


def test_a_power_brake_outlives_its_attempt(gpugauge, play):
    play(Machine([H100.but(first={"rates": SLOW.rates, "throttle": POWER_BRAKE})]))
    report = gpugauge.json(*READ, code=1)
    assert twice(rows(report)) == {"memory.read"} and "power-brake" in findings(report)


def test_replays_outlive_their_attempt(gpugauge, play):
    play(Machine([H100.but(first={"rates": H100.rates | {"to_gpu": 5e9}, "replays_rise": 7})]))
    row = rows(gpugauge.json("bench", "transfer.h2d.pinned", code=None))["transfer.h2d.pinned"]
    assert row["value"] == approx(H100.rates["to_gpu"], rel=0.05)
    assert row["conditions"]["new_pcie_replays"] >= 7


@pytest.mark.parametrize(
    "effect, finding", [("corrupt", "wrong-results"), ("crash", "device-lost"), (1, "memory-slow")]
)
def test_a_second_attempt_that_fails_erases_nothing(gpugauge, play, effect, finding):
    write = ("bench", "memory.write")
    folder = play(Machine([H100.but(memory_scale=0.5)]))
    gpugauge.json(*write, code=1)
    launches = sum(call.name.startswith("memory_write") for call in calls_in(folder))
    launches -= sum(name.startswith("memory_write") for name in second_session(folder))

    play(Machine([SLOW_ONCE], faults=[fault("memory_write*", effect, after=launches)]))
    report = gpugauge.json(*write, code=None)
    assert report["verdict"] == "fail"
    assert {"memory-slow", finding} <= findings(report) and not twice(rows(report))
    assert rows(report)["memory.write"]["value"] == approx(SLOW.rates["write"], rel=0.02)


def test_the_time_limit_holds_for_the_second_attempt(gpugauge, play):
    play(Machine([SLOW_ONCE], faults=[fault("cuCtxCreate*", "hang", after=1)]))
    report = gpugauge.json(*READ, "--timeout", "2s", code=3)
    assert report["partial"] and "memory-slow" in findings(report)


def test_a_neighbour_that_woke_is_seen(gpugauge, play):
    woken = {"utilization_percent": 100, "time_share": 0.5}
    play(Machine([H100.but(used_bytes=64 * MIB, later=woken)]))
    report = gpugauge.json(*READ)
    assert facts(report)["utilization"] == 1 and findings(report) == {"gpu-busy"}


def test_only_slow_pairs_and_host_copies_are_measured_again(gpugauge, play):
    slow_host = V100.but(first={"rates": V100.rates | {"to_gpu": 2e9}})
    play(Machine([V100, V100, slow_host], pairs={(0, 1): {"first": {"rate": 1e9}}}))
    report = gpugauge.json("topo", "--measure")
    again = {(link["from"], link["to"]) for link in report["links"] if twice(link["measurements"])}
    assert findings(report) == set() and again == {("cuda:0", "cuda:1")}
    assert [twice(rows(report, i)) for i in range(3)] == [set(), set(), {"transfer.h2d.pinned"}]
