"""A Triton kernel that is bound by memory, replayed from a CUDA graph."""

import torch  # type: ignore[import-not-found]
import triton  # type: ignore[import-not-found]
import triton.language as tl  # type: ignore[import-not-found]

COUNT = 1 << 28
BLOCK = 1024


@triton.jit  # type: ignore[untyped-decorator]
def add(a: torch.Tensor, b: torch.Tensor, c: torch.Tensor, block: tl.constexpr) -> None:
    at = tl.program_id(0) * block + tl.arange(0, block)
    tl.store(c + at, tl.load(a + at) + tl.load(b + at))


def main() -> None:
    arrays = [torch.randn(COUNT, device="cuda") for _ in range(3)]
    launch = add[(COUNT // BLOCK,)]
    launch(*arrays, BLOCK)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        launch(*arrays, BLOCK)
    for _ in range(3000):
        graph.replay()
    torch.cuda.synchronize()
    print("{}")


main()
