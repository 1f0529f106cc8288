"""Downloads wheels with pip, so that the user's settings for it apply."""

import importlib.util
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import store

# Left to itself, pip would choose a file by this machine's glibc, and the lock pins one file.
PLATFORMS = ["manylinux2014_x86_64", *(f"manylinux_2_{minor}_x86_64" for minor in range(5, 29))]
AT_ONCE = 3


def download(packages: Sequence[store.Package], work: Path) -> Iterator[Path]:
    if not importlib.util.find_spec("pip"):
        raise store.FetchError(f"{sys.executable} has no pip: install the python3-pip package")
    options = ["--no-deps", "--only-binary=:all:", "--disable-pip-version-check", "--progress-bar=off"]
    options += [f"--platform={platform}" for platform in PLATFORMS]

    def fetch(package: store.Package) -> Path:
        folder: Path = work / package["name"]
        requirement = f"{package['name']}=={package['version']}"
        store.run(sys.executable, "-m", "pip", "download", *options, "--dest", folder, requirement)
        return next(folder.glob("*.whl"))

    with ThreadPoolExecutor(AT_ONCE) as pool:
        yield from pool.map(fetch, packages)
