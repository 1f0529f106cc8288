#!/usr/bin/env python3
"""Times a fresh clone's way to a running vecadd, at HEAD and at an earlier commit."""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path

from commands import ROOT, timed


def first_run(revision: str) -> float:
    """The seconds that the README's first command takes, with nothing fetched or built before."""
    commit = subprocess.check_output(["git", "rev-parse", revision], cwd=ROOT, text=True).strip()
    with tempfile.TemporaryDirectory() as folder:
        clone = Path(folder, "clone")
        timed(["git", "clone", "--no-checkout", ROOT, clone])
        timed(["git", "checkout", commit], clone)
        env = os.environ | {"CUKILN_CACHE": f"{folder}/cache"}
        bazel = [str(clone / "tools/bazel"), f"--output_user_root={folder}/bazel"]
        try:
            return timed([*bazel, "run", "//examples:vecadd"], clone, env).clock
        finally:
            timed([*bazel, "clean", "--expunge"], clone, env)


def main() -> None:
    """Prints both times and their ratio."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", nargs="?", default="7623977", help="the earlier commit; by default, release 0.1.0")
    peer = parser.parse_args().peer
    theirs, ours = first_run(peer), first_run("HEAD")
    print(f"| Commit | Seconds | Of {peer}'s |\n|---|---|---|")
    print(f"| {peer} | {theirs:.0f} | |\n| HEAD | {ours:.0f} | {ours / theirs:.2f} |")


if __name__ == "__main__":
    main()
