"""llama-bench, collect_env, and what `info` says of the installed software."""

import csv
import io
import json

import pytest
from machines import GTX_1070, Machine
from pytest import approx


def explain(gpugauge, text):
    return gpugauge.json("explain", "-", input=text, code=None)


def changed(fixtures, name, changes):
    text = (fixtures / "logs" / name).read_text()
    for old, new in changes.items():
        assert old in text
        text = text.replace(old, new)
    return text


def figures(report):
    return {key: row.get("value") for key, row in report["devices"][0]["measurements"].items()}


def mismatches(report):
    return [found for found in report["findings"] if found["id"] == "toolkit-mismatch"]


RECORD = {"build_commit": "0000000", "build_number": 5000, "cpu_info": "A CPU, 8 cores"}
RECORD |= {"gpu_info": "NVIDIA GeForce RTX 4090", "backends": "CUDA"}
RECORD |= {"model_type": "llama 8B Q4_K - Medium", "model_size": round(4.58 * 2**30)}
RECORD |= {"model_n_params": 8030000000, "n_gpu_layers": 99, "no_kv_offload": 0}
RECORD |= {"n_prompt": 0, "n_gen": 128, "avg_ts": 150.0, "stddev_ts": 0.5}


def test_each_form_of_llama_bench_gives_the_same(gpugauge, fixtures):
    sheet = io.StringIO(",".join(RECORD) + "\n")
    sheet.read()
    csv.writer(sheet, quoting=csv.QUOTE_ALL).writerow(RECORD.values())
    table = changed(fixtures, "llama-bench.txt", {})
    for text in (table, sheet.getvalue(), json.dumps([RECORD], indent=2), json.dumps(RECORD)):
        report = explain(gpugauge, text)
        assert report["verdict"] == "ok"
        assert figures(report)["tokens.generate@llama 8B Q4_K - Medium, tg128"] == 150
        assert figures(report)["memory.weights"] == approx(150 * 4.58 * 2**30)


SLOW = {"150.00": "40.00"}
SECOND = "VMM: yes\n  Device 1: NVIDIA GeForce RTX 3060, compute capability 8.6, VMM: yes"


@pytest.mark.parametrize(
    ("changes", "verdict"),
    [
        (SLOW, "warn"),
        (SLOW | {" 99 |": " 20 |"}, "unknown"),
        (SLOW | {"VMM: yes": SECOND}, "unknown"),
        (SLOW | {"tg128": "tg128 @ d32768"}, "unknown"),
        (SLOW | {"| CUDA ": "| Vulkan "}, "unknown"),
        (SLOW | {"| ngl |": "| ngl | nkvo |", " 99 |": " 99 | 1 |"}, "unknown"),
        (SLOW | {"GeForce RTX 4090": "H100 80GB HBM3"}, "unknown"),
        ({"llama 8B": "qwen3moe 30B.A3B", "4.58": "17.28", "8.03": "30.53"}, "unknown"),
        ({"4.58": "18.96", "8.03": "46.70"}, "unknown"),
    ],
)
def test_only_a_plain_run_can_warn(gpugauge, fixtures, changes, verdict):
    assert explain(gpugauge, changed(fixtures, "llama-bench.txt", changes))["verdict"] == verdict


def built(pytorch, cuda):
    return {"2.8.0+cu126": pytorch, "PyTorch: 12.6": f"PyTorch: {cuda}"}


UNSEEN = {"available: True": "available: False"}


@pytest.mark.parametrize(
    ("changes", "severity", "words"),
    [
        ({}, None, None),
        ({"580.65.06": "535.54.03"}, None, None),
        (built("2.8.0a0+git1234", "12.8"), None, None),
        (built("2.10.0+cu128", "12.8") | {"GeForce GTX 1070": "TITAN V"}, None, None),
        (built("2.11.0+cu128", "12.8") | {"GeForce GTX 1070": "TITAN V"}, "fail", "cu126"),
        (built("2.8.0+cu128", "12.8"), "fail", "cu126"),
        (built("2.8.0+cpu", "None") | UNSEEN, "fail", "cu126"),
        ({"GTX 1070": "RTX 5090", "12.4.131": "12.8.61"}, "fail", "cu130"),
        ({"580.65.06": "470.57.02", "12.4.131": "11.4.48"} | UNSEEN, "fail", "525 or later"),
        (UNSEEN, "warn", "CUDA_VISIBLE_DEVICES"),
        ({"12.4.131": "13.0.48"}, "info", "CUDA 12.x"),
    ],
)
def test_collect_env(gpugauge, fixtures, changes, severity, words):
    found = mismatches(explain(gpugauge, changed(fixtures, "collect-env.txt", changes)))
    assert [each["severity"] for each in found] == ([severity] if severity else [])
    assert not found or words in found[0]["advice"]


@pytest.mark.parametrize(("driver", "cuda"), [("560.35.03", "12.6"), ("565.57.01", "12.7")])
def test_the_cuda_of_a_driver_branch(gpugauge, fixtures, driver, cuda):
    changes = built("2.9.0+cu130", "13.0") | UNSEEN | {"GTX 1070": "RTX 4090", "580.65.06": driver}
    (found,) = mismatches(explain(gpugauge, changed(fixtures, "collect-env.txt", changes)))
    assert f"up to {cuda}." in found["evidence"]


@pytest.mark.parametrize(("card", "count"), [("Tesla K40m", 1), ("Tesla K80", 0)])
def test_wheels_start_at_capability_3_7(gpugauge, fixtures, card, count):
    changes = built("1.12.1+cu113", "11.3") | {"GeForce GTX 1070": card, "12.4.131": "11.4.48"}
    report = explain(gpugauge, changed(fixtures, "collect-env.txt", changes))
    assert len(mismatches(report)) == count


def install(folder, toolkit, pytorch, cuda):
    """The programs are empty, so running one would show."""
    name, text = toolkit
    for path, content in {
        "cuda/bin/nvcc": "",
        f"cuda/{name}": text,
        "env/bin/python": "",
        "env/pyvenv.cfg": "",
        "env/lib/python3.12/site-packages/torch/version.py": (
            f"__all__ = ['__version__', 'cuda']\n__version__ = '{pytorch}'\n"
            f"cuda: Optional[str] = '{cuda}'\n"
        ),
    }.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(content)
    return {"PATH": "/env/bin:/cuda/bin"}


def test_info_says_how_to_program_the_card(gpugauge, play):
    root = play(Machine([GTX_1070], driver=580, host_bytes=100 * 2**20)) / "root"
    env = install(root, ("include/cuda.h", "#define CUDA_VERSION 12040\n"), "2.8.0+cu126", 12.6)
    text = " ".join(gpugauge("info", env=env).out.split())
    for words in ("-arch=sm_61", "Warp size 32", "Threads per block 1,024", "CUDA 8.0 to 12.x"):
        assert words in text
    assert "nvcc 12.4 and PyTorch 2.8.0+cu126 can target it" in text
    assert "its 13.0 is only the newest" in text and "toolkit-mismatch" not in text

    toolkit = ("version.json", '{"cuda": {"name": "CUDA SDK", "version": "13.0.1"}}')
    env = install(root, toolkit, "2.8.0+cu128", 12.8)
    pytorch, nvcc = mismatches(gpugauge.json("info", env=env))
    assert "cu126" in pytorch["advice"] and "nvcc 13.0.1 is too new" in nvcc["summary"]
    assert gpugauge.json("check", env=env)["verdict"] == "ok"
