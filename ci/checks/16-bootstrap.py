#!/usr/bin/env python3
"""What a first fetch does when it is interrupted, or the machine lacks something."""

import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import conda
import store
from harness import ROOT, claim, main, require

GROUP = "other-tools"
SCRIPT = ROOT / "tools/bootstrap/conda.py"


def refused_in_one_line(python: str | Path, env: dict[str, str], advice: str) -> None:
    result = subprocess.run([python, SCRIPT, GROUP], env=env, capture_output=True, text=True, check=False)
    lines = [line for line in result.stderr.splitlines() if not line.startswith("cukiln: downloading")]
    require(result.returncode and len(lines) == 1 and advice in lines[0], f"it printed:\n{result.stderr}")


def check() -> None:
    with tempfile.TemporaryDirectory(prefix="cukiln-") as folder:
        env = os.environ | {"CUKILN_CACHE": f"{folder}/cache"}
        with claim("a Python that is too old, or has no pip, gets one line that says what to install"):
            refused_in_one_line(conda.prefix("old-python") / "bin/python3", env, "install Python 3.10")
            store.run(sys.executable, "-m", "venv", "--without-pip", f"{folder}/venv")
            refused_in_one_line(f"{folder}/venv/bin/python", env, "install the python3-pip package")
        with claim("a fetch that is killed goes on from the last whole package"):
            packages = store.read_lock()["conda"][GROUP]
            command = [sys.executable, str(SCRIPT), GROUP]
            with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True) as first:
                require(any(f"(3 of {len(packages)})" in line for line in first.stderr or []), "it showed no progress")
                first.send_signal(signal.SIGKILL)
            second = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
            fetched = [package for package in packages if f"downloading {package['name']} " in second.stderr]
            require(fetched and fetched == packages[-len(fetched) :], f"it printed:\n{second.stderr}")
            require(len(fetched) <= len(packages) - 2, f"it began again:\n{second.stderr}")
            store.run(Path(second.stdout.strip(), "bin/pkg-config"), "--version", stdout=subprocess.DEVNULL)


if __name__ == "__main__":
    main(check)
