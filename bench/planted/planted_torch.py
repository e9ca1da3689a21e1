"""PyTorch programs with one planted bottleneck each: planted_torch.py NAME [SECONDS].

`train` has none, and `profiler` counts the GPU events of its own torch.profiler.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable
from itertools import pairwise

import torch  # type: ignore[import-not-found]

Step = Callable[[], object]


def random(*shape: int, dtype: torch.dtype = torch.float32) -> torch.Tensor:
    return torch.randn(*shape, dtype=dtype, device="cuda")


def memory() -> Step:
    a, b = random(1 << 28), random(1 << 28)
    return lambda: a + b


def tensor() -> Step:
    a = random(8192, 8192, dtype=torch.bfloat16)
    return lambda: a @ a


def fp32() -> Step:
    a = random(4096, 4096)
    return lambda: a @ a


def launches() -> Step:
    a = random(256)
    return lambda: [a.add_(1) for _ in range(1000)]


def one_block() -> Step:
    a = random(1, 1 << 22)
    return lambda: a.softmax(dim=1)


def starved() -> Step:
    multiply = tensor()

    def step() -> None:
        time.sleep(0.006)
        multiply()

    return step


def pageable() -> Step:
    batch = torch.randn(1 << 24)
    return lambda: batch.to("cuda").sum()


def train() -> Step:
    layer = torch.nn.TransformerEncoderLayer(1024, 16, 4096, batch_first=True, device="cuda")
    model = torch.nn.TransformerEncoder(layer, 6)
    optimizer = torch.optim.AdamW(model.parameters())
    batch = random(32, 512, 1024)

    def step() -> None:
        with torch.autocast("cuda", torch.bfloat16):
            loss = model(batch).square().mean()
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()

    return step


def profiler() -> Step:
    add = memory()

    def step() -> None:
        add()
        torch.cuda.synchronize()
        with torch.profiler.profile() as profile:
            for _ in range(10):
                add()
            torch.cuda.synchronize()
        kernels = [event for event in profile.events() if "elementwise" in event.name]
        if len(kernels) != 10:
            sys.exit(f"torch.profiler saw {len(kernels)} of 10 kernels")

    return step


def queued_step_s(step: Step, count: int) -> float:
    """The GPU's own time from step to step, in a loop that never waits for it."""
    marks = [torch.cuda.Event(enable_timing=True) for _ in range(count)]
    for mark in marks:
        step()
        mark.record()
    torch.cuda.synchronize()
    return float(statistics.median(a.elapsed_time(b) for a, b in pairwise(marks))) / 1e3


def main() -> None:
    makers = (memory, tensor, fp32, launches, one_block, starved, pageable, train, profiler)
    step = {maker.__name__: maker for maker in makers}[sys.argv[1].replace("-", "_")]()
    seconds = float(sys.argv[2]) if len(sys.argv) > 2 else 1
    times: list[float] = []
    while len(times) < 3 or sum(times[1:]) < seconds:
        start = time.perf_counter()
        step()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    figures = {"step_s": statistics.median(times)}
    if sys.argv[1] == "train":
        figures["queued_step_s"] = queued_step_s(step, len(times))
    print(json.dumps(figures))


main()
