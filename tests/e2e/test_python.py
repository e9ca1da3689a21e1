"""The Python module, from python/, over the built program. tests/install has the wheels."""

import importlib
import json
import os
import pickle
import re
import shutil
import signal
import sys
import tempfile
from datetime import timedelta
from pathlib import Path

import pytest
from conftest import Program
from live import QUICK
from machines import H100, MIB, Machine, fault
from test_faults import running, struck, survivors, wait_until
from test_html import browser  # noqa: F401

XID_79 = "NVRM: Xid (PCI:0000:3b:00): 79, GPU has fallen off the bus."


@pytest.fixture(scope="module")
def site(tmp_path_factory, source_dir, build_dir):
    """A folder as `pip install --target` leaves it."""
    folder = tmp_path_factory.mktemp("site")
    shutil.copytree(source_dir / "python/gpugauge", folder / "gpugauge")
    for name in ("bin", "gpugauge-0.dist-info"):
        (folder / name).mkdir()
    (folder / "bin/gpugauge").symlink_to(build_dir / "gpugauge")
    (folder / "gpugauge-0.dist-info/METADATA").write_text("Name: gpugauge\nVersion: 0\n")
    return folder


@pytest.fixture
def gg(site, monkeypatch, tmp_path, tmp_path_factory):
    """The module, which must leave no temporary file."""
    scratch = tmp_path_factory.mktemp("scratch")
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    monkeypatch.syspath_prepend(site)
    monkeypatch.chdir(tmp_path)
    yield importlib.import_module("gpugauge")
    assert not os.listdir(scratch)


@pytest.fixture
def on(gpugauge, play, monkeypatch):
    def install(*gpus, **keys):
        folder = play(Machine(list(gpus), host_bytes=100 * MIB, **keys))
        for name, value in gpugauge.env.items():
            if value is None:
                monkeypatch.delenv(name, raising=False)
            else:
                monkeypatch.setenv(name, str(value))
        return folder

    return install


@pytest.fixture
def python(gpugauge, site, tmp_path):
    program = Program(sys.executable, tmp_path)
    gpugauge.env["PYTHONPATH"] = site
    program.env = gpugauge.env
    return program


def test_each_command_has_a_function(gg, source_dir):
    commands = set(re.findall(r"^### (\w+)$", (source_dir / "docs/commands.md").read_text(), re.M))
    assert commands - set(gg.__all__) == {"bandwidthTest"}


def test_report_is_the_programs_json_and_text(gg, gpugauge):
    report = gg.spec("gtx", 1070, units="iec", verbose=False, color=None)
    assert json.loads(json.dumps(report))["devices"] == gpugauge.json("spec", "1070")["devices"]
    assert str(report) == gpugauge("spec", "1070", "--units", "iec").out
    assert report.peak("memory") == pytest.approx(256.3e9, rel=1e-3)
    assert report.measured("memory.triad") is None
    assert pickle.loads(pickle.dumps(report)).html == report.html


@pytest.mark.parametrize(
    ("gpus", "keys", "verdict", "code", "alarms"),
    [
        ([H100], {}, "ok", 0, set()),
        ([H100.but(memory_scale=0.4)], {}, "fail", 1, {"memory-slow"}),
        ([H100], {"cuda": False}, "fail", 3, {"no-driver"}),
        ([H100], {"faults": [fault("compute_fp32", "crash")]}, "fail", 3, {"device-lost"}),
    ],
)
def test_sick_gpu_gives_a_report(gg, on, gpus, keys, verdict, code, alarms):
    on(*gpus, **keys)
    report = gg.bench(QUICK[1:], timeout=timedelta(minutes=1))
    assert (report.verdict, report.ok, report.exit_code) == (verdict, verdict == "ok", code)
    assert {item["id"] for item in report.findings if item["severity"] != "note"} == alarms
    assert bool(report.incomplete) == (code == 3)


def test_fit_takes_a_configuration_itself(gg):
    sizes = {"hidden_size": 4096, "intermediate_size": 14336, "vocab_size": 128256}
    counts = {"num_hidden_layers": 32, "num_attention_heads": 32, "num_key_value_heads": 8}
    report = gg.fit({"model_type": "llama", **sizes, **counts}, "rtx 4090", bits=16, context="4k")
    assert report["command"] == "fit" and "RTX 4090" in str(report)


def test_list_repeats_an_option(gg, on):
    on(H100, H100, H100)
    report = gg.info(device=["cuda:0", "cuda:2"], anonymous=True)
    assert [device["id"] for device in report.devices] == ["cuda:0", "cuda:2"]


def test_log_may_be_a_path_or_text_or_bytes(gg, fixtures):
    path = fixtures / "logs/stream.txt"
    for log in (path, str(path), path.read_text(), path.read_text().encode("utf-16")):
        assert gg.explain(log).measured("memory.triad") == pytest.approx(24e9, rel=0.01)
    assert [item["id"] for item in gg.explain(text=XID_79).findings] == ["xid"]


def test_reports_are_arguments_and_stay_apart(gg, fixtures, tmp_path):
    reports = [
        gg.explain((fixtures / "logs" / name).read_text()) for name in ("smi.txt", "smi-q.txt")
    ]
    fleet = gg.fleet(iter(reports))
    assert len(fleet.devices) == sum(len(report.devices) for report in reports)
    assert len({device["host"] for device in fleet.devices}) == 2
    assert "GTX 1070" in str(gg.compare(reports[1], "1070"))
    reports[0].save(tmp_path / "saved.json")
    assert gg.show("saved.json") == reports[0]


@pytest.mark.parametrize("name", ["--help", "-o", "-", "--output=x.json", "a b;$(c) é"])
def test_argument_stays_an_argument(gg, name):
    Path(name).write_text(XID_79)
    assert gg.explain(name).verdict == "fail"
    assert os.listdir() == [name]


def test_refusal_has_the_programs_message(gg):
    for call, message in [
        (lambda: gg.spec("--help"), "no card in the catalogue is named '--help'"),
        (lambda: gg.check(devic="cuda:0"), "unknown option '--devic'; did you mean '--device'"),
        (lambda: gg.explain("absent.log"), "absent.log: No such file"),
        (lambda: gg.explain("two lines\nof prose\n"), "input-[0-9a-f]{8}"),
        (lambda: gg.spec("a\0b"), "an argument cannot be passed on"),
        (lambda: gg.profile("absent-program"), "cannot run absent-program"),
    ]:
        with pytest.raises(gg.InputError, match=f"^{message}"):
            call()
    with pytest.raises(gg.Error, match="there is no device cpu:7"):
        gg.check(device="cpu:7")
    with pytest.raises(gg.Error, match="cannot write /dev/full"):
        gg.spec("1070", output="/dev/full")
    with pytest.raises(TypeError, match="NoneType"):
        gg.explain(None)


def test_profiled_program_keeps_its_words_and_streams_and_code(gg, on, capfd):
    on(H100)
    report = gg.profile(["sh", "-c", 'echo "$0"\necho err >&2; exit 2', "--json"])
    out, err = capfd.readouterr()
    assert (report["command"], report.exit_code, out) == ("profile", 2, "--json\n")
    assert err.startswith("err\n")


def test_caller_may_have_started_cuda(python, play):
    play(Machine([H100], host_bytes=100 * MIB))
    script = (
        "import ctypes, gpugauge; assert ctypes.CDLL('libcuda.so.1').cuInit(0) == 0;"
        f"print(gpugauge.run(*{QUICK}).verdict)"
    )
    assert python("-c", script).out == "ok\n"


def interrupt(process, ready):
    with process:
        try:
            wait_until(ready)
            process.send_signal(signal.SIGINT)
            return process.communicate(timeout=30)[1].decode()
        finally:
            process.kill()


def hearing_ctrl_c():
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a background job inherits it as ignored


@pytest.mark.parametrize(
    ("words", "code", "said"),
    [
        (("-c", f"import gpugauge; gpugauge.run(*{QUICK})"), -signal.SIGINT, "KeyboardInterrupt"),
        (("-m", "gpugauge", *QUICK), 3, "gpugauge: interrupted"),
    ],
)
def test_ctrl_c_leaves_no_worker(python, play, words, code, said):
    folder = play(Machine([H100], faults=[fault("compute_fp32", "hang")]))
    process = python.start(*words, preexec_fn=hearing_ctrl_c)
    assert interrupt(process, lambda: struck(folder)).splitlines()[-1] == said
    assert (process.returncode, survivors(folder)) == (code, [])


def test_ctrl_c_ends_a_profiled_program_that_ignores_it(python, play, tmp_path):
    play(Machine([H100], host_bytes=100 * MIB))
    stubborn = "trap '' INT TERM; sleep 100 & echo $$ $! >new; mv new ids; wait"
    script = f"import gpugauge; gpugauge.profile('sh', '-c', {stubborn!r})"
    process = python.start("-c", script, preexec_fn=hearing_ctrl_c)
    assert "KeyboardInterrupt" in interrupt(process, (tmp_path / "ids").exists)
    wait_until(lambda: not any(map(running, (tmp_path / "ids").read_text().split())))


def test_notebook_shows_the_page_and_keeps_its_own_style(gg, browser, tmp_path):  # noqa: F811
    style = """[...document.querySelectorAll('body, h1')].map(element => getComputedStyle(element))
        .map(style => [style.font, style.color, style.margin, style.background])"""
    seen = []
    for cell in ("", gg.explain(text=XID_79 + ' "></iframe><h2>')._repr_html_()):
        (tmp_path / "cell.html").write_text(f"<!DOCTYPE html><meta charset=utf-8><h1>a</h1>{cell}")
        browser.open(tmp_path / "cell.html")
        seen.append(browser.evaluate(style))
    assert seen[0] == seen[1]
    assert browser.evaluate("document.body.children.length") == 2
    assert "fallen off the bus" in browser.evaluate("frames[0].document.body.innerText")
    hidden = "frames[0].document.documentElement.offsetHeight - frames[0].innerHeight"
    assert -2 <= browser.evaluate(hidden) <= 0
