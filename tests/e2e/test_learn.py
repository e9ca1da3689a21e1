"""The lessons: their topics, their sentences against a real H100's curves, and their code."""

import html
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from live import rows
from machines import GTX_1070, K80, Machine
from test_pci import Sysfs

MIB = 1 << 20
LESSONS = (
    "warps bandwidth coalescing caches latency banks divergence transfers roofline tensor gpus "
    "exercise"
).split()


def prose(text):
    return " ".join(text.replace("`", "").split())


@pytest.fixture
def h100(fixtures):
    report = json.loads((fixtures / "report-version-1.json").read_text())
    return report | {"command": "learn"}


def taught(gpugauge, report, lesson, *options):
    report["facts"] = {"lessons": {"value": lesson, "source": "user"}}
    return prose(gpugauge("show", "-", *options, input=json.dumps(report)).out)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (["warp"], "warps"),
        (["SMs and warps"], "warps"),
        (["shared", "memory"], "banks"),
        (["Bank-Conflicts"], "banks"),
        (["memory latency"], "latency"),
        (["memory"], "bandwidth"),
        (["tensor cores and mixed precision"], "tensor"),
        (["the roofline"], "roofline"),
        (["multi-GPU"], "gpus"),
        (["coal"], "coalescing"),
        (["lesson", "10"], "tensor"),
        (["1,", "L2"], "warps, caches"),
        (["all"], ", ".join(LESSONS)),
        ([], ", ".join(LESSONS)),
    ],
)
def test_topics_are_taken_as_typed(gpugauge, typed, meant):
    report = gpugauge.json("learn", *typed, "--card", "1070")
    assert report["facts"]["lessons"]["value"].replace(" ", "") == meant.replace(" ", "")


def test_a_wrong_topic_names_the_nearest(gpugauge):
    assert "did you mean 'bandwidth'?" in gpugauge("learn", "bandwith", code=2).err
    assert "from 1 to 12" in gpugauge("learn", "1070", code=2).err


def test_without_a_topic_it_lists_them(gpugauge):
    assert re.findall(r"\d\. (\w+)  ", gpugauge("learn").out) == LESSONS


# Each figure was worked out by hand from the fixture.
H100_SHOWS = {
    "warps": ["holds 270,336 at once", "ran at 19% of its best", "1,024 on each, or 135,168"],
    "bandwidth": ["5.2 billion bits", "96% of the peak", "takes 26.4 ms", "259 billion elements"],
    "coalescing": [
        "5.6% of that",
        "stride of 16, each doubling",
        "pieces of 64 B",
        "of 128 B came",
    ],
    "caches": ["2.5 times as fast", "9.9 times as fast", "holds 50 MiB, but its rate lasted only"],
    "latency": ["took 348 ns", "689 ticks", "1.05 MiB", "least 522 threads", "occupancy of 50%"],
    "banks": ["9.8 times as fast as the main memory", "32 times as long: threads in one bank do"],
    "divergence": ["on 2 paths 33.1 TFLOP/s", "32 times as long: the paths do take turns"],
    "transfers": ["58 times as fast", "24% as fast as a pinned one", "took 2.53 µs", "158 KiB"],
    "roofline": ["hardly any longer", "ridge is at 21 FLOP", "least 86 operations", "0.78% of"],
    "tensor": ["14 times as fast", "FP8 they were 2 times", "FP64 is 50% as fast as FP32"],
    "gpus": ["(not measured)", "on paper", "1.9% as fast as its own memory", "450 GB/s each way"],
    "exercise": ["nvcc -O2 -arch=sm_90 examples/heat.cu"],
}


@pytest.mark.parametrize("lesson", LESSONS)
def test_sentences_hold_for_a_real_h100(gpugauge, h100, lesson):
    text = taught(gpugauge, h100, lesson)
    assert [phrase for phrase in H100_SHOWS[lesson] if phrase not in text] == []
    assert ("What it shows on the NVIDIA H100" in text) == (lesson not in ("gpus", "exercise"))


def test_a_flat_curve_is_not_said_to_fall(gpugauge, h100):
    for row in rows(h100).values():
        for point in row.get("series", []):
            point["value"] = 1e12
    text = taught(gpugauge, h100, ", ".join(LESSONS))
    assert text.count("does not show the cost") == 2
    for claim in ("do take turns", "halves the rate", "hardly any longer", "It took", "a jump"):
        assert claim not in text


def test_a_row_that_failed_gives_its_reason_and_no_figure(gpugauge, h100):
    rows(h100)["latency.memory"] |= {"status": "error", "reason": "a result was wrong"}
    text = taught(gpugauge, h100, "latency")
    assert "Not measured (Memory latency): a result was wrong." in text
    assert "L2 took 144 ns" in text
    assert not re.search("348 ns|Little|unknown", text)


def test_a_gtx_1070_alone(gpugauge, play):
    play(Machine([GTX_1070], host_bytes=100 * MIB))
    text = prose(gpugauge("learn", "tensor", "gpus", "exercise").out)
    assert "has no tensor cores" in text
    assert "The tensor cores did" not in text
    assert "but compute in FP32" in text
    assert "this run had one" in text
    assert "-arch=sm_61" in text
    assert "from CUDA 12" in text


def test_only_what_the_lesson_needs_is_run(gpugauge, play):
    play(Machine([K80, K80], driver=470, host_bytes=100 * MIB))
    report = gpugauge.json("learn", "divergence", "--device", "cuda:1")
    assert [device["id"] for device in report["devices"]] == ["cuda:1"]
    assert list(rows(report)) == ["pattern.divergence"]


def test_a_board_with_two_gpus(gpugauge, play):
    play(Machine([K80, K80], driver=470, host_bytes=100 * MIB))
    text = prose(gpugauge("learn", "several", "gpus").out)
    assert "This board has 2 GPUs" in text
    assert re.search(r"With peer access, cuda:0 copied to cuda:1 at [\d.]+ GB/s", text)


def test_the_cpu_never_stands_in(gpugauge, play):
    play(Machine([], cuda=False, nvml=False))
    text = prose(gpugauge("learn", "-o", "course.json").out)
    assert not gpugauge.read("course.json").get("devices")
    assert text.startswith("No usable GPU was found, so nothing here was measured")
    assert text.count("The experiment (not measured)") == 11
    assert "about GPUs" in gpugauge("learn", "1", "--device", "cpu:0", code=2).err


def test_a_card_without_a_driver_is_taught_on_paper(gpugauge, play):
    play(Machine([], cuda=False, nvml=False))
    Sysfs(Path(gpugauge.env["HWLOC_FSROOT"])).add("0000:01:00.0", "10de:1b81", "nouveau")
    text = prose(gpugauge("learn", "bandwidth").out)
    assert text.startswith("Nothing here was measured")
    assert "nouveau" in text
    assert "1070, on paper The memory's peak is 256 GB/s" in text


@pytest.mark.parametrize(
    ("card", "phrase"),
    [("mi300x", "A wavefront is 64"), ("rx 6800 xt", "A wavefront is 32"), ("a770", "Xe cores")],
)
def test_another_makers_card_in_its_own_words(gpugauge, card, phrase):
    text = prose(gpugauge("learn", "--card", card).out)
    assert text.startswith("Nothing here was measured")
    assert phrase in text
    text = re.sub(r"//.*?[.]|gpugauge learn \w+|1\. warps", "", text)
    assert not re.findall(r"\bSMs?\b|\bwarp|[Tt]ensor core|unknown|What it shows", text)


@pytest.mark.skipif(not shutil.which("nvcc"), reason="no nvcc: the lessons' code was NOT compiled")
def test_all_the_code_compiles(gpugauge, source_dir, tmp_path):
    page = gpugauge("learn", "--card", "t4", "--format", "html").out
    *snippets, commands = map(html.unescape, re.findall("<pre>(.*?)</pre>", page, re.DOTALL))
    assert len(snippets) == 11
    (tmp_path / "lessons.cu").write_text("\n".join(snippets) + "\n")
    (tmp_path / "examples").symlink_to(source_dir / "examples")

    build = commands.splitlines()[0].split()
    strict = ["-c", "-Werror=all-warnings"]
    subprocess.run([*build, *strict], cwd=tmp_path, check=True)
    subprocess.run([*build[:3], *strict, "lessons.cu"], cwd=tmp_path, check=True)
