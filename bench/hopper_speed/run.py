#!/usr/bin/env python3
"""Times the Hopper examples against cuBLAS, cuBLASLt and PyTorch's attention, on random data.

It needs PyTorch, through which it calls those. docs/hopper.md has the method.
"""

import argparse
import ctypes
import functools
import statistics
from collections.abc import Callable

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

SAMPLES = 21
# Launches between two events, so that the gap before the first weighs little.
BATCH = 10
TOKENS = 4096
# As in FlashAttention's benchmarks: 16,384 tokens in a batch, and 2,048 elements in all heads of each.
SEQUENCES, WIDTH = 4, 2048
BACK_ENDS = {
    "cuDNN": SDPBackend.CUDNN_ATTENTION,
    "flash": SDPBackend.FLASH_ATTENTION,
    "efficient": SDPBackend.EFFICIENT_ATTENTION,
    "math": SDPBackend.MATH,
}

Contenders = dict[str, Callable[[], torch.Tensor]]


def random(*size: int) -> torch.Tensor:
    return torch.randn(*size, device="cuda", dtype=torch.bfloat16)


def address(tensor: torch.Tensor | None) -> ctypes.c_void_p:
    return ctypes.c_void_p(None if tensor is None else tensor.data_ptr())


def medians(contenders: Contenders) -> dict[str, float]:
    """Milliseconds. The contenders take turns, so that a change of clock speed falls on all alike."""
    names = list(contenders)
    samples: dict[str, list[float]] = {name: [] for name in names}
    for sample in range(SAMPLES + 1):
        for name in names[sample % len(names) :] + names[: sample % len(names)]:
            start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
            contenders[name]()
            start.record()
            for _ in range(BATCH):
                contenders[name]()
            end.record()
            end.synchronize()
            samples[name].append(start.elapsed_time(end) / BATCH)
    return {name: statistics.median(times[1:]) for name, times in samples.items()}


def compare(title: str, operations: int, ours: Callable[[], torch.Tensor], peers: Contenders) -> None:
    for name, peer in peers.items():
        expected = peer().float()
        error = ((ours().float() - expected).norm() / expected.norm()).item()
        if not error < 0.005:
            raise SystemExit(f"error: {title} differs from {name}'s result by {error}")
        # One peer at a time: a slow one lets the GPU cool, which would speed up the others.
        own, theirs = medians({"cukiln": ours, name: peer}).values()
        rate = operations / own / 1e9
        print(f"| {title} | {name} | {own * 1e3:.1f} | {theirs * 1e3:.1f} | {rate:.0f} | {theirs / own:.1%} |")


def gemm(library: ctypes.CDLL, side: int, is_fused: bool) -> None:
    # Sums of about one, where GELU is neither zero nor the identity.
    a, b, bias = random(side, side), random(side, side) / side**0.5, random(side) if is_fused else None
    c, theirs = (torch.full_like(a, torch.nan) for _ in range(2))

    def ours() -> torch.Tensor:
        library.gemm(side, *map(address, (a, b, bias, c)))
        return c

    if is_fused:
        peer = {"cuBLASLt": lambda: torch._addmm_activation(bias, a, b.T, use_gelu=True, out=theirs)}
    else:
        peer = {"cuBLAS": lambda: torch.mm(a, b.T, out=theirs)}
    compare(f"GEMM{' with bias and GELU' * is_fused}, {side}³", 2 * side**3, ours, peer)


def attention(library: ctypes.CDLL, head: int, back_ends: list[str]) -> None:
    q, k, v = (random(SEQUENCES, WIDTH // head, TOKENS, head) for _ in range(3))
    o = torch.full_like(q, torch.nan)

    def ours() -> torch.Tensor:
        library.attention(SEQUENCES * WIDTH // head, TOKENS, head, *map(address, (q, k, v, o)))
        return o

    def peer(name: str) -> torch.Tensor:
        with sdpa_kernel(BACK_ENDS[name]):
            return torch.nn.functional.scaled_dot_product_attention(q, k, v, is_causal=True)

    peers: Contenders = {name: functools.partial(peer, name) for name in back_ends}
    compare(f"Attention, heads of {head}", 2 * SEQUENCES * WIDTH * TOKENS**2, ours, peers)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", help="the path of libhopper_speed.so")
    parser.add_argument("--back-ends", nargs="+", choices=BACK_ENDS, default=list(BACK_ENDS))
    arguments = parser.parse_args()
    library = ctypes.CDLL(arguments.library)
    library.stream.restype = ctypes.c_size_t
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}, cuDNN {torch.backends.cudnn.version()}\n")
    print("| Kernel | Peer | cukiln, µs | Peer, µs | TFLOP/s | Speed |\n|---|---|---|---|---|---|")
    with torch.cuda.stream(torch.cuda.ExternalStream(library.stream())):
        for side, is_fused in ((4096, False), (8192, False), (4096, True)):
            gemm(library, side, is_fused)
        for head in (64, 128):
            attention(library, head, arguments.back_ends)


if __name__ == "__main__":
    main()
