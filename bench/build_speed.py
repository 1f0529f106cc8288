#!/usr/bin/env python3
"""Times the build of many kernels under Bazel against nvcc's build of the same kernels."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import many_kernels
from commands import ROOT, timed

PACKAGE = ROOT / "bench" / "generated"
ARCHS = ["80", "89", "90", "120"]
COUNT = 364
NVCC_WHEELS = [
    "nvidia-cuda-nvcc==13.0.88",
    "nvidia-cuda-crt==13.0.88",
    "nvidia-nvvm==13.0.88",
    "nvidia-cuda-runtime==13.0.96",
    "nvidia-cuda-cccl==13.0.85",
]


def bazel(verb: str, *arguments: str) -> list[str]:
    """A Bazel command on two cores with no cache of earlier runs."""
    return [str(ROOT / "tools/bazel"), verb, "--jobs=2", "--disk_cache=", *arguments]


def generate(kind: str, constants: list[int], shards: int | None) -> None:
    """Writes the package, with one kernel for each constant."""
    PACKAGE.mkdir(exist_ok=True)
    (PACKAGE / "many.rs").write_text(many_kernels.rust(kind, constants))
    (PACKAGE / "many.cu").write_text(many_kernels.cuda(kind, constants))
    archs = json.dumps([f"sm_{arch}" for arch in ARCHS])
    more = f", shards = {shards}" if shards else ""
    (PACKAGE / "BUILD.bazel").write_text(
        'load("//rules:defs.bzl", "cuda_rust_binary")\n'
        f'cuda_rust_binary(name = "many", srcs = ["many.rs"], archs = {archs}{more})\n'
    )


def fresh_constants(count: int) -> list[int]:
    """Constants that no earlier build has seen, so that no kernel is up to date."""
    first = time.time_ns() // 1000 % 1_000_000 + 1_000_000
    return list(range(first, first + count))


def compare(nvcc: Path, kind: str, shards: int | None, repeats: int) -> None:
    """Prints the cold and the incremental times, for the device code and for the whole binary."""
    codes = [f"-gencode=arch=compute_{arch},code=sm_{arch}" for arch in ARCHS]
    peer = [str(nvcc), "-O3", "-t2", "-fatbin", *codes, str(PACKAGE / "many.cu")]
    peer += ["-o", str(PACKAGE / "many.fatbin")]
    target = "//bench/generated:many"
    builds = {
        "Device code": bazel("build", target, "--output_groups=bundle", "--norun_validations"),
        "Whole binary": bazel("build", target),
    }
    # The tools, the cukiln crate and Bazel's server are not what is measured.
    generate(kind, fresh_constants(COUNT), shards)
    timed(builds["Whole binary"])

    samples: dict[str, list[float]] = defaultdict(list)
    for _ in range(repeats):
        for name, build in builds.items():
            constants = fresh_constants(COUNT)
            generate(kind, constants, shards)
            samples[f"{name}, cold"].append(timed(build).clock)
            constants[COUNT // 2] += COUNT
            generate(kind, constants, shards)
            samples[f"{name}, one kernel edited"].append(timed(build).clock)
        # nvcc builds the whole file either way.
        samples["nvcc"].append(timed(peer).clock)

    theirs = statistics.median(samples.pop("nvcc"))
    print(f"\n{COUNT} {kind} kernels, {len(ARCHS)} archs; nvcc takes {theirs:.1f} s.\n")
    print("| Build | Seconds | Of nvcc's time | Times faster |\n|---|---|---|---|")
    for name, times in samples.items():
        ours = statistics.median(times)
        print(f"| {name} | {ours:.1f} | {ours / theirs:.2f} | {theirs / ours:.1f} |")


def stage_costs(count: int, shards: int) -> dict[str, tuple[float, float]]:
    """Runs each action again by itself. Returns each stage's CPU seconds and peak MiB."""
    generate("short", fresh_constants(count), shards)
    timed(bazel("build", "//bench/generated:many"))
    query = 'mnemonic("Cukiln.*", //bench/generated:all)'
    aquery = bazel("aquery", query, "--output=jsonproto", "--include_aspects")
    actions = json.loads(subprocess.check_output(aquery, cwd=ROOT, stderr=subprocess.DEVNULL))
    info = bazel("info", "execution_root")
    root = subprocess.check_output(info, cwd=ROOT, stderr=subprocess.DEVNULL, text=True).strip()

    # Bazel leaves its outputs read-only, and each action is about to write its own again.
    for output in (ROOT / "bazel-bin/bench/generated").rglob("*"):
        if output.is_file() and not output.is_symlink():
            output.chmod(output.stat().st_mode | 0o200)

    costs: dict[str, tuple[float, float]] = {}
    for action in {tuple(a["arguments"]): a for a in actions["actions"]}.values():
        variables = {v["key"]: v.get("value", "") for v in action.get("environmentVariables", [])}
        process = subprocess.Popen(action["arguments"], cwd=root, env=variables)
        _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            sys.exit(f"{action['mnemonic']} failed")
        seconds, peak = costs.get(action["mnemonic"], (0.0, 0.0))
        seconds += usage.ru_utime + usage.ru_stime
        costs[action["mnemonic"]] = (seconds, max(peak, usage.ru_maxrss / 1024))
    return costs


def scale(shards: int) -> None:
    """Prints how each stage grows with ten times the kernels."""
    small, large = stage_costs(COUNT, shards), stage_costs(10 * COUNT, shards)
    print(f"| Stage | CPU s, {COUNT} | {10 * COUNT} | Growth ", end="")
    print(f"| Peak MiB, {COUNT} | {10 * COUNT} | Growth |\n|---|---|---|---|---|---|---|")
    for stage, (seconds, peak) in small.items():
        more_seconds, more_peak = large[stage]
        print(
            f"| {stage} | {seconds:.2f} | {more_seconds:.2f} | {more_seconds / seconds:.1f} "
            f"| {peak:.0f} | {more_peak:.0f} | {more_peak / peak:.1f} |"
        )


def main() -> None:
    """Runs the comparison, or with --scale the growth of each stage."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", action="store_true", help="compare 364 and 3,640 kernels")
    parser.add_argument("--shards", type=int, help="as the rule's attribute; by default the build chooses")
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    try:
        if arguments.scale:
            # Only a given count makes actions that can be run again by hand.
            scale(arguments.shards or 32)
            return
        with tempfile.TemporaryDirectory() as folder:
            pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--target", folder]
            timed(pip + NVCC_WHEELS)
            for kind in many_kernels.SETS:
                compare(Path(folder, "nvidia/cu13/bin/nvcc"), kind, arguments.shards, arguments.repeats)
    finally:
        shutil.rmtree(PACKAGE, ignore_errors=True)


if __name__ == "__main__":
    main()
