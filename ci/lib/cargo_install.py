"""Prints the folder that holds a program built from a crate, installing it if need be."""

import argparse
from pathlib import Path

import store


def install(name: str, version: str) -> Path:
    def build(folder: Path) -> None:
        store.progress(f"installing {name} {version}")
        with store.scratch() as work:
            places = ["--root", str(folder), "--target-dir", str(work)]
            store.run("cargo", "install", "--quiet", "--locked", "--debug", *places, f"{name}@{version}")

    return store.unpacked(name, version, build)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name")
    parser.add_argument("version")
    arguments = parser.parse_args()
    store.main(lambda: install(arguments.name, arguments.version))
