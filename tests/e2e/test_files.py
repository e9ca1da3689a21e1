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


@pytest.mark.parametrize(
    "line",
    [
        "RuntimeError: CUDA error: uncorrectable ECC error encountered",
        "step 12 ~ Failed to initialize NVML: Unknown Error",
        "Memory access fault by GPU node-2 (Agent handle: 0x55) on address 0x7f00.",
        "[Error] vkQueueSubmit returned VK_ERROR_DEVICE_LOST",
    ],
)
def test_an_error_that_no_reader_knows_is_quoted(gpugauge, run, line):
    for text in (f"{run}{line}\n", f"{line}\n{run}", line):
        report = gpugauge.json("explain", "-", input=text)
        (finding,) = [f for f in report["findings"] if f["id"] == "unread-evidence"]
        assert line in finding["evidence"] and report["verdict"] == "warn"


def test_a_known_tool_in_an_unknown_layout_is_quoted(gpugauge, run):
    strange = "nvbandwidth Version: v9\n" + "".join(f"copy {n} ran at 1.5 GB/s\n" for n in "abc")
    assert "unread-evidence" in findings(gpugauge.json("explain", "-", input=run + strange))


def test_prose_and_prompts_are_no_evidence(gpugauge, run):
    prose = (
        "$ dmesg | grep 'GPU has fallen off the bus'\nI see no Xid errors and no CUDA error.\n"
        "Could it be that the GPU is lost?\nRuntimeError: CUDA error: out of memory\n"
        "It cost 299.99\nand got 1.5 GB/s\nwith CUDA 12.4\n"
    )
    assert gpugauge.json("explain", "-", input=prose + run + prose)["verdict"] == "ok"


def query(name="GeForce GTX 1070", uuid="GPU-1", failed="Yes"):
    return (
        f"==============NVSMI LOG==============\nGPU 00000000:3B:00.0\nProduct Name : {name}\n"
        f"GPU UUID : {uuid}\nRemapped Rows\nRemapping Failure Occurred : {failed}\n"
    )


def explain_files(gpugauge, texts):
    for name, text in texts.items():
        (gpugauge.folder / name).parent.mkdir(exist_ok=True)
        (gpugauge.folder / name).write_text(text)
    return gpugauge.json("explain", *texts, code=None)


def test_files_of_one_machine_join_on_its_gpu(gpugauge, run):
    report = explain_files(gpugauge, {"bench.txt": run, "smi.txt": query()})
    assert substance(report) == substance(
        gpugauge.json("explain", "-", input=run + query(), code=1)
    )
    assert len(report["devices"]) == 1 and "memory-errors" in findings(report, "fail")


def test_a_kernel_log_joins_the_gpu_at_its_address(gpugauge, run):
    lost = "[ 74.660496] NVRM: Xid (PCI:0000:3b:00): 79, GPU has fallen off the bus.\n"
    report = explain_files(gpugauge, {"dmesg.txt": lost, "b.txt": run, "s.txt": query(failed="No")})
    assert len(report["devices"]) == 1
    assert [f["device"] for f in report["findings"] if f["severity"] == "fail"] == ["cuda:0"]


def test_files_that_conflict_stay_apart(gpugauge, run):
    def labelled(host, text):
        return "".join(f"{host}: {line}\n" for line in text.splitlines())

    for texts in (
        {"bench.txt": run, "smi.txt": query("Tesla T4")},
        {"bench.txt": run, "again.txt": run.replace("190.4", "19.0")},
        {"smi.txt": query(), "other.txt": query(uuid="GPU-2")},
        {"bench.txt": labelled("n1", run), "smi.txt": labelled("n2", query())},
        {"gpu1-bench.txt": run, "gpu2-smi.txt": query()},
        {"a/bench.txt": run, "b/smi.txt": query()},
    ):
        hosts = [device["host"] for device in explain_files(gpugauge, texts)["devices"]]
        assert len(hosts) == len(set(hosts)) == 2, texts.keys()
