#!/usr/bin/env python3
"""Each crate of tests/crates goes through codegen with its default features, and the manual lists it."""

import json
import os
import re
import subprocess
from pathlib import Path

import store
from harness import ROOT, claim, main, require, with_pinned_rust

PACKAGE = ROOT / "tests/crates"
PAGE = ROOT / "docs/crates.md"


def cases() -> set[str]:
    return {path.stem for path in PACKAGE.glob("src/bin/*/*.rs")} - {"main"}


def check_page() -> None:
    with claim("the manual lists each crate, at the version that is built"):
        locked = re.findall(r'name = "(.*)"\nversion = "(.*)"', (PACKAGE / "Cargo.lock").read_text())
        asked = re.findall(r'(?m)^([\w-]+) = (?:\{.*version = )?"(.*?)"', (PACKAGE / "Cargo.toml").read_text())
        wanted = {(name, version) for name, version in asked if name.replace("-", "_") in cases()}
        require(len(wanted) == len(cases()) and wanted <= set(locked), f"the lock lacks {wanted - set(locked)}")
        table = PAGE.read_text().partition("\n## ")[0]
        listed = set(re.findall(r"([\w-]+) (\d+\.\d+\.\d+)", table))
        require(listed == wanted, f"it lacks {wanted - listed}, and has {listed - wanted}")


def check() -> None:
    check_page()
    target = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target"))
    env = with_pinned_rust(target / "debug")
    # `--workspace` selects the features with which the Cargo check has built the crates already.
    store.run("cargo", "build", "--quiet", "--locked", "--workspace", "--bin=cargo-cukiln", cwd=ROOT, env=env)

    def cukiln(*arguments: str) -> str:
        command = ["cargo", "cukiln", arguments[0], "--quiet", "--locked", *arguments[1:]]
        result = subprocess.run(command, cwd=PACKAGE, env=env, capture_output=True, text=True, check=False)
        require(not result.returncode, result.stdout + result.stderr)
        return result.stdout

    with claim(f"a kernel of each of {len(cases())} crates becomes PTX"):
        kernels = json.loads(cukiln("check", "--cc=9.0", "--json"))["kernels"]
        clean = {it["kernel"].split("::")[1] for it in kernels if it["verdict"] == "clean"}
        require(clean == cases(), f"these are not clean: {cases() - clean}")
    with claim("Clippy passes"):
        cukiln("clippy", "--", "-Dwarnings")


if __name__ == "__main__":
    main(check)
