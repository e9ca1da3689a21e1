"""Nothing that is read is overwritten, and nothing that is shared names its owner."""

import json
import re

import pytest
import sample_reports as samples
from sample_reports import HOST, SAMPLES, SERIAL, UUID, show

SHARED = ["html", "markdown"]


def plain(text):
    return re.sub(r"[\s\\]", "", text)


@pytest.fixture
def results(tmp_path):
    for path in ("results/node1.json", "results/rack/a/node2.json", "elsewhere/node3.json"):
        file = tmp_path / path
        file.parent.mkdir(parents=True)
        file.write_text(json.dumps(samples.check()).replace(HOST, file.stem))
    (tmp_path / "results/linked").symlink_to("../elsewhere")
    return tmp_path / "results"


@pytest.mark.parametrize(
    "path", ["results/node1.json", "results/rack/a/node2.json", "elsewhere/node3.json"]
)
def test_member_of_a_folder_is_not_overwritten(gpugauge, tmp_path, results, path):
    before = (tmp_path / path).read_bytes()
    assert "is being read" in gpugauge("fleet", results, "-o", "new.txt", "-o", path, code=2).err
    assert (tmp_path / path).read_bytes() == before
    assert not (tmp_path / "new.txt").exists()


@pytest.mark.parametrize("command", ["explain", "show", "fleet", "compare 1070"])
def test_standard_input_is_not_overwritten(gpugauge, results, command):
    file = results / "node1.json"
    before = file.read_bytes()
    with file.open() as stdin:
        result = gpugauge(*command.split(), "-", "-o", file, stdin=stdin, code=2)
    assert "is being read" in result.err
    assert file.read_bytes() == before


def test_fleet_replaces_only_what_is_certainly_its_own(gpugauge, results):
    own = results / "fleet.json"
    for _ in range(2):
        gpugauge("fleet", results, "-o", own, code=1)
    own.write_text(own.read_text() + "a log that was appended")
    assert "is being read" in gpugauge("fleet", results, "-o", own, code=2).err


@pytest.mark.parametrize("name", sorted(SAMPLES.keys() - {"fleet"}))
@pytest.mark.parametrize("output_format", SHARED)
def test_shared_formats_identify_only_on_request(gpugauge, name, output_format):
    saved = SAMPLES[name]()
    saved["notes"] = [f"On {HOST}: {UUID} ({SERIAL}), kim/first try."]
    saved["files"] = ["kim/first try"]
    saved["devices"][0]["facts"] |= samples.facts(uuid=UUID, serial=SERIAL)
    hidden = plain(show(gpugauge, saved, output_format, "--verbose"))
    shown = plain(show(gpugauge, saved, output_format, "--verbose", "--identify"))
    for secret in ("gpu07", "0a1b2c3d", SERIAL, "kim"):
        assert secret not in hidden
        assert secret in shown


def test_identify_contradicts_anonymous(gpugauge):
    assert "contradict" in gpugauge("spec", "1070", "--anonymous", "--identify", code=2).err


@pytest.mark.parametrize("output_format", SHARED)
def test_damaged_files_are_not_named(gpugauge, results, output_format):
    deep = results / ("kim " * 50).strip() / ("lee " * 50).strip()
    deep.mkdir(parents=True)
    for file in (results / "secret node", results / "secret.dat", deep / "secret3"):
        file.write_text("")
    gpugauge("fleet", "results", "-o", "saved.json", code=None)

    anonymous = gpugauge("show", "saved.json", "--anonymous", "--json").out
    assert not re.search("secret|kim|lee |results/|node1", anonymous)
    shared = plain(gpugauge("show", "saved.json", "--format", output_format).out)
    assert "node1" in shared
    assert not re.search("kim|results/", shared)


def test_older_fleet_report_hides_its_files(gpugauge):
    saved = samples.fleet()
    summary = "kim's runs/secret cannot be read, so its host is not judged."
    saved["findings"].append(samples.finding("damaged-file", "fail", summary=summary))
    saved["notes"] = ["See lee/run.json."]
    assert not re.search("kim|secret|lee/", show(gpugauge, saved, "json", "--anonymous"))


def test_checks_are_anonymous_too(gpugauge):
    check = samples.examined("reports", "not-checked", host="node77", reason="node77 is silent")
    saved = samples.fleet() | {"checks": [check]}
    assert "node77" not in show(gpugauge, saved, "json", "--anonymous")


def test_hosts_that_are_paths_lose_their_common_folders(gpugauge):
    saved = samples.fleet()
    saved["findings"] = [
        samples.finding("outlier", "fail", host=f"/data/kim/node{i}/log") for i in (1, 2)
    ]
    text = show(gpugauge, saved, "markdown")
    assert "Look at node1/log, node2/log." in text
    assert "kim" not in text


def test_log_named_after_a_tool_leaves_the_advice_whole(gpugauge):
    finding = samples.finding("power-capped", "warn", host="nvidia-smi", advice="Run nvidia-smi.")
    saved = samples.report("explain", "warn", host="nvidia-smi", findings=[finding])
    assert plain(show(gpugauge, saved, "markdown")).count("nvidia-smi") == 1
