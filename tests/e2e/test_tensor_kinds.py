"""Sparse rates, and Blackwell's untried kernels, whose failures are never the card's."""

import threading

import pytest
from live import facts, findings, peak, rows, statuses
from machines import B200, H100, MIB, RTX_5060, Machine, calls_in, fault
from pytest import approx

ILLEGAL_INSTRUCTION = 715
BOTH = ("bench", "tensor.fp16", "tensor.fp8", "tensor.int8", "--timeout", "12s")


def test_sparse_rates_have_their_own_peaks_and_labels(gpugauge, play):
    play(Machine([H100]))
    result = gpugauge("bench", "tensor.sparse", "-o", "run.json")
    report = gpugauge.read("run.json")
    for name in ("fp16", "bf16", "tf32", "fp8", "int8"):
        row = rows(report)[f"tensor.sparse.{name}"]
        assert row["peak"] == approx(2 * peak(report, f"tensor.{name}"))
        dense = H100.rates[f"tensor.{name}"] * H100.sms * H100.mhz * 1e6
        assert row["value"] == approx(2 * dense, rel=0.01)
        assert f"2:4 sparse {name.upper()}" in result.out


def test_wrong_sparse_product_is_the_cards_fault(gpugauge, play):
    play(Machine([H100], faults=[fault("tensor", "corrupt")]))
    report = gpugauge.json("bench", "tensor.sparse.int8", code=None)
    assert "wrong-results" in findings(report)


def test_check_runs_no_untried_kernel(gpugauge, play):
    folder = play(Machine([B200], host_bytes=100 * MIB))
    report = gpugauge.json(code=None)
    assert rows(report)["tensor.bf16"]["conditions"]["lower_bound"]
    assert not any("sparse" in name for name in rows(report))
    assert "tensor_untried" not in {call.name for call in calls_in(folder)}


def test_untried_figure_is_marked_and_not_judged(gpugauge, play):
    play(Machine([B200]))
    report = gpugauge.json("bench", "tensor.bf16", "tensor.fp4")
    for row in rows(report).values():
        assert row["conditions"]["untried"] and "tcgen05" in row["conditions"]["instruction"]
        assert row["value"] == approx(row["peak"], rel=0.15) and "verdict" not in row
    assert rows(report)["tensor.bf16"]["sustained"] > 0.8 * peak(report, "tensor.bf16")


@pytest.mark.parametrize("effect", ["corrupt", "skip", "crash", "hang", 1, ILLEGAL_INSTRUCTION])
def test_failure_of_an_untried_kernel_costs_its_row_alone(gpugauge, play, effect):
    play(Machine([B200], faults=[fault("tensor_untried", effect, times=1)]))
    report = gpugauge.json(*BOTH)
    first, *later = (rows(report)[name]["conditions"] for name in BOTH[1:4])

    assert first["untried_failure"] and first["lower_bound"] and "untried" not in first
    assert all(conditions["untried"] for conditions in later)
    assert set(statuses(report).values()) == {"ok"} and not findings(report)


def test_row_with_no_proven_kernel_says_whose_fault_it_is(gpugauge, play):
    play(Machine([RTX_5060], faults=[fault("tensor_untried", "corrupt")]))
    report = gpugauge.json("bench", "tensor.fp8", "tensor.fp4")
    assert statuses(report) == {"tensor.fp8": "ok", "tensor.fp4": "unsupported"}
    assert "nothing against the card" in rows(report)["tensor.fp4"]["reason"]
    assert (report["verdict"], findings(report)) == ("ok", set())


def test_untried_kernel_does_not_cover_a_proven_ones_wrong_result(gpugauge, play):
    play(Machine([B200], faults=[fault("tensor", "corrupt")]))
    report = gpugauge.json("bench", "tensor.fp16", code=None)
    assert statuses(report)["tensor.fp16"] == "error" and "wrong-results" in findings(report)


def test_xid_of_a_hung_untried_kernel_is_only_a_note(gpugauge, play):
    folder = play(Machine([B200], faults=[fault("tensor_untried", "hang")]))
    address = facts(gpugauge.json("info"))["pci_address"][:-2]
    ring = folder / "root/dev/kmsg"
    ring.parent.mkdir(exist_ok=True)
    ring.write_text("4,0,5000000,-;NVRM: loading NVIDIA UNIX x86_64 Kernel Module  580.95.05\n")
    done = threading.Event()

    def log_the_hang():
        while "fault" not in {call.name for call in calls_in(folder)} and not done.wait(0.1):
            pass
        with ring.open("a") as log:
            log.write(f"4,1,6000000,-;NVRM: Xid (PCI:{address}): 119, Timeout waiting for RPC\n")

    thread = threading.Thread(target=log_the_hang)
    thread.start()
    try:
        report = gpugauge.json("bench", "tensor.fp16", "--timeout", "8s")
    finally:
        done.set()
        thread.join()
    assert [(found["id"], found["severity"]) for found in report["findings"]] == [("xid", "info")]
