"""What users install: the packages in GPUGAUGE_DIST, and pip's build from a clone."""

import json
import os
import platform
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
MANUAL_FILES = [
    "share/man/man1/gpugauge.1*",
    "share/bash-completion/completions/gpugauge",
    "share/zsh/*/_gpugauge",
    "share/fish/vendor_completions.d/gpugauge.fish",
    "share/doc/gpugauge/copyright",
]

QUICK_BUILD = "CMAKE_INSTALL_LIBDIR=lib;CMAKE_C_FLAGS_RELEASE=-O1"
QUICK_BENCH = ["bench", "memory.triad", "compute.fp32"]
OTHER = "aarch64" if platform.machine() == "x86_64" else "x86_64"


def run(*command, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stderr + result.stdout
    return result.stdout


def package(pattern):
    if "GPUGAUGE_DIST" not in os.environ:
        pytest.skip("GPUGAUGE_DIST does not name the folder that scripts/package wrote")
    return max(Path(os.environ["GPUGAUGE_DIST"]).glob(pattern), key=os.path.getmtime)


def unpack(processor, folder):
    tarball = package(f"gpugauge-*-linux-{processor}.tar.gz")
    run("tar", "-xzf", tarball, "-C", folder)
    return folder / tarball.name.removesuffix(".tar.gz")


def assert_measures(*command, **options):
    output = run(*command, **{"cwd": "/", "env": {}} | options)
    measurements = json.loads(output)["devices"][0]["measurements"]
    assert measurements["memory.triad"]["value"] > 0
    assert measurements["compute.fp32"]["value"] > 0


def assert_works(prefix):
    for pattern in MANUAL_FILES:
        assert any(prefix.glob(pattern)), pattern
    assert_measures(prefix / "bin/gpugauge", "--json")


def wheel(processor):
    return package(f"gpugauge-*-py3-none-manylinux_2_28_{processor}.whl")


def pip_install(venv, *arguments, **options):
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    pip = [sys.executable, "-m", "pip", "--python", venv / "bin/python"]
    run(*pip, "install", *arguments, cwd="/", **options)


def assert_module_works(venv):
    python = venv / "bin/python"
    script = "import gpugauge, json; print(json.dumps(gpugauge.check()))"
    assert_measures(python, "-c", script)

    version = run(python, "-c", "import gpugauge; print(gpugauge.__version__)", cwd="/")
    for command in ([venv / "bin/gpugauge"], [python, "-m", "gpugauge"]):
        assert run(*command, "--version", cwd="/", env={}) == f"gpugauge {version}"
    assert (venv / "bin/gpugauge").read_bytes().startswith(b"\x7fELF")


@pytest.mark.parametrize("processor", ["x86_64", "aarch64"])
def test_tarball_has_one_small_executable_that_needs_only_glibc_2_28(processor, tmp_path):
    prefix = unpack(processor, tmp_path)
    program = prefix / "bin/gpugauge"
    executables = [
        path for path in prefix.rglob("*") if path.is_file() and os.access(path, os.X_OK)
    ]
    assert executables == [program]
    assert program.stat().st_size < 3_000_000

    headers = run("readelf", "--dynamic", "--version-info", program)
    for library in re.findall(r"\(NEEDED\).*\[(.*)\]", headers):
        assert re.fullmatch(r"(lib(c|m|dl|rt|pthread)|ld-linux-[\w-]+)\.so\.\d", library)
    assert max(int(minor) for minor in re.findall(r"GLIBC_2\.(\d+)", headers)) <= 28
    assert "PATH)" not in headers


def test_tarball_does_the_main_job(tmp_path):
    assert_works(unpack(platform.machine(), tmp_path))


@pytest.mark.parametrize("processor", ["x86_64", "aarch64"])
def test_wheel_has_the_tarballs_program_and_its_licences(processor, tmp_path):
    zipfile.ZipFile(wheel(processor)).extractall(tmp_path / "wheel")
    (program,) = tmp_path.glob("wheel/*.data/scripts/*")
    assert program.read_bytes() == (unpack(processor, tmp_path) / "bin/gpugauge").read_bytes()
    licences = {path.name.split(".")[-1] for path in tmp_path.glob("wheel/*.dist-info/licenses/*")}
    assert licences == {"LICENSE", "jansson", "hwloc", "utf8proc", "zlib"}
    assert (tmp_path / "wheel/gpugauge/py.typed").exists()


def test_wheel_installs_and_does_the_main_job(tmp_path):
    pip_install(tmp_path, "--no-index", wheel(platform.machine()))
    assert_module_works(tmp_path)


def test_wheel_runs_through_uvx(tmp_path):
    uvx = ["uvx", "--offline", "--python", sys.executable, "--from", wheel(platform.machine())]
    private = {"UV_CACHE_DIR": str(tmp_path / "cache"), "UV_TOOL_DIR": str(tmp_path / "tools")}
    assert_measures(*uvx, "gpugauge", "--json", *QUICK_BENCH, env=os.environ | private)


def test_wheel_of_the_other_processor_installs_and_runs_under_qemu(tmp_path):
    target = ["--target", tmp_path, "--platform", f"manylinux_2_28_{OTHER}", "--only-binary=:all:"]
    run(sys.executable, "-m", "pip", "install", "--no-index", *target, wheel(OTHER))
    script = "import gpugauge; print(gpugauge.program_path(), end='')"
    program = run(sys.executable, "-c", script, cwd=tmp_path)
    emulated = [f"qemu-{OTHER}", "-L", f"/usr/{OTHER}-linux-gnu", program, "--json"]

    (card,) = json.loads(run(*emulated, "spec", "1070"))["devices"]
    assert card["facts"]["cores"]["value"] == 1920
    assert_measures(*emulated, *QUICK_BENCH, env=None)


def test_deb_installs_and_does_the_main_job(tmp_path):
    deb = package(f"gpugauge_*_{run('dpkg', '--print-architecture').strip()}.deb")
    run("apt-get", "install", "--simulate", deb)

    (tmp_path / "var/lib/dpkg").mkdir(parents=True)
    dpkg = ["dpkg", f"--root={tmp_path}", "--force-not-root,depends,bad-path", "--log=/dev/null"]
    run(*dpkg, "--path-include=*", "--install", deb)
    assert_works(tmp_path / "usr")


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """pip builds from the git URL, and CMake goes on from there, which saves a second compile."""
    folder = tmp_path_factory.mktemp("clone")
    work = folder / "work"
    work.mkdir()
    env = os.environ | {
        "TMPDIR": str(work),
        "SKBUILD_BUILD_DIR": str(work / "build"),
        "SKBUILD_CMAKE_DEFINE": QUICK_BUILD,
    }
    pip_install(folder / "venv", "--no-clean", f"git+{ROOT.as_uri()}", env=env)
    run("cmake", "--build", work / "build")
    run("cmake", "--install", work / "build", "--prefix", folder / "prefix")
    run("rm", "-rf", work)
    return folder


@pytest.fixture(scope="module")
def installed(clone):
    return clone / "prefix"


def test_git_url_installs_with_pip(clone):
    assert_module_works(clone / "venv")


def test_clone_installs_with_cmake(installed):
    assert_works(installed)


def test_library_exports_its_header_and_nothing_else(installed):
    header = (installed / "include/gpugauge/gpugauge.h").read_text()
    declared = re.findall(r"^(?!typedef)\w.*?\b(gg_\w+)\(", header, re.MULTILINE)
    symbols = run("nm", "--dynamic", "--defined-only", installed / "lib/libgpugauge.so.1")
    assert set(re.findall(r" [^A] (\w+)", symbols)) == set(declared)
    assert symbols.count("@@GPUGAUGE_") == len(declared)


def test_library_has_no_means_to_print(installed):
    symbols = run("nm", "--dynamic", "--undefined-only", installed / "lib/libgpugauge.so.1")
    assert not {"printf", "puts", "perror", "stdout", "exit"} & set(re.findall(r"U (\w+)", symbols))


def test_example_builds_with_the_cmake_package_and_checks_a_device(installed, tmp_path):
    run(
        "cmake",
        "-S",
        ROOT / "examples/preflight",
        "-B",
        tmp_path,
        f"-DCMAKE_PREFIX_PATH={installed}",
    )
    run("cmake", "--build", tmp_path)
    assert re.fullmatch(r"cpu:0: triad \d+\.\d GB/s\n", run(tmp_path / "preflight", "cpu:0"))


def test_example_builds_with_pkg_config_and_refuses_a_missing_device(installed, tmp_path):
    search = os.environ | {"PKG_CONFIG_PATH": str(installed / "lib/pkgconfig")}
    flags = run("pkg-config", "--cflags", "--libs", "gpugauge", env=search).split()
    source, program = ROOT / "examples/preflight/preflight.c", tmp_path / "preflight"
    run("cc", "-std=c99", "-pedantic", "-Wall", "-Werror", source, "-o", program, *flags)

    libraries = {"LD_LIBRARY_PATH": str(installed / "lib")}
    result = subprocess.run([program, "cpu:7"], env=libraries, capture_output=True, text=True)
    assert result.returncode == 3
    assert "cpu:7" in result.stderr
