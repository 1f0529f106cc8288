"""A rustc that compiles each crate of another module once, however many Bazels ask for it.

The Bazels cannot share a cache of their own, as they name repositories and output folders
differently. This one's key leaves those names out. It leaves the sources out too, so it must not
outlive one copy of them. The main module's crates are always compiled.

Usage: shared_rustc.py RUSTC CACHE ARGUMENT...
"""

import hashlib
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

# A repository's name, and the hashes that derive from it or from the configuration.
NAMES = re.compile(r"(?<=external/)[^/\0]+|-ST-\w+|-\d{5,}")
# Bazel 7 encodes a description that is not ASCII twice.
VARIABLES = re.compile("CARGO_(?!PKG_DESCRIPTION)|CUKILN_")
LINKER = ("--codegen=link-arg=", "--codegen=linker=")
LIBRARY_EXTENSIONS = {"rlib": ".rlib", "lib": ".rlib", "cdylib": ".so", "proc-macro": ".so"}


def install(real: Path, folder: Path) -> None:
    """Makes `folder` the Rust installation `real`, but for its rustc. The cache is its subfolder `compiled`."""
    for part in ("bin", "compiled"):
        (folder / part).mkdir()
    for part in ("bin/cargo", "bin/rustdoc", "lib"):
        (folder / part).symlink_to(real / part)
    command = [sys.executable, "-IS", shutil.copy(__file__, folder), real / "bin/rustc", folder / "compiled"]
    (folder / "bin/rustc").write_text(f'#!/bin/sh\nexec {shlex.join(map(str, command))} "$@"\n')
    (folder / "bin/rustc").chmod(0o755)


def expanded(arguments: list[str]) -> list[str]:
    return [word for it in arguments for word in (Path(it[1:]).read_text().splitlines() if it[:1] == "@" else [it])]


def outputs(arguments: list[str]) -> list[Path]:
    def value(flag: str) -> str:
        return next((it.removeprefix(flag) for it in arguments if it.startswith(flag)), "")

    emitted = ",".join(it.removeprefix("--emit=") for it in arguments if it.startswith("--emit="))
    if named := re.findall(r"=([^,]+)", emitted):
        return [Path(name) for name in named]
    name = value("--crate-name=") + value("--codegen=extra-filename=")
    extension = LIBRARY_EXTENSIONS.get(value("--crate-type="))
    return [Path(value("--out-dir="), f"lib{name}{extension}" if extension else name)]


def key(arguments: list[str]) -> str:
    variables = [f"{name}={value}" for name, value in os.environ.items() if VARIABLES.match(name)]
    words = [word for word in arguments if not word.startswith(LINKER)] + sorted(variables)
    digest = hashlib.sha256(NAMES.sub("", "\0".join(words).replace(os.getcwd(), "")).encode())
    for word in arguments:
        if dependency := re.fullmatch(r"(?:--extern=)?\w+=(.*\.(?:rlib|rmeta|so))", word):
            digest.update(Path(dependency[1]).read_bytes())
    return digest.hexdigest()


def main(rustc: str, cache: str, *given: str) -> None:
    arguments = expanded(list(given))
    if not any(re.fullmatch(r"external/.*\.rs", argument) for argument in arguments):
        os.execv(rustc, [rustc, *given])
    files = outputs(arguments)
    stem = key(arguments)
    kept = [Path(cache, f"{stem}.{index}") for index in range(len(files))]
    if all(file.exists() for file in kept):
        for source, file in zip(kept, files, strict=True):
            shutil.copy(source, file)
        return
    if status := subprocess.run([rustc, *given], check=False).returncode:
        sys.exit(status)
    for file, copy in zip(files, kept, strict=True):
        shutil.copy(file, copy)


if __name__ == "__main__":
    main(*sys.argv[1:])
