"""Prints the prefix that holds one group of the lock's conda-forge packages."""

import argparse
import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import store


def program() -> str:
    found = shutil.which(os.environ.get("MAMBA_EXE") or "micromamba")
    if not found:
        raise store.FetchError(
            "micromamba is not on PATH; cukiln gets Bazel, Rust and GCC through it. Install it "
            "with your package manager (`conda install -c conda-forge micromamba`, or "
            "`brew install micromamba`) or as its manual describes, or name it in MAMBA_EXE."
        )
    return found


def micromamba(work: Path, *arguments: str | Path, **options: Any) -> str:
    """Runs `micromamba create` with the user's settings, keeping its packages under `work`."""
    environment = {**os.environ, "CONDA_PKGS_DIRS": str(work / "packages")}
    return store.run(program(), "create", "--yes", *arguments, env=environment, **options)


def from_conda_forge(work: Path, prefix: Path, *arguments: str, **options: Any) -> str:
    channel = ["--override-channels", "--channel", "conda-forge"]
    return micromamba(work, "--prefix", prefix, *channel, *arguments, **options)


def download(packages: Sequence[store.Package], work: Path) -> list[Path]:
    specs = [f"{p['name']}=={p['version']}={p['build']}" for p in packages]
    from_conda_forge(work, work / "unused", "--quiet", "--download-only", "--no-deps", *specs)
    return [next(work.rglob(package["file"])) for package in packages]


def files(group: str) -> dict[str, Path]:
    """The checked download of each package, by its file name."""
    packages = store.read_lock()["conda"][group]
    return dict(zip((package["file"] for package in packages), store.downloads(packages, download), strict=True))


def install(group: str, folder: Path) -> None:
    downloaded = files(group)
    store.progress(f"unpacking the {group} packages")
    with store.scratch() as work:
        # micromamba reads a package's name and format from its file name.
        for name, path in downloaded.items():
            (work / name).symlink_to(path)
        explicit = work / "explicit.txt"
        explicit.write_text("\n".join(["@EXPLICIT", *((work / name).as_uri() for name in downloaded), ""]))
        micromamba(work, "--quiet", "--offline", "--prefix", folder, "--file", explicit)


def prefix(group: str) -> Path:
    return store.unpacked(group, store.read_lock()["conda"][group], lambda folder: install(group, folder))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("group")
    store.main(lambda: prefix(parser.parse_args().group))
