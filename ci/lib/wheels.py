"""Audits Python wheels, and installs them outside the checkout."""

import json
import subprocess
from pathlib import Path

import store
import venvs
from harness import require


def tools() -> Path:
    """A virtual environment with auditwheel, abi3audit, mypy, pytest, NumPy and JAX."""
    return venvs.venv("wheel-tests")


def audit(wheel: Path) -> str:
    """Requires that the wheel keeps to the stable ABI and to its platform tag, which it returns."""
    store.run(tools() / "bin/abi3audit", "--strict", wheel)
    report = json.loads(store.run(tools() / "bin/auditwheel", "show", "--json", wheel, stdout=subprocess.PIPE))
    tag, allowed = wheel.stem.rpartition("-")[2], report["overall_tag"]
    require("-cp310-abi3-" in wheel.name, f"it is named {wheel.name}")
    minors = [int(it.split("_")[2]) for it in (tag, allowed) if it.startswith("manylinux_2_")]
    require(len(minors) == 2 and minors[0] >= minors[1], f"it is tagged {tag}, but auditwheel says {allowed}")
    return tag


def environment(folder: Path, packages: Path) -> Path:
    """Makes an empty virtual environment that also sees the one in `packages`, and returns its programs."""
    store.run(packages / "bin/python", "-m", "venv", folder)
    [theirs], [own] = (list(it.glob("lib/python3.??/site-packages")) for it in (packages, folder))
    (own / "packages.pth").write_text(str(theirs))
    return folder / "bin"
