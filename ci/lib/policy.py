"""Reads the files of rules/policy, which are Python as well as Starlark and TOML."""

import runpy
from typing import Any

from harness import ROOT


def read(name: str) -> dict[str, Any]:
    return runpy.run_path(str(ROOT / f"rules/policy/{name}.bzl"))
