"""A saved profile, drawn, exported and compared. Its figures are made up."""

import csv
import io
import json
import re
import shutil
import subprocess

import pytest

ODD_NAME = '=add<"float", 4>(a\\b)'


def kernel(name, seconds, launches=100, **more):
    timing = {"name": name, "device": "cuda:0", "launches": launches, "seconds": seconds}
    return timing | {"bound": "unknown", "basis": "timing"} | more


def placed(name, seconds, intensity, flop_rate, bound):
    rates = {"intensity": intensity, "flop_rate": flop_rate, "memory_rate": flop_rate / intensity}
    return kernel(name, seconds, bound=bound, basis="counters", **rates)


def profile(kernels, waiting_s, **more):
    kernels_s = sum(each["seconds"] for each in kernels)
    account = {"start-up": 2, "kernels": kernels_s, "waiting-for-host": waiting_s}
    wall_s = sum(account.values())
    ceilings = {"memory_ceiling": 3e12, "fp32_ceiling": 6e13, "tensor_ceiling": 7e14}
    return {
        "program": "train",
        "exit_code": 0,
        "tier": "counters",
        "wall_s": wall_s,
        "active_s": wall_s - 2,
        "bottleneck": "host" if waiting_s > kernels_s else "tensor",
        "account": [{"cause": cause, "seconds": s} for cause, s in account.items()],
        "kernels": kernels,
        "gpus": [{"device": "cuda:0"} | ceilings],
        "timeline": [
            {"start_s": wall_s * i / 40, "kernel_share": i % 5 / 4 * (i > 12)} for i in range(40)
        ],
        "advice": [],
    } | more


GEMM = placed("gemm", 0.6, 600, 6e14, "tensor")
BEFORE = profile([GEMM, placed(ODD_NAME, 0.3, 0.25, 6e11, "memory"), kernel("fill", 0.1)], 3)
AFTER = profile([GEMM | {"launches": 50}, placed("fused", 0.2, 2, 5e12, "memory")], 0.2)


@pytest.fixture
def save(gpugauge, tmp_path):
    report = gpugauge.json("spec", "h100 sxm") | {"command": "profile"}

    def write(name, content):
        (tmp_path / name).write_text(json.dumps(report | {"profile": content}))
        return name

    return write


def test_the_page_has_each_kernel_under_the_roof(gpugauge, save):
    page = gpugauge("show", save("a.json", BEFORE), "--format", "html").out
    marks = re.findall(r'<circle class="mark" cx="(.*?)" cy="(.*?)"', page)
    (add_x, add_y), (gemm_x, gemm_y) = ((float(x), float(y)) for x, y in marks)
    assert add_x < gemm_x
    assert add_y > gemm_y
    assert ">86%<" in page  # of the tensor ceiling
    assert ">80%<" in page  # of the memory's
    assert "of a known rate: 1 kernel." in page
    assert "Utilisation over time" in page
    assert ODD_NAME not in page


def test_csv_and_prometheus(gpugauge, save):
    sheet = csv.DictReader(
        io.StringIO(gpugauge("show", save("a.json", BEFORE), "--format=csv").out)
    )
    values = {(row["measurement"], row["name"]): row["value"] for row in sheet}
    assert values["profile.account", "waiting-for-host"] == "3"
    assert values["kernel.time", f"'{ODD_NAME}"] == "0.3"
    assert ("kernel.memory", "fill") not in values

    metrics = gpugauge("show", "a.json", "--format=prometheus").out
    assert re.search(r'^gpugauge_kernel_time_seconds\{.*kernel="gemm"\} 0.6$', metrics, re.M)
    if shutil.which("promtool"):
        subprocess.run(["promtool", "check", "metrics"], input=metrics.encode(), check=True)


def test_compare_answers_first(gpugauge, save):
    run = gpugauge("compare", save("a.json", BEFORE), save("b.json", AFTER), "-o", "both.json")
    text = " ".join(run.out.split())
    assert text.startswith("b.json ran 4.00× as fast as a.json")
    assert "The largest change is in waiting-for-host" in text
    assert "Kernels that came: 1; that went: 2." in text
    assert max(map(len, run.out.splitlines())) <= 80
    rows = [row for row in gpugauge.read("both.json")["comparison"] if row["section"] == "kernels"]
    assert [row["id"] for row in rows] == [ODD_NAME, "fused", "fill", "gemm"]
    assert not rows[-1]["cells"][1].get("changed")


def test_kernels_that_were_not_traced_have_not_gone(gpugauge, save):
    blind = save("b.json", profile([], 4, tier="sensors", exit_code=1))
    text = " ".join(gpugauge("compare", save("a.json", BEFORE), blind).out.split())
    assert "took about as long" in text
    assert "the work may not be the same" in text
    assert "that went" not in text


def test_a_profile_is_not_compared_with_a_card(gpugauge, save):
    assert (
        "only with other profiles" in gpugauge("compare", save("a.json", BEFORE), "k80", code=2).err
    )
