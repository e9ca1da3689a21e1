"""Lines behind the prefixes of launchers, loggers and CI systems."""

import json

import pytest
from pastes import PREFIXES, before_each, figures, substance

SICK = "==============NVSMI LOG==============\nGPU 00000000:3B:00.0\n{}\n".format(
    "Remapped Rows\nRemapping Failure Occurred : Yes"
)


def explain(gpugauge, *arguments, **options):
    return json.loads(gpugauge("explain", *arguments, "--json", code=None, **options).out)


@pytest.fixture
def run(fixtures):
    return (fixtures / "logs/bandwidthtest.txt").read_text()


def differing(gpugauge, logs):
    """Pairs of a form and a log that it changes. Each form is one run of the program."""
    logs = [log for log in logs if gpugauge("explain", log, code=None).code != 2]
    copies = [gpugauge.folder / log.name for log in logs]

    def by_host(paths):
        report = explain(gpugauge, *paths)
        return {
            (str(item.get("host")), json.dumps(part))
            for key in ("devices", "links", "findings")
            for item in report.get(key, [])
            for part in [
                (item["id"], item["severity"])
                if key == "findings"
                else (item.get("name"), item.get("facts"), item.get("path"), figures(item))
            ]
        }

    clean, found = by_host(logs), set()
    for name, prefix in PREFIXES.items():
        for log, copy in zip(logs, copies, strict=True):
            copy.write_text(before_each(prefix)(log.read_text()))
        found |= {(name, host) for host, _ in clean ^ by_host(copies)}
    return "; ".join(f"{name}: {host}" for name, host in sorted(found))


def test_each_fixture_reads_the_same_behind_each_prefix(gpugauge, fixtures):
    differences = differing(gpugauge, sorted(fixtures.glob("logs/*")))
    assert not differences, differences


def test_each_real_log_reads_the_same_behind_each_prefix(gpugauge, corpus):
    logs = [*corpus.glob("logs/*.txt"), *corpus.glob("h100/*.txt"), *corpus.glob("cases/*.log")]
    differences = differing(gpugauge, sorted(logs))
    assert not differences, differences


@pytest.mark.parametrize("form", PREFIXES)
def test_a_failure_among_plain_lines_is_kept(gpugauge, run, form):
    sick = before_each(PREFIXES[form])(SICK)
    for text, plain in ((run + sick, run + SICK), (sick + run, run + SICK)):
        report, clean = (explain(gpugauge, "-", input=data) for data in (text, plain))
        assert report["verdict"] == "fail"
        assert substance(report)[2] == substance(clean)[2]


def side_by_side(prefix, first, second):
    pairs = zip(first.splitlines(), second.splitlines(), strict=True)
    return "".join(f"{prefix.format(1)}{a}\n{prefix.format(2)}{b}\n" for a, b in pairs)


@pytest.mark.parametrize(
    ("prefix", "hosts"),
    [
        ("Aug 10 15:36:05 n{} job[4]: ", ["n1", "n2"]),
        ("[pod/n{}/main] ", ["n1", "n2"]),
        ("[1,0][n{}:4]<stdout>: ", ["n1", "n2"]),
        ("10:00:00 n{}: 0: ", ["n1", "n2"]),
        ("[1,{}]<stdout>:", ["stdin", "stdin"]),
        ("[{}] ", ["stdin", "stdin"]),
        ("bench-{} | ", ["stdin", "stdin"]),
        ("#{} 0.345 ", ["stdin"]),
    ],
)
def test_hosts_and_ranks_stay_apart(gpugauge, run, prefix, hosts):
    text = side_by_side(prefix, run, run.replace("190.4", "19.0"))
    devices = explain(gpugauge, "-", input=text)["devices"]
    assert [device["host"] for device in devices] == hosts
    rates = [rate for d in devices for name, rate in figures(d).items() if "memcpy" in name]
    assert rates == [190.4e9, 19e9]
