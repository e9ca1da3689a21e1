"""Fixtures that run the built program as a user would.

GPUGAUGE_BUILD names the build folder (default: build/), and GPUGAUGE_CORPUS a folder of real logs.
"""

import functools
import json
import os
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path

import jsonschema
import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("GPUGAUGE_BUILD", ROOT / "build")).resolve()
SANITIZER_MARKS = ("AddressSanitizer", "LeakSanitizer", "runtime error:")


# Under nohup or in the background these are ignored, and the program would rightly inherit that.
# A handler that does nothing protects the tests as well, and is not inherited.
for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, lambda *_: None)


@functools.cache
def report_schema():
    schema = json.loads((ROOT / "docs/report.schema.json").read_text())
    return jsonschema.Draft202012Validator(schema)


def parse_report(text):
    report = json.loads(text)
    report_schema().validate(report)
    return report


@dataclass
class Result:
    code: int
    out: str
    err: str

    @functools.cached_property
    def report(self):
        """Standard output as a report, checked against the schema."""
        return parse_report(self.out)


class Program:
    """Runs gpugauge in a test's own folder. In `env`, None removes a variable."""

    def __init__(self, path, folder):
        self.path = path
        self.folder = folder
        self.env = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("SLURM", "CUDA_VISIBLE", "NO_COLOR"))
        }

    def start(self, *arguments, env=None, **popen_options):
        merged = self.env | (env or {})
        defaults = {
            "cwd": self.folder,
            "env": {name: str(value) for name, value in merged.items() if value is not None},
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
        }
        return subprocess.Popen([self.path, *map(str, arguments)], **defaults | popen_options)

    def __call__(self, *arguments, code=0, input=None, timeout=120, **options):
        """Runs to the end, and asserts the exit code unless `code` is None."""
        if input is not None:
            options["stdin"] = subprocess.PIPE
        with self.start(*arguments, **options) as process:
            try:
                data = input.encode() if isinstance(input, str) else input
                out, err = process.communicate(data, timeout=timeout)
            finally:
                process.kill()
        result = Result(process.returncode, (out or b"").decode(), (err or b"").decode())
        assert not any(mark in result.err for mark in SANITIZER_MARKS), result.err
        ending = result.out[result.out.find('"findings"') :][:3000] if "--json" in arguments else ""
        assert code is None or result.code == code, f"{result.err}\n{ending or result.out}"
        return result

    def json(self, *arguments, **options):
        return self(*arguments, "--json", **options).report

    def read(self, name):
        """A report that the program saved, checked against the schema."""
        return parse_report((self.folder / name).read_text())


@pytest.fixture
def gpugauge(tmp_path):
    return Program(BUILD / "gpugauge", tmp_path)


@pytest.fixture
def play(gpugauge, tmp_path_factory):
    """Puts a machine of machines.py under the program, and returns the folder that holds it."""

    def install(machine):
        folder = tmp_path_factory.mktemp("machine")
        gpugauge.env |= machine.install(folder, BUILD)
        return folder

    return install


@pytest.fixture(scope="session")
def build_dir():
    return BUILD


@pytest.fixture(scope="session")
def source_dir():
    return ROOT


@pytest.fixture(scope="session")
def fixtures():
    return ROOT / "tests/fixtures"


@pytest.fixture(scope="session")
def corpus():
    folder = os.environ.get("GPUGAUGE_CORPUS")
    if not folder or not Path(folder, "logs").is_dir():
        pytest.skip("GPUGAUGE_CORPUS does not name a folder of logs")
    return Path(folder).resolve()
