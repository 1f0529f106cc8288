#!/usr/bin/env python3
"""Runs the code and commands of docs/tutorial.md, and compares the output with what the page shows.

In place of the page's clone and install, it takes this checkout and the debug build of cargo-cukiln
that an earlier check has made. Programs run on the CPU executor.
"""

import tempfile
from pathlib import Path

import store
from harness import ROOT, claim, main, require, with_pinned_rust
from tutorial import Reader, missing_line


def check() -> None:
    with claim("output that differs from the page is noticed"):
        require(missing_line("a … c\nd", "a  b  c\nmore\nd") is None, "a wildcard or an extra line was refused")
        require(missing_line("sum: 9", "sum: 90") and missing_line("a\nb", "b\na"), "a wrong output was accepted")

    target = ROOT / "target"
    env = with_pinned_rust(target / "debug") | {"CARGO_TARGET_DIR": str(target)}
    with claim("cargo-cukiln is built"):
        store.run("cargo", "build", "--quiet", "--locked", "--workspace", "--bin=cargo-cukiln", cwd=ROOT, env=env)
        store.run("cargo", "fetch", "--quiet", "--locked", cwd=ROOT, env=env)

    env |= {
        "CUKILN_DEVICE": "cpu",
        "CARGO_NET_OFFLINE": "true",
        # Neither changes a kernel, and both cost time.
        "CARGO_PROFILE_DEV_DEBUG": "false",
        "CARGO_INCREMENTAL": "0",
    }
    with tempfile.TemporaryDirectory(prefix="cukiln-") as folder:
        home = Path(folder)
        (home / "cukiln").symlink_to(ROOT)
        reader = Reader(home, env | {"CARGO_TARGET_DIR": str(home / "target")})
        reader.follow((ROOT / "docs/tutorial.md").read_text())


if __name__ == "__main__":
    main(check)
