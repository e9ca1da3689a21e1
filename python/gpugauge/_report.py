"""Turns a call into a command line, and the files that the program writes into a report."""

from __future__ import annotations

import html
import json
import os
import tempfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from datetime import timedelta
from pathlib import Path
from typing import Any, Literal, SupportsFloat, Union

from ._program import Error, InputError, execute

Word = Union[str, float, "os.PathLike[str]"]
Argument = Union[Word, bytes, Mapping[str, Any], Iterable["Argument"]]
Option = Union[Word, bool, timedelta, None, Iterable[Word]]

INPUT_EXIT_CODES = (2, 126, 127)


class Report(dict[str, Any]):
    """The JSON report. `str` gives its text, and a notebook shows its HTML."""

    exit_code: int
    """What the command exited with. For `profile` it is the profiled program's code."""
    text: str
    html: str

    @property
    def verdict(self) -> Literal["ok", "warn", "fail", "unknown"]:
        verdict: Literal["ok", "warn", "fail", "unknown"] = self["verdict"]
        return verdict

    @property
    def ok(self) -> bool:
        """Whether the verdict is `ok`, which it is not if something needed went unmeasured."""
        return self.verdict == "ok"

    @property
    def incomplete(self) -> str | None:
        """Why something could not be measured."""
        return self.get("incomplete")

    @property
    def findings(self) -> list[dict[str, Any]]:
        return list(self.get("findings", ()))

    @property
    def devices(self) -> list[dict[str, Any]]:
        return list(self.get("devices", ()))

    def measured(self, measurement: str, device: int = 0) -> float | None:
        """A figure such as `memory.triad` of `devices[device]`, in base units; None if unknown."""
        return self._value("measurements", measurement, device)

    def peak(self, peak: str, device: int = 0) -> float | None:
        """A peak such as `memory` of `devices[device]`, in base units; None if unknown."""
        return self._value("peaks", peak, device)

    def _value(self, table: str, name: str, device: int) -> float | None:
        rows = self.devices[device].get(table, {}) if self.devices else {}
        value: float | None = rows.get(name, {}).get("value")
        return value

    def save(self, path: str | os.PathLike[str], **options: Option) -> None:
        """Writes the file in the format of its extension, with the options of `gpugauge show`."""
        run("show", self, output=path, **options)

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"<gpugauge.Report of {self.get('command')}, verdict {self.get('verdict')}>"

    def _repr_html_(self) -> str:
        """In a frame, since the page's style would apply to the whole notebook."""
        return (
            '<iframe title="gpugauge report" sandbox="allow-same-origin" '
            f'srcdoc="{html.escape(self.html)}" style="width:100%;height:600px;border:0" '
            'onload="const h=this.contentDocument.documentElement.offsetHeight;'
            "if(h)this.style.height=h+1+'px'\"></iframe>"
        )


def flatten(value: object) -> Iterator[object]:
    if isinstance(value, Iterable) and not isinstance(value, (str, bytes, Mapping, os.PathLike)):
        for item in value:
            yield from flatten(item)
    else:
        yield value


def word_of(value: object) -> str:
    if isinstance(value, (str, os.PathLike)):
        return os.fsdecode(value)
    if isinstance(value, timedelta):
        return f"{value.total_seconds():f}s"
    if isinstance(value, SupportsFloat):
        return str(value)
    raise TypeError(f"expected a string, a number or a path, and not {type(value).__name__}")


def option_words(options: Mapping[str, Option]) -> Iterator[str]:
    for name, values in options.items():
        flag = "--" + name.replace("_", "-")
        for value in flatten(values):
            if value is not None and value is not False:
                yield flag if value is True else f"{flag}={word_of(value)}"


def content_of(argument: object) -> bytes | None:
    """The bytes of an argument that is a log or a report itself, and not the name of one."""
    if isinstance(argument, Mapping):
        return json.dumps(dict(argument)).encode()
    if isinstance(argument, str) and ("\n" in argument or "\r" in argument):
        return argument.encode(errors="replace")
    return argument if isinstance(argument, bytes) else None


def argument_words(arguments: list[object], folder: Path) -> Iterator[str]:
    for number, argument in enumerate(arguments, 1):
        content = content_of(argument)
        if content is None:
            word = word_of(argument)
            yield "./-" if word == "-" else word
            continue
        # A log's file names its host, and `fleet` takes the reports of one host for one machine's.
        tag = number if len(arguments) > 1 else f"{zlib.crc32(content):08x}"
        path = folder / f"input-{tag}"
        path.write_bytes(content)
        yield str(path)


def run(command: str, /, *arguments: Argument, **options: Option) -> Report:
    """Runs any command that makes a report.

    An argument is a word, a path, a report, or a log as bytes or as a string with a line break. A
    list stands for its items. None of them is ever taken for an option.
    """
    runs_program = command == "profile"
    given = list(flatten(arguments))
    with tempfile.TemporaryDirectory(prefix="gpugauge-") as name:
        folder = Path(name)
        files = [folder / f"report.{extension}" for extension in ("json", "txt", "html")]
        words = [command, "--quiet", *option_words({"output": files}), *option_words(options), "--"]
        words += map(word_of, given) if runs_program else argument_words(given, folder)
        code, message = execute(words, runs_program)
        message = message.replace(name + os.sep, "")

        # The exit code cannot tell a sick GPU, or a program that failed, from a missing report.
        if not all(map(Path.exists, files)) or message.startswith("cannot write "):
            kind = InputError if code in INPUT_EXIT_CODES else Error
            raise kind(message or f"gpugauge {command} ended with code {code}, and no report")
        data, text, page = (path.read_text(encoding="utf-8") for path in files)

    report = Report(json.loads(data))
    report.exit_code, report.text, report.html = code, text, page
    return report
