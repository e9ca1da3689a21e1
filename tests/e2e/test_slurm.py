"""The examples for Slurm, on a real cluster of three nodes with stand-in GPUs."""

import json
import os
import shlex
import shutil
import subprocess

import pytest
from machines import V100, Machine

DAEMONS = ("slurmctld", "slurmd", "munged")


def write_script(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/bash\n{text}\n")
    path.chmod(0o755)


@pytest.fixture
def cluster(tmp_path, gpugauge, build_dir, source_dir):
    """Runs a script on nodes of two GPUs each, of which node2's second is `odd_gpu`."""
    if not all(shutil.which(name, path="/usr/sbin:/usr/bin") for name in DAEMONS):
        pytest.skip("Slurm and MUNGE are not installed")
    if subprocess.run(["unshare", "--net", "--pid", "--fork", "--mount-proc", "true"]).returncode:
        pytest.skip("a private network namespace needs root")

    def run(odd_gpu, script):
        cases = ""
        for node in ("node1", "node2", "node3"):
            machine = Machine([V100, odd_gpu if node == "node2" else V100])
            played = machine.install(tmp_path / "machines" / node, build_dir)
            cases += f"{node}) export {shlex.join(f'{k}={v}' for k, v in played.items())} ;;\n"
        program = shlex.quote(str(gpugauge.path))
        write_script(
            tmp_path / "bin/gpugauge", f'case $SLURMD_NODENAME in\n{cases}esac\nexec {program} "$@"'
        )
        env = gpugauge.env | {
            "PATH": f"{tmp_path}/bin:{os.environ['PATH']}",
            "EXAMPLES": source_dir / "examples/slurm",
        }
        command = [source_dir / "tests/e2e/slurm-cluster.sh", tmp_path, "bash", "-ec", script]
        return subprocess.run(
            command,
            cwd=tmp_path,
            env=env,
            stdout=subprocess.PIPE,
            text=True,
            timeout=120,
            check=True,
        ).stdout

    return run


def test_the_batch_script_names_the_slow_node_as_scontrol_takes_it(cluster, gpugauge, tmp_path):
    drained = cluster(
        V100.but(memory_scale=0.87),
        """job=$(sbatch --parsable --nodes 3 "$EXAMPLES/accept.sbatch" results)
           while [[ $(squeue --noheader) ]]; do sleep 0.2; done
           scontrol show job "$job" | grep -o ' ExitCode=.*'
           scontrol update NodeName="$(cat results.bad)" State=DRAIN Reason=gpugauge
           sinfo --noheader --states drain --format %N""",
    )
    assert drained.splitlines() == [" ExitCode=1:0", "node2"]
    assert "node2" in (tmp_path / "results.html").read_text()

    # Only the comparison fails it.
    assert gpugauge.read("results/node2.json")["verdict"] != "fail"
    fleet = gpugauge.json("fleet", "results", code=1)
    assert [(f["id"], f["host"], f["device"]) for f in fleet["findings"]] == [
        ("outlier", "node2", "cuda:1")
    ]


def test_the_batch_script_names_the_node_that_slow_pairs_share(cluster, gpugauge, tmp_path):
    write_script(
        tmp_path / "bin/all_reduce_perf",
        """[[ $SLURM_PROCID = 0 ]] || exit 0
           rank=0 rate=11.50
           for node in $(scontrol show hostnames "$SLURM_STEP_NODELIST"); do
               echo "#  Rank $((rank++)) Group 0 Pid 9 on ip-$node device 0 [0x01] Tesla V100"
               [[ $node = node3 ]] && rate=2.90
           done
           echo "2147483648 536870912 float sum -1 186737 $rate $rate 0 186737 $rate $rate 0"
           echo '# Out of bounds values : 0 OK'""",
    )
    cluster(
        V100,
        """sbatch --nodes 3 "$EXAMPLES/accept.sbatch" results
           while [[ $(squeue --noheader) ]]; do sleep 0.2; done""",
    )
    assert len(list(tmp_path.glob("results/pair-*.log"))) == 3
    assert (tmp_path / "results.bad").read_text() == "node3\n"
    findings = gpugauge.json("fleet", "results", code=1)["findings"]
    assert [(f["id"], f["host"]) for f in findings] == [("collective-slow", "node3")]


def test_tasks_of_one_node_do_not_collide(cluster, gpugauge, tmp_path):
    cluster(V100, "srun --nodes 3 --ntasks-per-node 2 gpugauge info -o 'results/%h.json'")
    assert len(list((tmp_path / "results").iterdir())) == 6
    fleet = gpugauge.json("fleet", "results", "--expect-hosts", "node[1-3]", "--expect-gpus", 2)
    assert len(fleet["devices"]) == 6


def test_the_health_check_drains_the_broken_node_alone(cluster, tmp_path, source_dir):
    write_script(
        tmp_path / "health-check",
        f"""export PATH={tmp_path}/bin:/usr/bin:/bin SLURM_CONF={tmp_path}/slurm.conf
            mkdir {tmp_path}/began.$SLURMD_NODENAME || exit 0
            GPUGAUGE_REPORTS={tmp_path}/reports {source_dir}/examples/slurm/health-check.sh
            touch {tmp_path}/ended.$SLURMD_NODENAME""",
    )
    drained = cluster(
        V100.but(memory_scale=0.4),
        """until [[ -e ended.node1 && -e ended.node2 && -e ended.node3 ]]; do sleep 0.2; done
           sinfo --noheader --states drain --format '%N %E'""",
    )
    assert drained == f"node2 gpugauge: a GPU failed; see {tmp_path}/reports/node2.json\n"
    assert json.loads((tmp_path / "reports/node1.json").read_text())["verdict"] == "ok"
