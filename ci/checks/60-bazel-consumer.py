#!/usr/bin/env python3
"""Builds and runs ci/consumer outside the checkout, taking cukiln by path and from a git repository."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import conda
import harness
import store
from harness import Workspace, claim, require


def commit_sources(repository: Path) -> str:
    harness.copy_sources(repository)
    git: list[str | Path] = ["git", "-C", repository, "-c", "user.name=CI", "-c", "user.email=ci@example.invalid"]
    store.run(*git, "init", "--quiet", "--initial-branch=main")
    store.run(*git, "add", "--all")
    store.run(*git, "commit", "--quiet", "--no-gpg-sign", "--message=Snapshot")
    return store.run(*git, "rev-parse", "HEAD", stdout=subprocess.PIPE).strip()


def use(consumer: Workspace, override: str, **attributes: str) -> None:
    module = (harness.ROOT / "ci/consumer/MODULE.bazel").read_text()
    arguments = ", ".join(f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in attributes.items())
    module, count = re.subn(r"local_path_override\(.*?\)", lambda _: f"{override}({arguments})", module, flags=re.S)
    require(count == 1, "the consumer's MODULE.bazel has no override to replace")
    (consumer.path / "MODULE.bazel").write_text(module)

    summary = consumer.bazel("test", "--cuda_archs=sm_86", "//...")
    require(re.search(r"rolls_test.cpu .*PASSED", summary), f"the test did not pass:\n{summary}")
    require("the dice add up to" in consumer.bazel("run", "--cuda_archs=sm_86", "//:game"), "the game did not run")


def check() -> None:
    with tempfile.TemporaryDirectory(prefix="cukiln-consumer-") as folder:
        work = Path(folder)
        commit = commit_sources(work / "cukiln")
        consumer = Workspace(
            path=shutil.copytree(work / "cukiln/ci/consumer", work / "consumer"),
            startup=[f"--output_base={work}/output"],
            # Unoptimised tools build in half the time, and write the same files.
            flags=["--host_compilation_mode=fastbuild", f"--disk_cache={work}/cache"],
            process={"env": {**os.environ, "CUKILN_DEVICE": "cpu", "RUST_PREFIX": str(conda.prefix("consumer"))}},
        )
        try:
            with claim("a module with Rust 1.96, the machine's GCC and its own cudarc uses cukiln by path"):
                use(consumer, "local_path_override", module_name="cukiln", path=f"{work}/cukiln")
            with claim("and from a git repository"):
                use(consumer, "git_override", module_name="cukiln", remote=(work / "cukiln").as_uri(), commit=commit)
        finally:
            consumer.attempt("shutdown")


if __name__ == "__main__":
    harness.main(check)
