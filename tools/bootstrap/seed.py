"""Lays out the shell and the basic commands from which Nix builds the pinned toolchain."""

import shutil
from pathlib import Path

import conda
import store

GLIBC = "x86_64-conda-linux-gnu/sysroot/lib64"
GLIBC_FILES = ["ld-linux-x86-64.so.2", "libc.so.6", "libdl.so.2", "libm.so.6", "libpthread.so.0", "librt.so.1"]


def lay_out(folder: Path) -> None:
    """Nix knows the folder by its digest, so the files stay as they are packed, with no prefix written in."""
    with store.scratch() as work:
        (folder / "lib").mkdir(parents=True)
        for archive in conda.archives("nix-seed", work):
            package = work / archive.stem
            conda.rattler().package_streaming.extract(archive, package)
            if (package / "bin").exists():
                shutil.copytree(package / "bin", folder / "bin", symlinks=True, dirs_exist_ok=True)
            for library in package.glob("lib/*.so.*"):
                shutil.copy(library, folder / "lib", follow_symlinks=False)
            if (package / GLIBC).exists():
                for name in GLIBC_FILES:
                    shutil.copy(package / GLIBC / name, folder / "lib")
