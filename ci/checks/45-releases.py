#!/usr/bin/env python3
"""Each release's examples build unchanged against this tree, and its names still resolve.

60-bazel-consumer builds the releases' own consumers, as it has that workspace warm.
"""

import os
import subprocess
import tempfile
from pathlib import Path

import releases
import store
from harness import ROOT, Workspace, claim, main, require, with_pinned_rust

HERE = Workspace()


def check_examples(version: str) -> None:
    with tempfile.TemporaryDirectory(prefix="cukiln-release-") as folder:
        releases.unpack(version, Path(folder))
        # Bazel takes each package from the first root that has it, and rebuilds only what differs from today's.
        old = Workspace(flags=[f"--package_path={folder}:%workspace%"])
        packages = [path.parent.relative_to(folder) for path in Path(folder).glob("examples/**/BUILD.bazel")]
        targets = [f"//{package}:all" for package in packages]
        places = old.bazel("query", "--output=location", " + ".join(targets)).splitlines()
        require(places and all(place.startswith(folder) for place in places), "Bazel read today's BUILD files")
        old.bazel("test", *targets)


def check_names(names: dict[str, list[str]]) -> None:
    HERE.bazel("build", "--nobuild", *names["labels"])
    for file in names["files"]:
        require((ROOT / file).is_file(), f"{file} is gone")
    for command in names["commands"]:
        require(os.access(ROOT / command, os.X_OK), f"{command} is gone")
    for folder in names["cargo install --path"]:
        # This fails where Cargo would not take the folder as a member of the workspace.
        manifest = ["--manifest-path", f"{folder}/Cargo.toml"]
        store.run("cargo", "verify-project", *manifest, cwd=ROOT, env=with_pinned_rust(), stdout=subprocess.DEVNULL)

    # The stand-in for nixpkgs keeps Nix from fetching the real one.
    outputs = "(import ./flake.nix).outputs { nixpkgs = ./ci/nix/nixpkgs.nix; }"
    wanted = " ".join(f"outputs.{name}" for name in names["flake outputs"])
    expression = f"let outputs = {outputs}; in map builtins.typeOf [ {wanted} ]"
    store.run(
        ROOT / "tools/nix", "eval", "--impure", "--json", "--expr", expression, cwd=ROOT, stdout=subprocess.DEVNULL
    )


def check() -> None:
    for version in releases.versions():
        with claim(f"the examples of {version} build, and pass on the CPU executor"):
            check_examples(version)
        with claim(f"the labels, files, commands and flake outputs of {version} resolve"):
            check_names(releases.names(version))


if __name__ == "__main__":
    main(check)
