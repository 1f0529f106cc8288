"""Prints the folder that holds the libraries and the assembler of one of the lock's CUDA toolkits."""

import argparse
import zipfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pypi
import store


def libraries(version: str) -> Path:
    toolkit = store.read_lock()["cuda"]["toolkits"][version]
    wanted = set(toolkit["files"].values())
    headers = tuple(f"{folder}/" for folder in toolkit["headers"])

    def extract(path: Path, folder: Path) -> None:
        with zipfile.ZipFile(path) as wheel:
            for name in wheel.namelist():
                if name in wanted or name.startswith(headers):
                    # zipfile fails if another thread makes a folder just before it does.
                    (folder / name).parent.mkdir(parents=True, exist_ok=True)
                    wheel.extract(name, folder)

    def unpack(folder: Path) -> None:
        with ThreadPoolExecutor() as pool:
            list(pool.map(partial(extract, folder=folder), store.downloads(toolkit["wheels"], pypi.download)))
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
