"""What each release promised. A checkout may have no git history, so ci/releases keeps a copy.

`VERSION.tar.xz` is `git archive` of the release's examples, ci/consumer and rules/cukiln.bazelrc.
`VERSION.json` lists its labels, flake outputs, commands and files.
"""

import json
from pathlib import Path

import store
from harness import ROOT, require

FOLDER = ROOT / "ci/releases"


def versions() -> list[str]:
    found = sorted(path.stem for path in FOLDER.glob("*.json"))
    require(found, f"{FOLDER} has no release")
    return found


def names(version: str) -> dict[str, list[str]]:
    return dict(json.loads((FOLDER / f"{version}.json").read_text()))


def unpack(version: str, folder: Path) -> None:
    store.run("tar", "--extract", "--file", FOLDER / f"{version}.tar.xz", cwd=folder)
