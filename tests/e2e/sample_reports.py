"""Reports that hold every kind of block between them. Their figures are made up."""

import json

GB = 1e9
KIB, MIB, GIB = 2**10, 2**20, 2**30
HOST = "gpu07.lab.example"
UUID = "GPU-0a1b2c3d-4e5f-6071-8293-a4b5c6d7e8f9"
SERIAL = "1654321098765"
TRAFFIC = "bytes read plus bytes written"
ONE_WAY = "bytes copied, counted once"


def facts(**values):
    return {name: {"value": value, "source": "driver"} for name, value in values.items()}


def figure(value, unit="B/s", **more):
    return {"status": "ok", "value": value, "unit": unit, "tool": "gpugauge"} | more


def judged(value, peak, unit="B/s", verdict="ok", **more):
    return figure(value, unit, peak=peak, floor=peak * 0.75, verdict=verdict, **more)


def curve(label, x_unit, points, unit="B/s", **more):
    series = [{"x": x, "value": value} for x, value in points]
    return figure(series[-1]["value"], unit, x_label=label, x_unit=x_unit, series=series, **more)


def report(command, verdict="ok", **members):
    return {
        "format": "gpugauge-report",
        "version": 1,
        "program_version": "1.0.0",
        "command": command,
        "created": "2026-01-02T03:04:05Z",
        "host": HOST,
        "verdict": verdict,
        "devices": [],
        "links": [],
        "findings": [],
    } | members


def finding(name, severity, **more):
    return {
        "id": name,
        "severity": severity,
        "device": "cuda:0",
        "host": HOST,
        "summary": f"The summary of {name}.",
        "evidence": f"The evidence for {name}.",
        "advice": f"The advice on {name}.",
    } | more


def examined(name, status="passed", device="cuda:0", **more):
    return {"id": name, "device": device, "host": HOST, "status": status} | more


def gpu(index=0, measurements=None):
    return {
        "id": f"cuda:{index}",
        "name": "NVIDIA Sample 100",
        "host": HOST,
        "facts": facts(
            architecture="Hopper",
            compute_capability="9.0",
            sm_count=100,
            cores=12800,
            tensor_cores=400,
            clock=2e9,
            memory_bytes=80 * GIB,
            memory_type="HBM3",
            driver_version="580.1",
            power_limit=700,
            temperature_slowdown=89,
            ecc=True,
            uuid=UUID,
            serial=SERIAL,
        ),
        "peaks": {
            "memory": {"value": 2000 * GB, "unit": "B/s", "formula": "2,000 MHz x 2 x 4,000 / 8"},
            "fp32": {"value": 51.2e12, "unit": "FLOP/s", "formula": "12,800 x 2 x 2,000 MHz"},
        },
        "measurements": measurements or {},
    }


def main_figures():
    gap = [
        {"cause": "refresh", "loss": 120 * GB, "basis": "measured", "evidence": "Reads lose it."},
        {"cause": "memory-clock", "loss": -20 * GB, "basis": "derived", "evidence": "It is high."},
        {"cause": "unexplained", "loss": 100 * GB},
    ]
    conditions = {"buffer_bytes": 2 * GIB, "shape": "1,024 threads a block"}
    return {
        "memory.copy": judged(1750 * GB, 2000 * GB, counts=TRAFFIC),
        "memory.triad": judged(
            1800 * GB, 2000 * GB, counts=TRAFFIC, gap=gap, spread=0.002, conditions=conditions
        ),
        "transfer.h2d.pinned": judged(24 * GB, 63 * GB, verdict="fail", counts=ONE_WAY),
        "transfer.h2d.pageable": figure(7.3 * GB, peak=63 * GB, counts=ONE_WAY),
        "compute.fp32": judged(50e12, 51.2e12, "FLOP/s", samples=9),
        "compute.fp64": {"status": "error", "reason": "the launch failed", "unit": "FLOP/s"},
        "tensor.bf16": judged(700e12, 800e12, "FLOP/s", sustained=600e12),
        "tensor.fp8": {"status": "unsupported", "reason": "it has no FP8", "unit": "FLOP/s"},
    }


def check():
    findings = [
        finding("pageable-memory", "info"),
        finding("pcie-narrow", "warn"),
        finding("host-link-slow", "fail"),
    ]
    device = gpu(0, main_figures()) | {"notes": ["A note on the device."]}
    return report("check", "fail", devices=[device], findings=findings, notes=["A last note."])


def bench():
    sizes = [2**power for power in range(12, 31)]

    def by_level(l1, l2, memory):
        return [(x, l1 if x <= 256 * KIB else l2 if x <= 32 * MIB else memory) for x in sizes]

    roofline = [(2**power, min(2**power * 1800 * GB, 50e12)) for power in range(-2, 9)]
    rows = main_figures() | {
        "cache.l1": figure(20000 * GB, conditions={"capacity_bytes": 256 * KIB}),
        "cache.l2": figure(6000 * GB, conditions={"capacity_bytes": 32 * MIB}),
        "cache.curve": curve("working set", "B", by_level(20000 * GB, 6000 * GB, 1800 * GB)),
        "latency.l1": figure(17e-9, "s", conditions={"cycles": 34}),
        "latency.curve": curve("working set", "B", by_level(17e-9, 140e-9, 330e-9), "s"),
        "link.h2d.sweep": curve(
            "copy size",
            "B",
            [(x, x / (5e-6 + x / (50 * GB))) for x in sizes],
            peak=63 * GB,
            conditions={"latency": 5e-6, "half_rate_bytes": 250000},
        ),
        "roofline.fp32": curve(
            "intensity", "FLOP/B", roofline, "FLOP/s", peak=51.2e12, conditions={"ridge": 27.8}
        ),
    }
    return check() | {"command": "bench", "devices": [gpu(0, rows)]}


def stress():
    def load(start, value, unit, peak):
        points = [
            {
                "x": x,
                "value": value * (1 - x / 600),
                "clock": 2e9 - x * 5e6,
                "power": 400 + x * 5,
                "temperature": 40 + x / 2,
                "throttle": "power-cap" if x > 50 else "none",
            }
            for x in range(start + 1, start + 31)
        ]
        return judged(value * 0.9, peak, unit, x_label="time", x_unit="s", series=points)

    rows = {
        "stress.memory": load(0, 1900 * GB, "B/s", 2000 * GB),
        "stress.fp32": load(30, 50e12, "FLOP/s", 51.2e12),
    }
    rows["stress.memory"]["conditions"] = {
        "tested_bytes": 78 * GIB,
        "coverage": 0.99,
        "patterns": 40,
        "memory_errors": 0,
    }
    rows["stress.fp32"]["conditions"] = {"checked": 5000}
    return report("stress", devices=[gpu(0, rows)])


def topo(count=4):
    def link(a, b):
        near, slow = a // 2 == b // 2, (a, b) == (0, 1)
        rate = (4 if slow else 26 if near else 18) * GB
        return {
            "from": f"cuda:{a}",
            "to": f"cuda:{b}",
            "host": HOST,
            "path": "PIX" if near else "SYS",
            "peer_access": True,
            "atomics": near,
            "measurements": {
                "peer.bandwidth": figure(rate, counts=ONE_WAY, verdict="fail" if slow else "ok"),
                "peer.latency": figure(2.1e-6, "s"),
            },
        }

    def node(kind, depth, **more):
        return {"kind": kind, "depth": depth} | more

    nodes = [node("machine", 0, name=HOST)]
    for i in range(count):
        if i % 2 == 0:
            uplink = facts(pcie_generation=4, pcie_width=8 if i else 16, narrowest=i > 0)
            nodes += [node("socket", 1, name=f"Socket {i // 2}"), node("switch", 2, facts=uplink)]
        hop = facts(pcie_generation=4, pcie_width=16)
        nodes.append(node("gpu", 3, name=gpu()["name"], device=f"cuda:{i}", facts=hop))

    return report(
        "topo",
        "fail",
        devices=[gpu(i) for i in range(count)],
        nodes=nodes,
        links=[link(a, b) for a in range(count) for b in range(count) if a != b],
        findings=[finding("peer-slow", "fail")],
    )


def compare():
    def row(section, name, label, unit, *cells):
        return {"section": section, "id": name, "label": label, "unit": unit, "cells": list(cells)}

    devices = [gpu(0), gpu(1)]
    for device, column in zip(devices, ("before.json", "after.json"), strict=True):
        device["facts"] |= facts(column=column)
    slower = {"value": 900 * GB, "ratio": 0.5, "changed": True}
    rows = [
        row("facts", "chip", "Chip", "", {"text": "GS100"}, {}),
        row("measurements", "memory.triad", "Memory triad", "B/s", {"value": 1800 * GB}, slower),
    ]
    return report("compare", "unknown", devices=devices, comparison=rows, notes=["A reading."])


def fleet():
    triad = {
        "unit": "B/s",
        "count": 64,
        "minimum": 1500 * GB,
        "lower_quartile": 1790 * GB,
        "median": 1800 * GB,
        "upper_quartile": 1808 * GB,
        "maximum": 1820 * GB,
        "histogram": [1, 0, 0, 0, 0, 0, 0, 0, 0, 2, 21, 40],
    }
    group = {
        "name": gpu()["name"],
        "device_count": 64,
        "host_count": 8,
        "distributions": {"memory.triad": triad},
    }
    findings = [
        finding("outlier", "fail", host="node10"),
        finding("pcie-narrow", "warn", host="node9"),
        finding("outlier", "warn", host="node10", device="cuda:3"),
        finding("ecc-overhead", "info", host="node2"),
    ]
    return report("fleet", "fail", groups=[group], findings=findings)


SAMPLES = {make.__name__: make for make in (check, bench, stress, topo, compare, fleet)}

# The keys whose values come from a closed list, or select a layout.
CLOSED = {"format", "command", "verdict", "status", "severity", "basis"}


def with_text(value, text):
    """A report with `text` before each of its strings and ids."""
    if isinstance(value, list):
        return [with_text(item, text) for item in value]
    if not isinstance(value, dict):
        return text + value if isinstance(value, str) else value

    changed = {key: item if key in CLOSED else with_text(item, text) for key, item in value.items()}
    for key in {"facts", "peaks", "measurements", "conditions", "distributions"} & changed.keys():
        changed[key] |= {text + name: item for name, item in list(changed[key].items())[:1]}
    return changed


def show(gpugauge, saved, output_format, *options):
    return gpugauge("show", "-", "--format", output_format, *options, input=json.dumps(saved)).out
