"""Runs and times the commands of the build benchmarks."""

import resource
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Cost:
    """Seconds on the clock, and those of CPU time in the processes that the command waited for."""

    clock: float
    cpu: float


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(command: Sequence[str | Path], cwd: Path = ROOT, env: Mapping[str, str] | None = None) -> Cost:
    """Runs a command, and ends the benchmark if it fails."""
    start, cpu = time.monotonic(), _children_cpu()
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{command[0]} failed:\n{done.stderr}")
    return Cost(time.monotonic() - start, _children_cpu() - cpu)
