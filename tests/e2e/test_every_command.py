"""Each command's own report, against the schema and in every format."""

import json
import shutil
import subprocess

import pytest
from machines import K80, Machine

LOG = """[CUDA Bandwidth Test] - Starting...
Running on...

 Device 0: Tesla K80
 Quick Mode

 Host to Device Bandwidth, 1 Device(s)
 PINNED Memory Transfers
   Transfer Size (Bytes)\tBandwidth(GB/s)
   32000000\t\t\t3.1
"""

COMMANDS = [
    "check --device cuda:0",
    "info",
    "bench memory.triad pattern.stride latency.launch",
    "topo --measure",
    "stress --time 2s --device cuda:0 --memory 64MiB",
    "watch --time 0.3s",
    "learn divergence gpus",
    "spec k80",
    "fit mixtral cuda:0 2x 3090",
    "peak --memory-clock 800MHz --bus-width 512",
    "compare k80 1070 node1.txt",
    "explain node1.txt",
    "fleet node1.txt node2.txt",
]


@pytest.mark.parametrize("command", COMMANDS)
def test_every_format_comes_again_from_the_saved_report(gpugauge, play, tmp_path, command):
    play(Machine([K80, K80], driver=470))
    for name in ("node1.txt", "node2.txt"):
        (tmp_path / name).write_text(LOG)

    ends = ("json", "txt", "md", "html", "csv", "prom")
    run = gpugauge(*command.split(), *(f"--output=run.{end}" for end in ends), code=None)
    assert run.code in (0, 1), run.err
    saved = gpugauge.read("run.json")
    assert saved["command"] == command.split()[0]
    assert max(map(len, run.out.splitlines())) <= 80

    gpugauge("show", "run.json", *(f"--output=again.{end}" for end in ends))
    assert json.loads((tmp_path / "again.json").read_text()) == saved
    for end in ends[1:]:
        assert (tmp_path / f"again.{end}").read_text() == (tmp_path / f"run.{end}").read_text()
    if shutil.which("promtool"):
        with open(tmp_path / "run.prom") as metrics:
            subprocess.run(["promtool", "check", "metrics"], stdin=metrics, check=True)


def test_every_real_log_fits_the_screen(gpugauge, corpus):
    logs = corpus.glob("logs/*.txt")
    text = "".join(gpugauge("explain", log, "--verbose", code=None).out for log in logs)
    assert text.count("From the peak to the measured figure") > 10
    assert max(map(len, text.splitlines())) <= 80


@pytest.mark.parametrize("command", ["info", "topo", "fleet saved.json"])
def test_anonymous_run_names_no_host_and_no_card(gpugauge, play, command):
    play(Machine([K80, K80], driver=470))
    gpugauge.env["GPUGAUGE_HOST"] = "rack7"
    known = gpugauge.json("bench", "memory.triad", "-o", "saved.json")["devices"][0]["facts"]
    text = json.dumps(gpugauge.json(*command.split(), "--anonymous"))
    assert "host-1" in text
    for secret in ("rack7", known["uuid"]["value"], known["serial"]["value"]):
        assert secret not in text


@pytest.mark.parametrize(
    "command", ["bench nosuch", "spec nosuch", "learn nosuch", "info --device cuda:9"]
)
def test_errors_quote_commands_as_the_text_output_does(gpugauge, play, command):
    play(Machine([K80], driver=470))
    message = gpugauge(*command.split(), code=None).err
    assert "'gpugauge " in message
    assert "`" not in message
