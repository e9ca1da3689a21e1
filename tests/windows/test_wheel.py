"""The wheel for Windows, in conda-forge's Python 3.9 under Wine."""

import os
import shutil
import subprocess
import zipfile

import pytest
from conftest import ROOT

SCRIPT = """
import json, gpugauge
assert gpugauge.explain("-лог.txt").measured("memory.triad") > 0
assert "×" in str(gpugauge.spec("1070"))
try:
    gpugauge.spec("нет")
except gpugauge.InputError as error:
    assert "named 'нет'" in str(error) and "\\r" not in str(error)
    print(json.dumps(gpugauge.check(device="cpu:0")))
"""


@pytest.fixture
def wheel():
    return max(ROOT.glob("dist/*-py3-none-win_amd64.whl"), key=os.path.getmtime)


def test_wheel_has_the_zips_program_and_its_licences(wheel, unpacked, tmp_path):
    zipfile.ZipFile(wheel).extractall(tmp_path)
    (program,) = tmp_path.glob("*.data/scripts/*")
    assert program.read_bytes() == (unpacked / program.name).read_bytes()
    (licences,) = tmp_path.glob("*.dist-info/licenses")
    assert set(os.listdir(licences)) == {"LICENSE", *os.listdir(unpacked / "licences")}


def test_wheel_installs_and_does_the_main_job(gpugauge, wheel, fixtures, tmp_path):
    if not shutil.which("micromamba"):
        pytest.skip("micromamba, which fetches a Python for Windows, is not installed")
    prefix = tmp_path / "python"
    create = ["micromamba", "create", "--quiet", "--yes", "--prefix", prefix, "--platform=win-64"]
    subprocess.run([*create, "--override-channels", "-c", "conda-forge", "python=3.9"], check=True)
    shutil.rmtree(prefix / "lib", ignore_errors=True)  # laid out for Linux, and it would hide Lib
    python = {"program": prefix / "python.exe"}
    (pip,) = prefix.glob("Lib/ensurepip/_bundled/pip-*.whl")
    # That Python's DLLs are found through the PATH.
    gpugauge.env["WINEPATH"] = f"Z:{prefix}/Library/bin"
    gpugauge(f"Z:{pip}/pip", "--isolated", "install", "--no-index", f"Z:{wheel}", **python)

    shutil.copy(fixtures / "logs/stream.txt", tmp_path / "-лог.txt")
    (cpu,) = gpugauge("-c", SCRIPT, **python).report["devices"]
    assert cpu["measurements"]["memory.triad"]["value"] > 0
    assert "--devic" in gpugauge("-m", "gpugauge", "--devic", code=2, **python).err
    assert gpugauge.json("spec", "1070", program=prefix / "Scripts/gpugauge.exe")["devices"]
