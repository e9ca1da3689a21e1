"""Fixtures that run the zip of `scripts/package windows` under Wine, outside the checkout."""

import json
import os
import pty
import select
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from e2e.conftest import BUILD, ROOT, Program, corpus, fixtures  # noqa: E402, F401

WINE = Path("/usr/lib/wine")
HELPERS = ROOT / "build/package-windows/tests/windows"


class WineProgram(Program):
    def start(self, *arguments, program=None, **options):
        return super().start(program or self.exe, *arguments, **options)


@pytest.fixture(scope="session")
def wine(tmp_path_factory):
    """The environment of a new prefix, whose server stays until the tests end."""
    prefix = tmp_path_factory.mktemp("prefix")
    env = {
        "WINEPREFIX": str(prefix),
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": "mscoree,mshtml=;nvcuda,nvml,dxgi=n",
        "LC_ALL": "C.UTF-8",
    }
    quiet = {"env": os.environ | env, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    subprocess.run([WINE / "wineserver64", "--persistent"], check=True, **quiet)
    subprocess.run([WINE / "wine64", "wineboot", "--init"], check=True, **quiet)
    yield env
    subprocess.run([WINE / "wineserver64", "--kill"], **quiet)
    shutil.rmtree(prefix, ignore_errors=True)


@pytest.fixture(scope="session")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("zip") / "Téléchargements 下载"
    newest = max(ROOT.glob("dist/*-windows-x86_64.zip"), key=os.path.getmtime)
    zipfile.ZipFile(newest).extractall(folder)
    return folder / newest.stem


@pytest.fixture
def gpugauge(wine, unpacked, tmp_path):
    program = WineProgram(WINE / "wine64", tmp_path)
    program.exe = unpacked / "gpugauge.exe"
    program.env |= wine
    return program


@pytest.fixture
def on_linux(tmp_path):
    return Program(BUILD / "gpugauge", tmp_path)


@pytest.fixture
def play(gpugauge, wine, tmp_path):
    """Installs the stand-in drivers where Windows keeps real ones. They log into `calls`."""
    installed = []

    def install(machine, **folders):
        (tmp_path / "machine.json").write_text(json.dumps(machine.described()))
        (tmp_path / "vendors").mkdir(exist_ok=True)
        gpugauge.env |= {
            "GPUGAUGE_STANDIN": f"Z:{tmp_path}",
            "OCL_ICD_VENDORS": tmp_path / "vendors",
        }
        for name in ("nvcuda", "nvml", "dxgi"):
            folder = Path(wine["WINEPREFIX"], "drive_c", folders.get(name, "windows/system32"))
            folder.mkdir(parents=True, exist_ok=True)
            installed.append(Path(shutil.copy(HELPERS / f"{name}.dll", folder)))

    yield install
    for library in installed:
        library.unlink(missing_ok=True)


@pytest.fixture
def at_console(gpugauge):
    """On a terminal, Wine gives the program a console of its own, as Explorer does."""

    def run(wait_for, keys, *arguments):
        ours, theirs = pty.openpty()
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        with gpugauge.start(*arguments, preexec_fn=lambda: os.login_tty(0), **streams) as process:
            try:
                screen = b""
                while wait_for not in screen:
                    assert select.select([ours], [], [], 60)[0], screen
                    screen += os.read(ours, 1 << 16)
                assert process.poll() is None
                for turn in range(1200):
                    if turn % 40 == 0:  # Wine loses a key that comes before the program reads
                        os.write(ours, keys)
                    if select.select([ours], [], [], 0.05)[0]:
                        screen += os.read(ours, 1 << 16)
                    elif process.poll() is not None:
                        break
                return process.returncode, screen.decode()
            finally:
                process.kill()
                os.close(ours)
                os.close(theirs)

    return run
