"""The rules of docs/architecture.md that a compiler does not hold."""

import graphlib
import json
import re
import shlex
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# Lowest first. A folder includes itself and the layers before its own.
LAYERS = (
    "base os model kernels,catalogue,llm probe vendor backend diagnose worker discover measure "
    "profile import fleet,compare,learn render command api cli"
).split()
RANK = {folder: rank for rank, layer in enumerate(LAYERS) for folder in layer.split(",")}

PORTABLE_HEADERS = re.compile(
    r"(assert|ctype|errno|float|inttypes|limits|math|std\w+|string|time"  # ISO C
    r"|getopt|jansson|hwloc|utf8proc|zlib|CL/\w+"  # libraries that every system has or can build
    r"|\w+intrin|arm_neon|cpuid)\.h"  # the compiler's
)

SOURCES = {
    path.relative_to(ROOT).as_posix().removeprefix("src/"): path.read_text()
    for folder in ("src", "cli")
    for path in (ROOT / folder).rglob("*.[ch]")
}


def folder_of(name):
    return name.partition("/")[0]


def includes(name):
    """The project's own files, without the public header and generated ones."""
    for header in re.findall(r'^#\s*include "(.*)"', SOURCES[name], re.MULTILINE):
        beside = (ROOT / name).parent.joinpath(header).resolve().relative_to(ROOT).as_posix()
        yield from [found for found in (beside, header) if found in SOURCES][:1]


def files_with(pattern):
    """Of the code alone, without comments and strings."""
    prose = re.compile(r"""/\*.*?\*/|"(\\.|[^"\\])*"|'(\\.|[^'\\])*'""", re.DOTALL)
    found = {name for name, text in SOURCES.items() if re.search(pattern, prose.sub("", text))}
    assert found, "the pattern is out of date"
    return found


def test_includes_run_one_way():
    assert {folder_of(name) for name in SOURCES} == set(RANK)
    upward = [
        (name, header)
        for name in SOURCES
        for header in includes(name)
        if folder_of(header) != folder_of(name) and RANK[folder_of(header)] >= RANK[folder_of(name)]
    ]
    assert not upward


def test_headers_form_no_cycle():
    graphlib.TopologicalSorter({name: set(includes(name)) for name in SOURCES}).prepare()


def test_system_headers_stand_only_in_a_systems_folder():
    misplaced = [
        (name, header)
        for name, text in SOURCES.items()
        if not re.match(r"os/\w+/", name)
        for header in re.findall(r'^#\s*include (?:<|"(?=os/\w+/))(.*)[>"]', text, re.MULTILINE)
        if not PORTABLE_HEADERS.fullmatch(header)
    ]
    assert not misplaced


def test_nvml_stands_only_in_nvidias_folder():
    users = files_with(r"\b(nvml|NVML_|ML_)\w+")
    users |= {name for name in SOURCES if any("nvml" in header for header in includes(name))}
    assert not {name for name in users if not name.startswith("vendor/nvidia/")}


def test_only_rules_raise_findings():
    """`fleet` has the rules that compare machines."""
    raisers = files_with(r"\breport_add_finding\(")
    assert {folder_of(name) for name in raisers} <= {"model", "diagnose", "fleet"}


def test_every_member_of_the_request_reaches_the_jobs():
    header = re.sub(r"/\*.*?\*/", "", SOURCES["worker/request.h"], flags=re.DOTALL)
    structs = dict(re.findall(r"^struct (\w+) \{(.*?)^\};", header, re.DOTALL | re.MULTILINE))

    def members(struct):
        for line in structs[struct].split(";")[:-1]:
            if inner := re.fullmatch(r"\s*struct (\w+) (\w+)", line):
                yield from (f"{inner[2]}.{name}" for name in members(inner[1]))
            elif function := re.search(r"\(\*(\w+)\)", line):
                yield function[1]
            else:
                for name, length in re.findall(r"(\w+)(?:\[(\d+)\])?\s*(?:,|$)", line):
                    yield from [name] * int(length or 1)

    rows = re.findall(
        r"(?:\{PLAIN\(\w+, |count_offset = AT\()([\w.]+)", SOURCES["worker/request.c"]
    )
    stay_with_the_caller = ["on_progress", "cancelled", "context"]
    assert sorted(members("run_request")) == sorted(rows + stay_with_the_caller)


def test_the_rest_is_iso_c(build_dir):
    """In strict mode the C library declares nothing more, so base/libc.h must list it."""
    checked = False
    for entry in json.loads((build_dir / "compile_commands.json").read_text()):
        name = entry["file"].removeprefix(f"{ROOT}/").removeprefix("src/")
        if name in SOURCES and not re.match(r"os/\w+/", name):
            words = [word for word in shlex.split(entry["command"]) if word != "-D_GNU_SOURCE"]
            strict = ["-std=c11", "-fsyntax-only", "-Werror=implicit-function-declaration"]
            subprocess.run(words + strict, cwd=entry["directory"], check=True)
            checked = True
    assert checked
