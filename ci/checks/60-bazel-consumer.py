#!/usr/bin/env python3
"""Builds and runs ci/consumer outside the checkout, on each Bazel, with the targets of the registry's presubmit."""

import contextlib
import dataclasses
import json
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import bazels
import harness
import releases
import shared_rustc
import store
from harness import ROOT, Workspace, claim, require

DEPENDENCIES = ROOT / "ci/dependencies"
PACKAGES = ["aliases", "generated"]
PROST_MODULES = ["rules_proto", "rules_rust_prost__heck"]
ARCHS = "--@cukiln//rules:archs=sm_86"

# Unoptimised tools build in half the time, and write the same files. Later rules_rust embeds no bitcode either.
FASTER = [
    "--host_compilation_mode=fastbuild",
    "--@rules_rust//:extra_exec_rustc_flag=-Cembed-bitcode=no",
    "--@rules_rust//:extra_rustc_flag=-Cembed-bitcode=no",
]


def presubmit(key: str) -> list[str]:
    """The list under `key` in the presubmit, which must be the same wherever it appears."""
    found = set(re.findall(rf"^ *{key}: (\[.*\])$", (ROOT / ".bcr/presubmit.yml").read_text(), re.M))
    require(len(found) == 1, f"the presubmit has {len(found)} lists of {key}")
    return list(json.loads(found.pop()))


@contextlib.contextmanager
def consumer_on(major: int, work: Path, rust: Path) -> Iterator[Workspace]:
    flags = [*FASTER, f"--disk_cache={work}/cache", f"--repo_env=RUST_PREFIX={rust}", f"--sandbox_writable_path={rust}"]
    flags += [f"--override_module={name}={bazels.STAND_INS / name}" for name in PROST_MODULES]
    consumer = bazels.workspace(
        major, work / f"consumer{major}", work / f"output{major}", flags, {"CUKILN_DEVICE": "cpu"}
    )
    consumer.path.mkdir()
    try:
        yield consumer
    finally:
        consumer.attempt("shutdown")


def lay_out(consumer: Workspace, sources: Path, override: str, **attributes: str) -> None:
    """Makes the consumer a copy of the folder `sources` that takes cukiln by `override`."""
    shutil.copytree(sources, consumer.path, dirs_exist_ok=True, copy_function=shutil.copy)
    module = (sources / "MODULE.bazel").read_text()
    attributes = {"module_name": "cukiln", **attributes}
    arguments = ", ".join(f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in attributes.items())
    module, count = re.subn(r"local_path_override\(.*?\)", lambda _: f"{override}({arguments})", module, flags=re.S)
    require(count == 1, "the consumer's MODULE.bazel has no override to replace")
    (consumer.path / "MODULE.bazel").write_text(module)


def passes(summary: str, test: str) -> None:
    require(re.search(rf"{test}.cpu .*PASSED", summary), f"{test} did not pass:\n{summary}")


def play(consumer: Workspace, *flags: str) -> None:
    passes(consumer.bazel("test", *flags, *presubmit("test_targets"), *presubmit("build_targets")), "rolls_test")
    require("the dice add up to" in consumer.bazel("run", *flags, "//:game"), "the game did not run")


def check_today(major: int, consumer: Workspace, today: Path, cukiln: Path) -> None:
    with claim(f"on Bazel {major}, a module with its own Rust and cudarc, and no bazelrc of cukiln's, uses it by path"):
        lay_out(consumer, today, "local_path_override", path=str(cukiln))
        require("import" not in (consumer.path / ".bazelrc").read_text(), "it imports a bazelrc")
        play(consumer, ARCHS)
        release = dataclasses.replace(consumer, flags=[]).bazel("version")
        require(f"Build label: {bazels.version(major)}" in release, f"this Bazel is:\n{release}")

    with claim("kernels call through each kind of alias, and run beside a generated crate"):
        for package in PACKAGES:
            shutil.copytree(DEPENDENCIES / package, consumer.path / package)
        with (consumer.path / "MODULE.bazel").open("a") as module:
            module.write((DEPENDENCIES / "MODULE.bazel").read_text())
        summary = consumer.bazel("test", ARCHS, *(f"//{package}:all" for package in PACKAGES))
        passes(summary, "aliases_test")
        passes(summary, "client_test")
    with claim("a kernel that calls a generated crate is refused, and so is a hidden crate over cukiln"):
        reason = ("`messages::Request::checksum`, whose bitcode", "a generated crate")
        consumer.refuses(["build", ARCHS, "//generated:reaching"], *reason)
        consumer.refuses(["build", ARCHS, "//aliases:over_hidden"], "//aliases:over_cukiln, which depends on cukiln")
    for package in PACKAGES:
        shutil.rmtree(consumer.path / package)


def presubmit_rust(module: Path) -> Path:
    """Runs the presubmit's commands in the test module, and returns the Rust installation that they give it."""
    for command in presubmit("shell_commands"):
        store.run("bash", "-c", command, cwd=module)
    prefixes = re.findall(r"--repo_env=RUST_PREFIX=(.+)", (module / ".bazelrc").read_text())
    require(prefixes, "the presubmit gives the test module no Rust")
    return Path(prefixes[0])


def check() -> None:
    require(presubmit("bazel") == [f"{major}.x" for major in bazels.GROUPS], "the presubmit names other Bazels")
    first, *others = bazels.GROUPS
    # Bazel's sandbox hides /tmp, so rustc lies elsewhere.
    with tempfile.TemporaryDirectory(prefix="cukiln-consumer-") as folder, store.scratch() as rust:
        work = Path(folder)
        cukiln, today = work / "cukiln", work / "cukiln/ci/consumer"
        harness.copy_sources(cukiln)
        url = harness.commit(cukiln)
        commit = store.run("git", "rev-parse", "HEAD", cwd=cukiln, stdout=subprocess.PIPE).strip()
        shared_rustc.install(presubmit_rust(today), rust)

        with consumer_on(first, work, rust) as consumer:
            check_today(first, consumer, today, cukiln)
            for version in releases.versions():
                with claim(f"the module as it was in {version} works, with that release's bazelrc"):
                    (work / version).mkdir()
                    releases.unpack(version, work / version)
                    lay_out(consumer, work / version / "ci/consumer", "local_path_override", path=str(cukiln))
                    # That bazelrc's strict environment is part of each action's key, and would rerun them all.
                    play(consumer, "--cuda_archs=sm_86", "--noincompatible_strict_action_env")
            with claim("today's module uses cukiln from a git repository"):
                lay_out(consumer, today, "git_override", remote=url, commit=commit)
                play(consumer, ARCHS)

        compiled = set((rust / "compiled").iterdir())
        for major in others:
            with consumer_on(major, work, rust) as consumer:
                check_today(major, consumer, today, cukiln)
            with claim(f"Bazel {major} compiles cukiln and the third-party crates as Bazel {first} does"):
                more = set((rust / "compiled").iterdir()) - compiled
                require(compiled and not more, f"{len(compiled)} files were shared, and {len(more)} were not")


if __name__ == "__main__":
    harness.main(check)
