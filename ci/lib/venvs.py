"""Prints the virtual environment for one of the files in ci/requirements."""

import argparse
import sys
from pathlib import Path

import store

REQUIREMENTS = Path(__file__).resolve().parents[1] / "requirements"


def venv(name: str) -> Path:
    requirements = REQUIREMENTS / f"{name}.txt"

    def install(folder: Path) -> None:
        store.progress(f"installing {name}")
        store.run(sys.executable, "-m", "venv", folder)
        store.run(folder / "bin/pip", "install", "--quiet", "--requirement", requirements)

    return store.unpacked(name, [sys.version, store.sha256(requirements)], install)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name")
    store.main(lambda: venv(parser.parse_args().name))
