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
import releases
import store
from harness import Workspace, claim, require


def use(consumer: Workspace, sources: Path, override: str, **attributes: str) -> None:
    """Makes the consumer a copy of the folder `sources` that takes cukiln by `override`, and tests and runs it."""
    shutil.copytree(sources, consumer.path, dirs_exist_ok=True, copy_function=shutil.copy)
    module = (sources / "MODULE.bazel").read_text()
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
        cukiln, today = work / "cukiln", work / "cukiln/ci/consumer"
        harness.copy_sources(cukiln)
        url = harness.commit(cukiln)
        commit = store.run("git", "rev-parse", "HEAD", cwd=cukiln, stdout=subprocess.PIPE).strip()
        consumer = Workspace(
            path=work / "consumer",
            startup=[f"--output_base={work}/output"],
            # Unoptimised tools build in half the time, and write the same files.
            flags=["--host_compilation_mode=fastbuild", f"--disk_cache={work}/cache"],
            process={"env": {**os.environ, "CUKILN_DEVICE": "cpu", "RUST_PREFIX": str(conda.prefix("consumer"))}},
        )
        try:
            with claim("a module with Rust 1.96, the machine's GCC and its own cudarc uses cukiln by path"):
                use(consumer, today, "local_path_override", module_name="cukiln", path=str(cukiln))
            for version in releases.versions():
                with claim(f"so does that module as it was in {version}"):
                    (work / version).mkdir()
                    releases.unpack(version, work / version)
                    old = work / version / "ci/consumer"
                    use(consumer, old, "local_path_override", module_name="cukiln", path=str(cukiln))
            with claim("today's module uses cukiln from a git repository"):
                use(consumer, today, "git_override", module_name="cukiln", remote=url, commit=commit)
        finally:
            consumer.attempt("shutdown")


if __name__ == "__main__":
    harness.main(check)
