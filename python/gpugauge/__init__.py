"""What a GPU is, what it should deliver, and what it does deliver.

Each function runs the command of its name, and returns its `Report`. A keyword is an option of
that command, as `gpugauge COMMAND --help` lists them: `expect_gpus=8` is `--expect-gpus 8`, True
gives a flag, a list repeats the option, and False and None leave it out.

A sick GPU and a run that fell short give a report too, so look at its verdict. `Error` is raised
only where there is none. No driver is loaded into this process, so CUDA may already be in use.
"""

from __future__ import annotations

from ._program import VERSION, Error, InputError, program_path
from ._report import Argument, Option, Report, run

__version__ = VERSION
__all__ = [
    "Error", "InputError", "Report", "bench", "check", "compare", "explain", "fit", "fleet", "info",
    "learn", "peak", "profile", "program_path", "run", "show", "spec", "stress", "topo", "watch",
]  # fmt: skip


def check(**options: Option) -> Report:
    """Measures each GPU and gives a verdict: `check(device="cuda:0").ok`."""
    return run("check", **options)


def info(**options: Option) -> Report:
    """Lists the devices and their peaks, without measuring."""
    return run("info", **options)


def bench(*prefixes: Argument, **options: Option) -> Report:
    """Runs the benchmarks whose ids start so: `bench("memory", "compute.fp32")`."""
    return run("bench", *prefixes, **options)


def topo(**options: Option) -> Report:
    """Shows how the GPUs are wired."""
    return run("topo", **options)


def stress(**options: Option) -> Report:
    """Tests the memory, and then holds a checked load: `stress(time="10m")`."""
    return run("stress", **options)


def watch(**options: Option) -> Report:
    """Says what a running job kept busy: `watch(time="30s")`."""
    return run("watch", **options)


def profile(*words: Argument, **options: Option) -> Report:
    """Says why a program is slow: `profile(sys.executable, "train.py")`. It keeps its output."""
    return run("profile", *words, **options)


def spec(*name: Argument, **options: Option) -> Report:
    """Looks a card up: `spec("h100 sxm")`."""
    return run("spec", *name, **options)


def peak(**options: Option) -> Report:
    """Works out a peak: `peak(pin_rate="8Gbps", bus_width=256)`."""
    return run("peak", **options)


def fit(*model_and_cards: Argument, **options: Option) -> Report:
    """Says whether a language model fits, and how fast it can run: `fit("8b", "rtx 4090")`."""
    return run("fit", *model_and_cards, **options)


def learn(*topics: Argument, **options: Option) -> Report:
    """Gives lessons that are experiments on this machine's card: `learn("coalescing")`."""
    return run("learn", *topics, **options)


def explain(*logs: Argument, text: str | None = None, **options: Option) -> Report:
    """Judges other tools' output. A string of one line is a path, unless it is given as `text`."""
    return run("explain", *logs, *([] if text is None else [text + "\n"]), **options)


def compare(*things: Argument, **options: Option) -> Report:
    """Puts cards, devices, logs or reports side by side: `compare(before, check())`."""
    return run("compare", *things, **options)


def fleet(*machines: Argument, **options: Option) -> Report:
    """Finds the odd GPU among reports, logs or folders of them."""
    return run("fleet", *machines, **options)


def show(saved: Argument, **options: Option) -> Report:
    """Opens a saved report."""
    return run("show", saved, **options)
