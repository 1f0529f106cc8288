#!/usr/bin/env python3
"""Bazel's wheels pass the auditors, and their tests in two versions of Python.

50-bazel-remote shows that the example's has the same bytes in another clone.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import conda
import store
import wheels
from harness import ROOT, Workspace, claim, main, require

PACKAGES = ["examples/python", "tests/python"]
# mypy must take the first call, and refuse the second.
CALLS = """import numpy, probes
probes.copy(numpy.zeros(1), target=numpy.zeros(1))
probes.fail([1.0], numpy.zeros(1), panics=True)
"""


def check_tests(python: Path, home: Path, built: list[Path], *wanted: str) -> None:
    store.run(python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-index", *built)
    for package in PACKAGES:
        tests = shutil.copytree(ROOT / package / "tests", home / package, dirs_exist_ok=True)
        command: list[str | Path] = [python, "-m", "pytest", "--verbose", "--tb=short", tests]
        result = subprocess.run(command, cwd=home, capture_output=True, text=True, check=False)
        require(not result.returncode, result.stdout + result.stderr)
        # A missing framework skips its tests, which must not pass for a run of them.
        ran = all(re.search(f"(?i){word}.* PASSED", result.stdout) for word in wanted)
        require(ran, f"no test of one of {wanted} passed:\n{result.stdout}")


def check() -> None:
    optimised = Workspace(flags=["--compilation_mode=opt"])
    with claim("the wheels are abi3 and manylinux_2_28, by abi3audit and auditwheel"):
        built = [wheel for package in PACKAGES for wheel in optimised.files(f"//{package}:wheel")[0].iterdir()]
        tags = [wheels.audit(wheel) for wheel in built]
        require(tags == ["manylinux_2_28_x86_64"] * 2, f"they are tagged {tags}")
    latest = conda.prefix("lint") / "bin/python3"
    version = store.run(latest, "--version", stdout=subprocess.PIPE).strip()
    require(version.split(".")[1] != str(sys.version_info.minor), f"run this with another Python than {version}")
    with tempfile.TemporaryDirectory(prefix="cukiln-") as folder:
        home = Path(folder)
        with claim(f"their tests pass on NumPy and JAX in Python 3.{sys.version_info.minor}"):
            python = wheels.environment(home / "first", wheels.tools()) / "python"
            check_tests(python, home, built, "(numpy|dtype)", "jax")
        with claim("mypy checks calls against the stubs"):
            mypy: list[str | Path] = [python, "-m", "mypy", "--strict", "--no-error-summary", "--command", CALLS]
            printed = subprocess.run(mypy, cwd=home, capture_output=True, text=True, check=False).stdout
            require(re.findall(r":(\d+): error", printed) == ["3"] and '"_Array"' in printed, printed)
        with claim(f"their tests pass on NumPy in {version}"):
            packages = store.run(latest, "-m", "venvs", "wheel-tests-latest", stdout=subprocess.PIPE).strip()
            check_tests(wheels.environment(home / "second", Path(packages)) / "python", home, built, "(numpy|dtype)")


if __name__ == "__main__":
    main(check)
