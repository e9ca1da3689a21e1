"""Real files of the corpus's cases/, against the verdicts that its EXPECTED.tsv gives."""

import os
import shlex
from pathlib import Path

import pytest

EXIT_CODES = {"ok": {0}, "unknown": {0, 3}, "warn": {0, 3}, "fail": {1}}


def cases():
    table = Path(os.environ.get("GPUGAUGE_CORPUS", ""), "cases/EXPECTED.tsv")
    rows = table.read_text().splitlines()[1:] if table.is_file() else ["no corpus\t\t"]
    return [pytest.param(*row.split("\t")[:3], id=row.split("\t")[0]) for row in rows]


def allowed(verdicts):
    """Of "fail", "ok or unknown" or "not ok"."""
    named = set(verdicts.removeprefix("not ").split(" or "))
    assert named <= EXIT_CODES.keys()
    return EXIT_CODES.keys() - named if verdicts.startswith("not ") else named


@pytest.mark.parametrize(("name", "verdicts", "options"), cases())
def test_each_case_gets_its_verdict(gpugauge, corpus, name, verdicts, options):
    path = corpus / "cases" / name
    result = gpugauge("explain", path, *shlex.split(options), "--json", code=None)
    assert result.code != 2, result.err
    report = result.report
    assert report["verdict"] in allowed(verdicts), [f["summary"] for f in report["findings"]]
    assert result.code in EXIT_CODES[report["verdict"]]
    assert "unread-evidence" not in {finding["id"] for finding in report["findings"]}


def test_each_case_is_listed(corpus):
    assert {path.name for path in corpus.glob("cases/*.log")} == {case.id for case in cases()}
