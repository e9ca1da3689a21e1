"""How workers start: for a caller of the library, and for a program in odd places."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from live import QUICK, findings, statuses
from machines import H100, Machine, fault

BENCH = ("bench", *(f"+{name}" for name in QUICK[1:]))


@pytest.fixture
def caller(gpugauge, build_dir):
    gpugauge.path = sys.executable

    def call(*words, library=build_dir / "libgpugauge.so.1", **options):
        return gpugauge(Path(__file__).with_name("library_caller.py"), library, *words, **options)

    return call


@pytest.fixture
def lone_library(build_dir, tmp_path):
    for folder in ("lib", "bin"):
        (tmp_path / folder).mkdir()
    shutil.copy(build_dir / "libgpugauge.so.1", tmp_path / "lib")
    return "lib/libgpugauge.so.1"


@pytest.mark.parametrize("options", [(), ("workers",)])
def test_caller_that_has_started_cuda_survives_a_crash(caller, play, options):
    play(Machine([H100, H100], faults=[fault("memory_triad_*", "crash", gpu=0)]))
    report = caller(*BENCH, *options).report
    assert findings(report) == {"device-lost"}
    assert statuses(report, 0) == {"memory.read": "ok", "memory.triad": "error"}
    assert set(statuses(report, 1).values()) == {"ok"}


def test_caller_that_has_started_cuda_survives_a_hang(caller, play):
    play(Machine([H100], faults=[fault("cuMemAlloc*", "hang")]))
    report = caller(*BENCH, "timeout=2s").report
    assert report["partial"] and "timed out" in report["incomplete"]


def test_library_without_its_program_says_so_and_still_reads_datasheets(caller, play, lone_library):
    play(Machine([H100]))
    assert "install the program" in caller("info", library=lone_library, code=3).err
    assert caller("spec", "+1070", library=lone_library).report["devices"]


@pytest.mark.parametrize(
    ("script", "words"),
    [
        (r"printf '\0\0\0\0\3\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0%s' 0.9 >&3", "has version 0.9"),
        ("exit 2", "did not answer"),
    ],
)
def test_library_refuses_another_program(caller, play, lone_library, tmp_path, script, words):
    play(Machine([H100]))
    (tmp_path / "lib/gpugauge").write_text(f"#!/bin/sh\n{script}\n")
    (tmp_path / "lib/gpugauge").chmod(0o755)
    assert words in caller("info", library=lone_library, code=3).err


def test_program_that_was_deleted_starts_workers(gpugauge, play, tmp_path):
    play(Machine([H100]))
    copy = shutil.copy(gpugauge.path, tmp_path)
    with open(copy, "rb") as file:
        os.unlink(copy)
        gpugauge.path = f"/proc/self/fd/{file.fileno()}"
        report = gpugauge.json(*QUICK, pass_fds=[file.fileno()])
    assert set(statuses(report).values()) == {"ok"}


def test_program_that_the_loader_runs_starts_workers(gpugauge, play):
    play(Machine([H100]))
    program = gpugauge.path
    headers = subprocess.check_output(
        ["readelf", "-l", program], text=True, env=os.environ | {"LC_ALL": "C"}
    )
    gpugauge.path = re.search(r"interpreter: (.*)\]", headers)[1]
    assert set(statuses(gpugauge.json(program, *QUICK)).values()) == {"ok"}


def test_closed_standard_streams_do_not_become_the_pipe(gpugauge, play):
    play(Machine([H100]))
    report = gpugauge.json(*QUICK, preexec_fn=lambda: (os.close(0), os.close(2)))
    assert set(statuses(report).values()) == {"ok"}
