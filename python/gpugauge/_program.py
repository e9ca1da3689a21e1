"""Finds the program that was installed with this module, runs it, and ends it."""

from __future__ import annotations

import codecs
import contextlib
import functools
import importlib.metadata
import os
import signal
import subprocess
import sys
import threading
from collections import deque
from pathlib import Path
from typing import IO

DISTRIBUTION = importlib.metadata.distribution("gpugauge")
VERSION = DISTRIBUTION.version
MESSAGE_PREFIX = "gpugauge: "
KEPT_LINES = 200
GRACE_S = 3


class Error(Exception):
    """The program gave no report. The text is its own message."""


class InputError(Error, ValueError):
    """An argument, an option or a file was refused."""


@functools.cache
def program_path() -> Path:
    """The program of this installation, whether or not it is on the PATH."""
    name = "gpugauge.exe" if sys.platform == "win32" else "gpugauge"
    recorded = [str(file) for file in DISTRIBUTION.files or () if file.name == name]
    # `pip install --target` moves the program to bin/, and does not correct its record.
    for place in (f"bin/{name}", *recorded):
        path = Path(str(DISTRIBUTION.locate_file(place)))
        if path.is_file():
            return path.resolve()
    raise Error(f"the program {name} has been removed; install the package again")


def family_of(ancestor: int) -> set[tuple[int, bytes]]:
    """The process and its descendants, each with its time of birth, since ids are used again."""
    running = processes()
    family = {process for process in running if process[0] == ancestor}
    while True:
        ids = {number for number, _ in family}
        children = {process for process, parent in running.items() if parent in ids} - family
        if not children:
            return family
        family |= children


def processes() -> dict[tuple[int, bytes], int]:
    """The parent of each process. Windows gives none, and needs none: it ends a job as a whole."""
    parents = {}
    for path in Path("/proc").glob("[0-9]*") if sys.platform == "linux" else ():
        with contextlib.suppress(OSError, IndexError):
            fields = (path / "stat").read_bytes().rpartition(b")")[2].split()
            parents[int(path.name), fields[19]] = int(fields[1])
    return parents


def end(process: subprocess.Popen[bytes]) -> None:
    """Workers die with the program, but one that `profile` started may ignore it, or have more."""
    family = family_of(process.pid)
    try:
        process.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(GRACE_S)
    finally:
        process.kill()
        if sys.platform == "linux":
            for number, _ in family & processes().keys():
                with contextlib.suppress(OSError):
                    os.kill(number, signal.SIGKILL)
        process.wait()


def collect(stream: IO[bytes], kept: deque[str], echo: bool) -> None:
    """Keeps the last lines. They are passed on as they come, so that a progress bar moves."""
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    with stream:
        while data := os.read(stream.fileno(), 65536):
            text = decoder.decode(data)
            kept.extend((kept.pop()[-65536:] + text).split("\n"))
            if echo:
                with contextlib.suppress(OSError, ValueError):  # the pipe must still be emptied
                    print(text, end="", file=sys.stderr, flush=True)


def execute(words: list[str], shares_streams: bool) -> tuple[int, str]:
    """Returns the exit code, and what the program complained of."""
    unused = None if shares_streams else subprocess.DEVNULL
    try:
        process = subprocess.Popen(
            [program_path(), *words],
            stdin=unused,
            stdout=unused,
            stderr=subprocess.PIPE,
            creationflags=0 if shares_streams else getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except ValueError as error:
        raise InputError(f"an argument cannot be passed on: {error}") from None
    except OSError as error:
        raise Error(f"cannot run {program_path()}: {error.strerror}") from None

    try:
        lines = deque([""], KEPT_LINES)
        reader = threading.Thread(
            target=collect, args=(process.stderr, lines, shares_streams), daemon=True
        )
        reader.start()
        while process.poll() is None:  # on Windows, Ctrl-C does not break into one long wait
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(0.1)
    finally:
        if process.poll() is None:
            end(process)
    reader.join(GRACE_S)  # what a profiled program left running may hold the pipe open

    said = "\n".join(line.rstrip("\r") for line in lines.copy())
    if shares_streams:  # all but the last complaint may be the profiled program's own output
        said = said.rpartition(MESSAGE_PREFIX)[2] if MESSAGE_PREFIX in said else ""
    return process.returncode, said.removeprefix(MESSAGE_PREFIX).strip()
