"""The manual and the schema say what the model's tables say."""

import re
import subprocess

import pytest
from conftest import report_schema


def known_ids(name):
    return report_schema().schema["$defs"][f"{name}_id"]["examples"]


@pytest.mark.parametrize("name", ["findings.md", "report.schema.json"])
def test_page_is_current(build_dir, source_dir, name):
    page = (source_dir / "docs" / name).read_bytes()
    command = [build_dir / "cli/gpugauge_manual", "reference"]
    written = subprocess.run(command, input=page, capture_output=True, check=True).stdout
    assert page == written, "run: cmake --build build --target reference_pages"


@pytest.mark.parametrize(
    "name", ["cause", "check", "condition", "fact", "finding", "measurement", "peak"]
)
def test_no_id_has_two_rows(name):
    assert len(set(known_ids(name))) == len(known_ids(name)) > 10


def test_each_finding_starts_with_its_severity(source_dir):
    page = (source_dir / "docs/findings.md").read_text()
    sections = dict(re.findall(r"^### (\S+)\n\n(.*)", page, re.M))
    assert list(sections) == known_ids("finding")
    for name, text in sections.items():
        assert re.match("`info`|`warn`|`fail`|By the floor", text), name


def test_each_cause_is_explained(source_dir):
    page = (source_dir / "docs/findings.md").read_text()
    assert not [cause for cause in known_ids("cause") if f"`{cause}`" not in page]
