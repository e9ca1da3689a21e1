"""Files as people have them: packed, in UTF-16, in a notebook, or several of one machine."""

import gzip
import json

import pytest
from pastes import findings, substance

MIB = 1 << 20
FAULT = "Failed to initialize NVML: Driver/library version mismatch\n"


def notebook(text, source=""):
    middle = len(text) // 2
    outputs = [
        {"output_type": "stream", "name": "stdout", "text": part}
        for part in (text[:middle].splitlines(keepends=True), text[middle:])
    ]
    cells = [
        {"cell_type": "markdown", "source": [source]},
        {"cell_type": "code", "source": [source], "outputs": outputs},
    ]
    return json.dumps({"cells": cells, "nbformat": 4}, indent=1).encode()


WRAPPINGS = {
    "gzip": lambda text: gzip.compress(text.encode()),
    "gzip-members": lambda text: (
        b"".join(gzip.compress(part.encode()) for part in (text[:99], "", text[99:])) + bytes(512)
    ),
    "utf-16-le": lambda text: f"\ufeff{text}".replace("\n", "\r\n").encode("utf-16-le"),
    "utf-16-be": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "gzip-of-utf-16": lambda text: gzip.compress(text.encode("utf-16")),
    "notebook": notebook,
}


@pytest.fixture
def run(fixtures):
    return (fixtures / "logs/bandwidthtest.txt").read_text()


@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_a_wrapped_log_reads_as_the_plain_one(gpugauge, run, wrapping):
    plain, wrapped = (
        gpugauge.json("explain", "-", input=data, code=1)
        for data in (run + FAULT, WRAPPINGS[wrapping](run + FAULT))
    )
    assert substance(wrapped) == substance(plain)
    assert "no-driver" in findings(wrapped)


@pytest.mark.parametrize("command", [["explain"], ["compare", "5060"], ["fleet"]])
def test_each_command_unpacks_a_log(gpugauge, run, command):
    (gpugauge.folder / "node1.log").write_text(run)
    (gpugauge.folder / "node1.log.gz").write_bytes(WRAPPINGS["gzip-of-utf-16"](run))
    packed, plain = (gpugauge(*command, name).out for name in ("node1.log.gz", "node1.log"))
    assert packed.replace(".gz", "").split() == plain.split()


def test_a_byte_order_mark_goes_before_the_option(gpugauge, run):
    report = gpugauge.json("explain", "-", "--encoding=UTF-16", input=run.encode("utf-16"))
    assert report["verdict"] == "ok"


def test_the_source_of_a_notebook_is_no_evidence(gpugauge, run):
    assert gpugauge.json("explain", "-", input=notebook(run, source=FAULT))["verdict"] == "ok"
    assert "no output" in gpugauge("explain", "-", input=notebook("", source=run), code=2).err


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda whole: whole[:-1], "cut short"),
        (lambda whole: whole + whole[:20], "cut short"),
        (lambda whole: whole[:-8] + bytes(4) + whole[-4:], "damaged"),
        (lambda whole: whole + FAULT.encode(), "damaged"),
        (lambda whole: notebook(gzip.decompress(whole).decode())[:-30], "cut short"),
        (lambda _: b"\xff\xfe\x00\xd8a\x00b\x00", "UTF-16"),
        (lambda _: gzip.compress(bytes(8 * MIB)) * 1000, "limit of 512 MiB"),
    ],
)
def test_a_broken_file_is_refused_with_its_cause(gpugauge, run, spoil, cause):
    assert cause in gpugauge("explain", "-", input=spoil(gzip.compress(run.encode())), code=2).err
