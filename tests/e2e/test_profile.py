"""`profile`, with a stand-in CUPTI that replays made-up and recorded traces."""

import gzip
import json
import os
import signal
import sys

import pytest
from machines import H100, MIB, POWER_BRAKE, Machine

H200 = H100.but(name="NVIDIA H200", pci_id=0x2335, memory_gib=139.8, memory_mhz=3201, bus_bits=6016)
ADD = "_Z3addPKfS0_Pf"
PAGEABLE_TO_GPU, PINNED_TO_GPU = "1 1 3", "1 2 3"


def kernel(start_us, length_us, name=ADD, blocks=10000, gpu=0):
    return f"k {start_us} {length_us} {gpu} {blocks} 256 32 0 {name}"


def copy(start_us, length_us, kinds):
    return f"c {start_us} {length_us} 0 {kinds} {length_us * 8000}"


def every(period_us, *makers, until_us=40000):
    return [make(at) for at in range(100, until_us, period_us) for make in makers]


def recorded(fixtures, name):
    return gzip.decompress((fixtures / f"traces/{name}.txt.gz").read_bytes()).decode().splitlines()


def account(profile):
    seconds = {entry["cause"]: entry["seconds"] for entry in profile["account"]}
    assert sum(seconds.values()) == pytest.approx(profile["wall_s"])
    return seconds


def advice(profile):
    return [item["id"] for item in profile["advice"]]


@pytest.fixture
def replay(gpugauge, play, build_dir, tmp_path):
    """Profiles a program whose GPU does what the lines say, and returns the report."""

    def run(lines, *options, gpus=(H100,), program=None, words=(0.06,), **how):
        play(Machine(list(gpus), host_bytes=100 * MIB))
        drivers = gpugauge.env["LD_LIBRARY_PATH"]
        gpugauge.env["LD_LIBRARY_PATH"] = f"{drivers}:{build_dir}/standin/cupti"
        gpugauge.env["STANDIN_TRACE"] = tmp_path / "trace"
        (tmp_path / "trace").write_text("\n".join(lines) + "\n")
        words = [*(program or [run.program]), *words]
        run.result = gpugauge("profile", "-o", "run.json", *options, "--", *words, **how)
        assert max(map(len, run.result.err.splitlines())) <= 80
        run.text = " ".join(run.result.err.split())
        return gpugauge.read("run.json")

    run.program = build_dir / "tests/standin_program"
    return run


def test_starved_gpu(replay, gpugauge, tmp_path):
    lines = every(1000, lambda at: kernel(at, 220))
    report = replay(
        lines, "-o", "run.md", "-o", "run.html", "--trace", "t.json", words=(0.06, "x", "s3cret")
    )
    profile = report["profile"]
    assert replay.result.out == ""
    assert (
        "The GPU waited for the host 78% of the time. Faster kernels can save 22% at most."
        in replay.text
    )
    assert (profile["bottleneck"], advice(profile)) == ("host", ["starved"])
    assert account(profile)["kernels"] == pytest.approx(40 * 220e-6)
    assert [(k["name"], k["launches"], k["occupancy"]) for k in profile["kernels"]] == [
        ("add", 40, 1)
    ]
    assert (
        profile["gpus"][0]["memory_ceiling"]
        == report["devices"][0]["measurements"]["memory.read"]["value"]
    )

    events = json.loads((tmp_path / "t.json").read_text())["traceEvents"]
    assert sum(event["name"] == "add" for event in events) == 40
    for name in ("run.json", "run.md", "run.html", "t.json"):
        text = (tmp_path / name).read_text()
        assert "s3cret" not in text and str(replay.program.parent) not in text
    assert gpugauge("show", "run.json").out == replay.result.err


@pytest.mark.parametrize(
    ("lines", "bottleneck", "advised"),
    [
        (every(8, lambda at: kernel(at, 2)), "launch", "tiny-launches"),
        (every(1000, lambda at: kernel(at, 995, blocks=1)), "occupancy", "few-blocks"),
        (every(1000, lambda at: copy(at, 900, PAGEABLE_TO_GPU)), "transfer", "pageable-copies"),
        (every(1000, lambda at: copy(at, 990, PINNED_TO_GPU)), "transfer", "exposed-copies"),
        (
            every(1000, lambda at: kernel(at, 990, "ncclDevKernel_AllReduce", 8)),
            "communication",
            "communication",
        ),
        (
            every(1000, lambda at: kernel(at, 990, "ampere_sgemm_128x64_nn")),
            "unknown",
            "fp32-products",
        ),
    ],
)
def test_bottlenecks_that_times_alone_show(replay, lines, bottleneck, advised):
    profile = replay(lines, env={"STANDIN_REFUSAL": 35})["profile"]
    assert (profile["tier"], profile["bottleneck"], advice(profile)[0]) == (
        "trace",
        bottleneck,
        advised,
    )
    assert "CAP_SYS_ADMIN" in replay.text
    assert not any("memory_rate" in each for each in profile["kernels"])


def test_overlapping_streams_count_once_and_fill_the_gpu_together(replay):
    side_by_side = [lambda at: kernel(at, 1000, blocks=20)] * 8
    profile = replay(every(1000, *side_by_side, lambda at: copy(at, 500, PAGEABLE_TO_GPU)))[
        "profile"
    ]
    assert account(profile)["kernels"] == pytest.approx(0.04)
    assert profile["kernels"][0]["seconds"] == pytest.approx(0.32)
    assert advice(profile) == []


def test_trace_keeps_overlapping_kernels_of_a_stream_apart(replay, tmp_path):
    replay(every(1000, lambda at: kernel(at, 1100)), "--trace", "t.json")
    events = json.loads((tmp_path / "t.json").read_text())["traceEvents"]
    assert [event["tid"] for event in events if event["ph"] == "X"] == [1, 2] * 20


def test_loading_is_start_up_and_a_later_pause_is_waiting(replay):
    lines = [kernel(0, 10, "fill"), kernel(30000, 5000), kernel(45000, 5000, "later")]
    seconds = account(replay(lines)["profile"])
    assert seconds["start-up"] > 0.03
    assert seconds["waiting-for-host"] == pytest.approx(0.01)


def test_declared_work(replay):
    lines = every(1000, lambda at: kernel(at, 900), lambda at: kernel(at + 900, 90, "padding"))
    profile = replay(lines, "--work", "add:bytes=2.7e9, flops=9e8", "--work", "mul:bytes=1")[
        "profile"
    ]
    add, padding = profile["kernels"]
    assert (add["basis"], add["bound"], padding["basis"]) == ("declared", "memory", "timing")
    assert (add["memory_rate"], add["intensity"]) == pytest.approx((3e12, 1 / 3))
    assert "No kernel matches 'mul'" in replay.text


def test_kernel_far_from_its_only_ceiling(replay):
    lines = every(1000, lambda at: kernel(at, 1000))
    lines += every(200, lambda at: f"s {at} 200 0 2.4e8 1 10 0 45 396000")
    profile = replay(lines)["profile"]
    assert (profile["bottleneck"], advice(profile)) == ("memory", ["memory-latency"])
    assert profile["kernels"][0]["memory_rate"] == pytest.approx(1.2e12, rel=1e-3)
    assert profile["kernels"][0]["gain_s"] == pytest.approx(0.04 * (1 - 1.2 / 3.2), rel=0.03)


def test_memory_rate_from_a_cupti_that_counts_no_bytes(replay):
    lines = every(1000, lambda at: kernel(at, 1000))
    lines += every(200, lambda at: f"s {at} 200 0 8e8 0 1 0 5 396000")
    profile = replay(lines, gpus=[H200], env={"STANDIN_CUPTI_12_6": 1})["profile"]
    assert profile["kernels"][0]["memory_rate"] == pytest.approx(4e12, rel=1e-3)


def graph(start_us, nodes=500):
    first, *rest = (kernel(start_us + node, 0.9) for node in range(nodes))
    return [first, *("g" + line[1:] for line in rest)]


@pytest.mark.parametrize(
    ("gap_us", "bottleneck", "waiting_us"), [(540, "launch", 0), (3000, "host", 2500)]
)
def test_cost_of_tracing_a_graph_is_no_wait_for_the_host(replay, gap_us, bottleneck, waiting_us):
    lines = [line for turn in range(20) for line in graph(100 + turn * (500 + gap_us))]
    profile = replay(lines, words=[0.1])["profile"]
    assert profile["bottleneck"] == bottleneck
    waiting_s = account(profile).get("waiting-for-host", 0)
    assert waiting_s == pytest.approx(19 * waiting_us * 1e-6, rel=0.01)


def test_only_the_next_graph_explains_a_gap(replay):
    starts = [100 + batch * 8000 + turn * 500 for batch in range(5) for turn in range(10)]
    lines = [line for start in starts for line in graph(start)]
    seconds = account(replay(lines)["profile"])
    assert seconds["waiting-for-host"] == pytest.approx(4 * 2500e-6, rel=0.01)


def test_child_processes_on_gpus_that_they_count_otherwise(replay):
    script = 'CUDA_VISIBLE_DEVICES=2 "$0" $1 & CUDA_VISIBLE_DEVICES=1 "$0" $1; "$0" $1; wait'
    script = script.replace('; "$0"', '; CUDA_VISIBLE_DEVICES=1 "$0"')
    report = replay(
        [kernel(100, 900)], gpus=[H100] * 3, program=["sh", "-c", script, replay.program]
    )
    launches = {each["device"]: each["launches"] for each in report["profile"]["kernels"]}
    assert launches == {"cuda:1": 2, "cuda:2": 1}
    assert [device["id"] for device in report["devices"]] == ["cuda:1", "cuda:2"]


@pytest.mark.parametrize(("ending", "code"), [("_exit", 7), ("crash", 137)])
def test_sudden_end_keeps_what_was_seen(replay, ending, code):
    profile = replay(every(1000, lambda at: kernel(at, 900)), words=(0.3, ending), code=code)[
        "profile"
    ]
    assert profile["exit_code"] == code
    assert profile["kernels"][0]["launches"] >= 20
    assert "last kernels may be missing" in replay.text


def test_programs_own_profiler_gets_its_events(replay, build_dir):
    lines = (
        every(1000, lambda at: kernel(at, 900), until_us=5000) + [kernel(590000, 10, "late")] * 3
    )
    profile = replay(lines, program=[build_dir / "tests/standin_profiler"], words=[0.6])["profile"]
    assert replay.result.out == "3\n"
    assert [(each["name"], each["launches"]) for each in profile["kernels"]] == [("add", 5)]
    assert account(profile)["not-seen"] > 0.5


def test_without_cupti_the_sensors_answer(replay):
    gpu = H100.but(utilization_percent=20)
    profile = replay([], gpus=[gpu], words=[1.5], env={"GPUGAUGE_CUPTI": "/no/such.so"})["profile"]
    assert (profile["tier"], profile["bottleneck"], profile["kernels"]) == ("sensors", "host", [])
    assert account(profile)["kernels"] == pytest.approx(0.2 * profile["active_s"], rel=0.6)
    assert "needs NVIDIA's CUPTI" in replay.text


@pytest.mark.parametrize(
    ("gpu", "finding"),
    [
        (H100.but(running_mhz=600, under_load={"throttle": POWER_BRAKE}), "power-brake"),
        (H100.but(link=(5, 4)), "pcie-narrow"),
    ],
)
def test_sick_machine_is_named(replay, gpu, finding):
    report = replay(every(1000, lambda at: copy(at, 900, PINNED_TO_GPU)), gpus=[gpu])
    assert finding in [each["id"] for each in report["findings"]]
    assert "The machine has a problem" in report["profile"]["answer"]


def test_neighbours_turns_are_not_blamed_on_the_host(replay):
    lines = every(2100, lambda at: kernel(at, 730))
    profile = replay(lines, gpus=[H100.but(neighbour="busy")])["profile"]
    assert (profile["bottleneck"], advice(profile)) == ("unknown", [])
    assert "see gpu-busy" in profile["answer"]


def untimed(line):
    return "u" + line[1:]


def test_work_without_times_is_not_blamed_on_the_host(replay):
    lines = every(1000, lambda at: kernel(at, 990), until_us=100_000)
    lines[20:90] = map(untimed, lines[20:90])
    profile = replay(lines, words=[0.15])["profile"]
    assert (profile["bottleneck"], advice(profile)) == ("unknown", [])
    assert "may be work that could not be traced" in profile["answer"]
    assert "CUPTI lost the times of" in replay.text


def test_kernel_whose_start_was_read_too_early(replay):
    lines = every(1000, lambda at: kernel(at, 220))
    lines.insert(30, kernel(0, 29400))
    profile = replay(lines)["profile"]
    assert (profile["bottleneck"], profile["kernels"][0]["launches"]) == ("host", 41)
    assert account(profile)["kernels"] == pytest.approx(40 * 220e-6, rel=1e-3)


def test_end_without_times_is_not_the_exit(replay):
    lines = every(1000, lambda at: kernel(at, 990), until_us=200_000)
    lines[20:] = map(untimed, lines[20:])
    seconds = account(replay(lines, words=[0.25])["profile"])
    assert seconds["not-seen"] > 0.18 and "exit" not in seconds


def test_untraced_process_is_not_blamed_on_the_host(replay):
    script = 'GPUGAUGE_CUPTI=/no/such.so "$0" 0; "$0" $1'
    lines = every(1000, lambda at: kernel(at, 220), until_us=500_000)
    profile = replay(lines, program=["sh", "-c", script, replay.program], words=[0.5])["profile"]
    assert (profile["bottleneck"], advice(profile)) == ("unknown", [])
    assert "A process could not be traced" in replay.text


def test_recorded_addition_between_other_kernels(replay, fixtures):
    lines = recorded(fixtures, "mixed")
    profile = replay(lines, gpus=[H200], words=[0.1])["profile"]
    kernels = {each["name"]: each for each in profile["kernels"]}
    add, other = kernels["add"], kernels["multiply_add"]
    known_rate = 3 * 32 * MIB * add["launches"] / add["seconds"]
    assert add["memory_rate"] == pytest.approx(known_rate, rel=0.04)
    assert (profile["tier"], add["basis"], add["bound"]) == ("counters", "counters", "memory")
    assert other["bound"] == "compute"
    assert other["memory_share"] < 0.03 and other["fp32_share"] > 0.9


def test_counters_go_on_after_their_buffer_has_overflowed(replay):
    late = range(200_000, 240_000, 200)
    lines = [kernel(at, 200) for at in late] + [f"s {at} 200 0 4e8 0 1 0 5 396000" for at in late]
    profile = replay(lines, words=[1], env={"STANDIN_OVERFLOW": 1})["profile"]
    assert profile["kernels"][0]["memory_rate"] == pytest.approx(2e12, rel=0.01)


def test_of_the_libraries_for_counters_only_the_needed_one_is_loaded(replay, tmp_path):
    program = ["env", "LD_DEBUG=files", f"LD_DEBUG_OUTPUT={tmp_path}/loader", replay.program]
    replay([kernel(100, 200)], program=program)
    loaded = "".join(path.read_text() for path in tmp_path.glob("loader.*"))
    assert "cupti/libnvperf_host.so" in loaded and "libnvperf_target" not in loaded


def test_recorded_training_step(replay, fixtures):
    lines = recorded(fixtures, "training")
    kernels = replay(lines, gpus=[H200], words=[0.1])["profile"]["kernels"]
    assert len({each["name"] for each in kernels}) == len(kernels) > 15
    assert kernels[0]["name"].startswith("nvjet") and kernels[0]["bound"] == "tensor"
    assert "elementwise_kernel<direct_copy_kernel_cuda>" in replay.text
    assert any(each["basis"] == "timing" and "memory_rate" not in each for each in kernels)


@pytest.fixture
def plain(gpugauge, play):
    play(Machine([H100], host_bytes=100 * MIB))
    return gpugauge


def test_streams_options_and_dispositions_are_the_programs(plain):
    script = "cat; echo $0 >&2; grep -h SigIgn /proc/self/status; ls /proc/self/fd; exit 3"
    result = plain("profile", "--json", "sh", "-c", script, "--help", input="in\n", code=3)
    assert result.out.split() == ["in", "SigIgn:", "0" * 16, "0", "1", "2", "3"]
    first, rest = result.err.split("\n", 1)
    assert (first, json.loads(rest)["profile"]["exit_code"]) == ("--help", 3)


@pytest.mark.parametrize(
    ("words", "code", "said"),
    [
        (["--", "no-such-program"], 127, "cannot run no-such-program"),
        (["--", "/"], 126, "cannot run /"),
        ([], 125, "needs a program"),
        (["--wrok", "x", "--", "touch", "ran"], 125, "did you mean '--work'"),
        (["--work", "add:bytes=1,2e9", "--", "touch", "ran"], 125, "cannot read"),
        (["-o", "missing/run.json", "--", "touch", "ran"], 125, "cannot write"),
        (["--trace", "missing/t.json", "--", "touch", "ran"], 125, "cannot write"),
    ],
)
def test_own_failures(plain, tmp_path, words, code, said):
    assert said in plain("profile", *words, code=code).err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_signal_arrives_once(plain, send):
    script = """if True:
        import signal, sys
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        print(flush=True)
        signal.sigwait([signal.SIGINT])
        sys.exit(11 if signal.sigtimedwait([signal.SIGINT], 0.3) else 10)"""
    words = ("profile", "-o", "run.json", "--", sys.executable, "-c", script)
    with plain.start(*words, start_new_session=True) as process:
        process.stdout.readline()
        send(process.pid, signal.SIGINT)
        assert process.wait(timeout=60) == 10
    assert plain.read("run.json")["profile"]["exit_code"] == 10


@pytest.mark.parametrize("option", ["-o", "--trace"])
def test_no_output_replaces_a_file_of_the_program(plain, tmp_path, option):
    (tmp_path / "settings.json").write_text("{}")
    plain("profile", option, "settings.json", "--", "cat", "./settings.json", code=125)
    assert (tmp_path / "settings.json").read_text() == "{}"
