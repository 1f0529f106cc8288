"""Prints `cargo metadata` for a workspace, with the crates of its Cargo.lock vendored."""

import argparse
import json
import os
import subprocess
from pathlib import Path
from typing import Any

import conda
import store


def cargo(manifest: Path, *arguments: str | Path, **options: Any) -> str:
    """Runs the pinned Cargo. The machine's may be too old for the lock file, or be rustup's and go fetching."""
    programs = conda.prefix("host") / "bin"
    environment = os.environ | {"RUSTC": str(programs / "rustc"), "RUSTC_WRAPPER": "", "RUSTC_WORKSPACE_WRAPPER": ""}
    locked = ["--locked", "--manifest-path", str(manifest)]
    return store.run(programs / "cargo", *arguments, *locked, env=environment, **options)


def metadata(manifest: Path) -> str:
    def vendor(folder: Path) -> None:
        # Cargo checks each crate against the checksum in Cargo.lock.
        store.progress("vendoring the crates of Cargo.lock")
        options = ["--quiet", "--versioned-dirs", "--respect-source-config"]
        cargo(manifest, "vendor", *options, folder, stdout=subprocess.DEVNULL)

    lock = manifest.with_name("Cargo.lock").read_text(encoding="utf-8-sig")
    checksums = [line for line in lock.splitlines() if line.startswith("checksum")]
    folder = store.unpacked("crates", checksums, vendor)
    return cargo(
        manifest,
        "metadata",
        "--offline",
        "--format-version=1",
        "--filter-platform=x86_64-unknown-linux-gnu",
        '--config=source.crates-io.replace-with="cukiln-vendored"',
        f"--config=source.cukiln-vendored.directory={json.dumps(str(folder), ensure_ascii=False)}",
        stdout=subprocess.PIPE,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    store.main(lambda: metadata(parser.parse_args().manifest))
