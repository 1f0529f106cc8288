"""Lets `pip install .` and `pip wheel .` build this package, through `cargo cukiln wheel`."""

import shlex
import subprocess
from pathlib import Path


class UnsupportedOperation(Exception):
    """The name that a build frontend looks for."""


def build_wheel(
    wheel_directory: str, config_settings: dict[str, str] | None = None, metadata_directory: str | None = None
) -> str:
    """The setting `args` holds further arguments, as in `pip install . -C args="--arch sm_90"`."""
    more = shlex.split((config_settings or {}).get("args", ""))
    command = ["cargo", "cukiln", "wheel", "--out", wheel_directory, *more]
    return Path(subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()).name


def build_sdist(sdist_directory: str, config_settings: dict[str, str] | None = None) -> str:
    """pip could not install the tools that a source distribution would need."""
    raise UnsupportedOperation("this package is published as a wheel alone: use `python -m build --wheel`")
