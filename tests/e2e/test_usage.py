"""The command line: help, mistakes, and exit codes."""

import gzip
import re
import shlex

import pytest

COMMANDS = """check info bench topo stress profile watch spec fit peak compare explain fleet learn
              show""".split()


def test_version(gpugauge):
    version = gpugauge.json("spec", "1070")["program_version"]
    assert gpugauge("--version").out == f"gpugauge {version}\n"


def test_overview_names_every_command(gpugauge):
    overview = gpugauge("--help").out
    assert re.findall(r"^  (\w+)  +[A-Z][a-z]+ ", overview, re.M)[: len(COMMANDS) + 1] == [
        *COMMANDS,
        "bandwidthTest",
    ]
    assert gpugauge("help").out == gpugauge("-h").out == overview
    assert max(map(len, overview.splitlines())) <= 80


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples_that_parse(gpugauge, command):
    text = gpugauge(command, "--help").out
    assert text.startswith(f"Usage: gpugauge {command} ")
    assert text == gpugauge("help", command).out
    assert max(map(len, text.splitlines())) <= 80

    examples = re.findall(r"^  \S*.*?\bgpugauge(.*)$", text.split("Examples:")[1], re.M)
    assert len(examples) >= 2
    for example in examples:
        runs_anywhere = command in ("spec", "peak") or example.endswith(("5060", "k40"))
        own_words = shlex.split(example.partition(" -- ")[0])
        gpugauge(*own_words, *([] if runs_anywhere else ["--version"]))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("chekc", "did you mean 'check'?"),
        ("benchmark", "did you mean 'bench'?"),
        ("topology", "did you mean 'topo'?"),
        ("cuda:0", "did you mean '--device cuda:0'?"),
        ("why", "did you mean '--why'?"),
        ("stress 10m", "see 'gpugauge stress --help'"),
        ("frobnicate", "see 'gpugauge --help'"),
        ("--jsno", "did you mean '--json'?"),
        ("--devcie=cuda:0", "did you mean '--device'?"),
        ("--verb", "did you mean '--verbose'?"),
        ("-json", "did you mean '--json'?"),
        ("-device cuda:0", "did you mean '--device'?"),
        ("-x", "unknown option '-x'"),
        ("--json=yes", "--json takes no value"),
        ("--device", "--device needs a value"),
        ("-o --json", "-o needs a value"),
        ("--format yaml", "'yaml' is not one of: text json"),
        ("--units metric", "si iec"),
        ("--color=sometimes", "auto always never"),
        ("--time 5s", "--time is no option of check; it belongs to stress"),
        ("--timeout soon", "--timeout: "),
        ("--timeout -1", "--timeout: "),
        ("--expect-gpus 1.5", "--expect-gpus: "),
        ("stress --time 0", "--time: "),
        ("check cuda:0", "unexpected argument 'cuda:0'"),
        ("bench memroy", "memory"),
        ("--device cdua:0", "cuda"),
        ("spec", "a card's name"),
        ("spec 1070 --list", "a card's name"),
        ("compare 1070", "two"),
        ("compare 1070 gone.json", "gone.json: No such file"),
        ("explain", "explain needs a file"),
        ("explain - --card 'no such card'", "--card: "),
        ("fleet", "fleet needs files"),
        ("show", "show needs a report"),
        ("show a.json b.json", "unexpected argument 'b.json'"),
        ("--json bandwidthTest", "must come first"),
    ],
)
def test_mistake_gets_its_cause_and_exit_2(gpugauge, line, message):
    result = gpugauge(*shlex.split(line), code=2)
    assert result.out == ""
    assert result.err.startswith("gpugauge: ")
    assert message in result.err


def test_file_in_place_of_a_command_gets_the_command(gpugauge, tmp_path):
    (tmp_path / "run.json").touch()
    (tmp_path / "post.txt").write_text("hello")
    assert "gpugauge show run.json" in gpugauge("run.json", code=2).err
    assert "gpugauge explain post.txt" in gpugauge("post.txt", code=2).err
    assert "gpugauge explain" in gpugauge("show", "post.txt", code=2).err


def test_show_says_which_format_it_reads(gpugauge):
    gpugauge("spec", "1070", "-o", "card.html")
    assert "-o FILE.json" in gpugauge("show", "card.html", code=2).err


@pytest.mark.parametrize("command", [["show"], ["explain"], ["compare", "1070"], ["fleet"]])
def test_report_saved_on_windows_reads_alike_packed_or_not(gpugauge, fixtures, command):
    text = (fixtures / "report-version-1.json").read_text()
    path = gpugauge.folder / "run.json"
    path.write_text(text)
    clean = gpugauge(*command, "run.json").out

    path.write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert gpugauge(*command, "run.json").out == clean

    path.write_text(text, encoding="utf-16", newline="\r\n")
    assert gpugauge(*command, "run.json").out == clean

    path.write_bytes(gzip.compress(path.read_bytes()))
    assert gpugauge(*command, "run.json").out == clean


def test_control_characters_in_arguments_do_not_reach_the_terminal(gpugauge):
    for arguments in (["\x1b[2J"], ["--\x1b[2J"], ["show", "\x1b[2J"], ["spec", "\x1b[2J"]):
        assert "\x1b" not in gpugauge(*arguments, code=2).err


def test_options_may_stand_anywhere(gpugauge):
    expected = gpugauge("spec", "gtx 1070", "--units", "iec").out
    assert "GiB/s" in expected
    assert gpugauge("--units=IEC", "spec", "gtx", "1070").out == expected
    assert gpugauge("spec", "gtx", "--units", "iec", "--", "1070").out == expected
    assert gpugauge("spec", "1070", "--units=iec", env={"POSIXLY_CORRECT": 1}).out == expected


def test_bench_lists_its_ids_in_every_format(gpugauge):
    ids = gpugauge("bench", "--list").out.splitlines()
    assert "memory.triad" in ids
    assert list(gpugauge.json("bench", "--list")["devices"][0]["measurements"]) == ids


def test_logs_of_one_name_in_two_folders_stay_apart(gpugauge, tmp_path):
    for folder, rate in (("a", 200000.0), ("b", 210000.0)):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "log.txt").write_text(
            " Device 0: GeForce GTX 1070\n Quick Mode\n\n"
            " Device to Device Bandwidth, 1 Device(s)\n"
            f"   Transfer Size (Bytes)\tBandwidth(MB/s)\n   33554432\t\t\t{rate}\n"
        )
    devices = gpugauge.json("explain", "a/log.txt", "b/log.txt")["devices"]
    assert [device["host"] for device in devices] == ["log", "b/log.txt"]
    assert [device["measurements"]["memory.memcpy"]["value"] for device in devices] == [
        200000 * 2**20,
        210000 * 2**20,
    ]


@pytest.mark.parametrize("output_format", ["text", "json", "csv", "markdown", "prometheus", "html"])
def test_list_of_benchmarks_heeds_its_prefixes(gpugauge, output_format):
    def listed(*prefixes):
        return gpugauge("bench", *prefixes, "--list", "--format", output_format).out

    def size(*prefixes):
        return len(listed(*prefixes))

    assert size("all") == size()
    if output_format == "prometheus":  # It has no sample for a row without a figure.
        assert "compute" not in listed("memory")
    else:
        assert size("memory.dot") < size("memory") < size("memory", "compute") < size()


def test_listed_ids_are_those_that_start_with_the_prefix(gpugauge):
    ids = [name for name in gpugauge("bench", "--list").out.split() if name.startswith("memory")]
    assert "memory.triad" in ids
    assert gpugauge("bench", "memory", "--list").out.split() == ids
    assert list(gpugauge.json("bench", "memory", "--list")["devices"][0]["measurements"]) == ids
    assert "did you mean 'memory.triad'" in gpugauge("bench", "triad", "--list", code=2).err
