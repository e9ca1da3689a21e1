"""Without root, and within the limits that containers and batch jobs set."""

import os
import resource
import shutil
import tempfile
from pathlib import Path

import pytest
from live import QUICK, findings, rows, statuses
from machines import GIB, H100, MIB, Machine
from pytest import approx

NOBODY = 65534


def test_without_root_and_with_a_read_only_home(gpugauge, build_dir):
    with tempfile.TemporaryDirectory() as name:  # pytest's own folders are closed to others
        top = Path(name)
        top.chmod(0o755)
        shutil.copytree(build_dir / "standin", top / "standin")
        env = Machine([H100], pinned_limit_bytes=16 * MIB).install(top / "machine", top)
        (top / "machine").chmod(0o777)
        (top / "home").mkdir(mode=0o555)
        gpugauge.path = shutil.copy(gpugauge.path, top)

        user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.getuid() == 0 else {}
        options = {"env": env | {"HOME": top / "home", "TMPDIR": top / "home"}, "cwd": top / "home"}
        assert gpugauge.json(**options, **user)["verdict"] == "ok"
        assert gpugauge.json("topo", **options, **user)["devices"]
        assert "Permission denied" in gpugauge("-o", "a.json", code=3, **options, **user).err
        assert not list((top / "home").iterdir())


def test_low_limits_on_locked_memory_and_files(gpugauge, play):
    def limit():
        resource.setrlimit(resource.RLIMIT_MEMLOCK, (0, 0))
        resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))

    play(Machine([H100], pinned_limit_bytes=64 << 10))
    report = gpugauge.json(*QUICK, "transfer.h2d", preexec_fn=limit, code=3)
    pinned = rows(report)["transfer.h2d.pinned"]
    assert pinned["status"] == "skipped" and "ulimit -l" in pinned["reason"]
    assert statuses(report)["transfer.h2d.pageable"] == statuses(report)["memory.triad"] == "ok"
    assert findings(report) == {"not-measured"}


@pytest.mark.parametrize(
    "shortage",
    [{"used_bytes": int(H100.memory_gib * GIB) - 256 * MIB}, {"largest_free_bytes": 64 * MIB}],
)
def test_little_free_memory_shrinks_the_buffers(gpugauge, play, shortage):
    play(Machine([H100.but(**shortage)], pinned_limit_bytes=16 * MIB))
    report = gpugauge.json(*QUICK, "transfer.h2d.pinned")
    assert set(statuses(report).values()) == {"ok"}
    assert rows(report)["memory.triad"]["conditions"]["buffer_bytes"] == 64 * MIB
    assert report["verdict"] == "ok"
    assert rows(report)["memory.triad"]["value"] == approx(H100.rates["mixed"], rel=0.05)


def test_host_buffers_fit_a_containers_memory(gpugauge, play):
    play(Machine([H100], host_bytes=100 * MIB))
    report = gpugauge.json("bench", "transfer.h2d", "link.h2d.kernel")
    assert {row["conditions"]["buffer_bytes"] for row in rows(report).values()} == {16 * MIB}
    assert report["verdict"] == "ok"


def test_on_one_cpu(gpugauge, play):
    play(Machine([H100, H100]))
    one = {min(os.sched_getaffinity(0))}
    assert gpugauge.json(*QUICK, preexec_fn=lambda: os.sched_setaffinity(0, one))["verdict"] == "ok"
