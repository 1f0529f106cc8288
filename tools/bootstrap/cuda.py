"""Prints the folder that holds the libraries and the assembler of one of the lock's CUDA toolkits."""

import argparse
import importlib.util
import sys
import zipfile
from collections.abc import Sequence
from pathlib import Path

import conda
import store


def python_with_pip() -> Path:
    if importlib.util.find_spec("pip"):
        return Path(sys.executable)

    def install(folder: Path) -> None:
        store.progress("this Python has no pip; installing one from conda-forge")
        with store.scratch() as work:
            conda.from_conda_forge(work, folder, "--quiet", "pip")

    return store.unpacked("pip", None, install) / "bin/python"


def download(packages: Sequence[store.Package], work: Path) -> list[Path]:
    requirements = [f"{package['name']}=={package['version']}" for package in packages]
    options = ["--no-deps", "--only-binary=:all:", "--disable-pip-version-check"]
    store.run(python_with_pip(), "-m", "pip", "download", *options, "--dest", work, *requirements)
    stems = [f"{p['name'].replace('-', '_')}-{p['version']}" for p in packages]
    return [next(work.glob(f"{stem}-*.whl")) for stem in stems]


def libraries(version: str) -> Path:
    toolkit = store.read_lock()["cuda"]["toolkits"][version]
    wanted = set(toolkit["files"].values())
    headers = tuple(f"{folder}/" for folder in toolkit["headers"])

    def unpack(folder: Path) -> None:
        for path in store.downloads(toolkit["wheels"], download):
            with zipfile.ZipFile(path) as wheel:
                wheel.extractall(
                    folder, [name for name in wheel.namelist() if name in wanted or name.startswith(headers)]
                )
        if lacking := sorted(file for file in wanted.union(headers) if not (folder / file).exists()):
            raise store.FetchError(f"the wheels of CUDA {version} lack {', '.join(lacking)}")
        # Python's zipfile does not restore permissions.
        (folder / toolkit["files"]["ptxas"]).chmod(0o755)

    return store.unpacked(f"cuda-{version}", toolkit, unpack)


def default_file(role: str) -> Path:
    """One of the default toolkit's files, by its key in the lock, such as `ptxas`."""
    cuda = store.read_lock()["cuda"]
    return libraries(cuda["default"]) / str(cuda["toolkits"][cuda["default"]]["files"][role])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("version")
    store.main(lambda: libraries(parser.parse_args().version))
