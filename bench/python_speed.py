#!/usr/bin/env python3
"""Times the example wheel against PyTorch: the cost of a call, and RMSNorm's kernel. It needs a GPU."""

import statistics
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial

import fused_kernels
import torch
from fused_kernels.torch import rms_norm

MAX_CALL_RATIO, MAX_KERNEL_RATIO = 1.2, 1.03
SHAPES = [
    (32768, 1024),
    (16384, 4096),
    (8192, 5120),
    (4096, 8192),
    (2048, 4096),
    (32, 4096),
    (65536, 512),
    (4096, 2880),
    (12288, 7168),
    (1024, 16384),
    (512, 3072),
]
EPS = 1e-6
ROUNDS, CALLS, LAUNCHES = 15, 500, 20

Work = Callable[[], object]


def medians(timers: Sequence[Callable[[], float]]) -> list[float]:
    """Takes the timers in turns, so that a drift of the clocks meets each alike."""
    rounds = [[timer() for timer in timers] for _ in range(ROUNDS)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def host_microseconds(work: Work) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(CALLS):
        work()
    return (time.perf_counter() - start) / CALLS * 1e6


def gpu_timer(work: Work) -> Callable[[], float]:
    """Replays a graph of the work, which leaves out the host's time."""
    work()
    graph, (start, end) = torch.cuda.CUDAGraph(), (torch.cuda.Event(enable_timing=True) for _ in range(2))
    with torch.cuda.graph(graph):
        for _ in range(LAUNCHES):
            work()

    def microseconds() -> float:
        graph.replay()
        start.record()
        graph.replay()
        end.record()
        end.synchronize()
        return float(start.elapsed_time(end)) / LAUNCHES * 1e3

    return microseconds


def call_ratio() -> float:
    a, b, out = torch.randn(3, 1024, device="cuda")
    works = [lambda: fused_kernels.swiglu(a, b, out=out), lambda: torch.mul(a, b, out=out)]
    ours, theirs = medians([partial(host_microseconds, work) for work in works])
    print(f"A call takes {ours:.2f} µs, and torch.mul with out= {theirs:.2f}: {ours / theirs:.2f}\n")
    return ours / theirs


def kernel_ratio(shape: tuple[int, int], dtype: torch.dtype) -> float:
    x, weight = torch.randn(shape, device="cuda", dtype=dtype), torch.randn(shape[1], device="cuda", dtype=dtype)

    def eager(x: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.rms_norm(x, weight.shape, weight, EPS)

    torch.compiler.reset()
    functions: list[Callable[..., object]] = [partial(rms_norm, eps=EPS), eager, torch.compile(eager, dynamic=False)]
    torch.testing.assert_close(rms_norm(x, weight, EPS), eager(x, weight))
    ours, *theirs = medians([gpu_timer(partial(function, x, weight)) for function in functions])
    name, times = str(dtype).removeprefix("torch."), " | ".join(f"{it:.1f}" for it in (ours, *theirs))
    print(f"| {shape[0]} by {shape[1]} | {name} | {times} | {ours / min(theirs):.3f} |")
    return ours / min(theirs)


def main() -> None:
    """Prints both, and fails if either is past its limit."""
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
    call = call_ratio()
    print("| Shape | Type | cukiln, µs | PyTorch | torch.compile | Of the faster |\n|---|---|---|---|---|---|")
    worst = max(kernel_ratio(shape, dtype) for shape in SHAPES for dtype in (torch.float32, torch.bfloat16))
    if call > MAX_CALL_RATIO or worst > MAX_KERNEL_RATIO:
        sys.exit(f"error: a call may take {MAX_CALL_RATIO} of PyTorch's time, and a kernel {MAX_KERNEL_RATIO}")


if __name__ == "__main__":
    main()
