#!/usr/bin/env python3
"""`cargo cukiln` among other people's crates, files and tools, in Cargo's coming layout of its folders.

The driver is NVIDIA's stub, so device code is read with `inspect`, and not run.
"""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import conda
import outputs
import store
from cargo_user import User
from harness import ROOT, claim, edit, main, require, with_pinned_rust


def prepare(home: Path) -> tuple[User, Path]:
    env = with_pinned_rust(ROOT / "target/debug") | {"CARGO_TARGET_DIR": str(ROOT / "target")}
    store.run("cargo", "build", "--quiet", "--locked", "--workspace", "--bin=cargo-cukiln", cwd=ROOT, env=env)
    package = shutil.copytree(ROOT / "ci/cargo/mixed", home / "mixed package")
    shutil.copytree(ROOT / "examples/foreign", package / "foreign")
    shutil.copy(ROOT / "Cargo.lock", package)
    (home / "checkout").symlink_to(ROOT)
    edit(package / "Cargo.toml", "CHECKOUT", "../checkout")

    driver = home / "cuda/lib"
    driver.mkdir(parents=True)
    for name in ("libcuda.so", "libcuda.so.1"):
        (driver / name).symlink_to(next(conda.prefix("other-tools").rglob("stubs/libcuda.so")))
    env |= {
        "CARGO_TARGET_DIR": str(home / "target"),
        "CARGO_UNSTABLE_BUILD_DIR_NEW_LAYOUT": "true",
        "CUDA_HOME": str(home / "cuda"),
        "CUKILN_DEVICE": "gpu",
        "LD_LIBRARY_PATH": str(driver),
        "RUSTC_BOOTSTRAP": "1",
    }
    return User(home, env), package


def ptx(user: User, package: Path, **env: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        user.cargo(package, "cukiln", "inspect", "--bin=mixed", "--extract", folder, **env)
        return "".join(path.read_text() for path in Path(folder).glob("*/*.ptx"))


def check_shared_crates(user: User, package: Path) -> None:
    with claim("a package builds with both cukiln and a crate that links cudarc dynamically"):
        result = user.attempt(package, "cukiln", "run", "--bin=mixed")
        require("has a GPU: false" in result.stdout and "STUB_LIBRARY" in result.stderr, result.stdout + result.stderr)
        readelf = conda.prefix("host") / "bin/x86_64-conda-linux-gnu-readelf"
        program = next(user.home.glob("target/cukiln/*/debug/mixed"))
        require("[libcuda.so.1]" in store.run(readelf, "-d", program, stdout=subprocess.PIPE), "it links no driver")
    with claim("cukiln leaves blake3 its fast code"):
        features = user.cargo(package, "tree", "--package=blake3", "--depth=0", "--edges=normal", "--format={f}").stdout
        require(features.strip() == "default,std", f"it has the features {features}")


def check_sources(user: User, package: Path) -> None:
    with claim("a bundle of C++ and IR has Bazel's bytes"):
        user.cargo(package, "cukiln", "inspect", "--bin=example", "--extract", user.home / "images")
        outputs.require_bazels("//examples/foreign:prebuilt", next(user.home.glob("images/*prebuilt*")).iterdir())
    with claim("a dependent's instance calls a library's C++, and an edit of a header or a define is built"):
        require("1003" in ptx(user, package), "the C++ is not in the image")
        require("Compiling" not in user.cargo(package, "cukiln", "build", "--bin=mixed").stderr, "it compiled again")
        edit(package / "src/scale.h", "1001", "2001")
        edit(package / "foreign/easing.cu", "3.0f", "3.00f")
        require("2003" in ptx(user, package), "the old header was used")
        edit(package / "Cargo.toml", "BASE=2", "BASE=4")
        require("2005" in ptx(user, package), "the old define was used")


def check_commands(user: User, package: Path) -> None:
    def has_bundle(program: Path) -> bool:
        return b"mixed@0.1.0/bundle:prebuilt" in program.read_bytes()

    with claim("bench and install give programs with device code"):
        printed = user.cargo(package, "cukiln", "bench", "--profile=dev", "--bench=bundled").stdout
        require(has_bundle(Path(printed.strip())), "the benchmark has none")
        user.cargo(user.home, "cukiln", "install", "--debug", "--locked", "--path", package, "--root", user.home)
        require(has_bundle(user.home / "bin/mixed"), "the installed program has none")
    with claim("clippy gives its lints"):
        source = package / "src/main.rs"
        user.cargo(package, "cukiln", "clippy", "--bin=mixed", "--", "-Dwarnings")
        edit(source, "x + 1", "x * 1")
        user.refused(package, "cukiln clippy --bin=mixed -- -Dwarnings", "identity_op")
        edit(source, "x * 1", "x + 1")


def check_nvidia_tools(user: User, package: Path) -> None:
    """Neither tool starts without a GPU, so a script that prints its arguments stands for both."""
    tools = user.home / "cuda/bin"
    with claim("profile and sanitize say how to get their tool, or start it on a build with their settings"):
        if not shutil.which("ncu", path=user.env["PATH"]):
            user.refused(package, "cukiln profile", "nsight-compute from conda-forge")
        tools.mkdir()
        for name in ("ncu", "compute-sanitizer"):
            (tools / name).write_text('#!/bin/sh\nprintf "%s\\n" "$CUKILN_DEVICE" "$@"\n')
            (tools / name).chmod(0o755)
        shutil.copy(ROOT / "examples/vecadd.rs", package / "src/main.rs")
        env = {"PATH": f"{tools}{os.pathsep}{user.env['PATH']}", "CUKILN_DEVICE": "gpu:1"}
        for command, added, reports_panics in [
            ("profile", f"--import-source=yes\n--source-folders\n{package},", False),
            ("sanitize", "--error-exitcode=1", True),
        ]:
            arguments = [command, "--bin=mixed", "--tool-arg", '--name=a "b"', "--", "input"]
            printed = user.cargo(package, "cukiln", *arguments, **env).stdout
            *_, own, program, last = printed.splitlines()
            require(printed.startswith(f"gpu:1\n{added}") and [own, last] == ['--name=a "b"', "input"], printed)
            built = (package / program).read_bytes()
            require(b", inlined_at " in built, "its PTX has no inlined lines")
            has_mailbox = re.search(rb"\.global [^\n]* cukiln_panic_mailbox", built)
            require(bool(has_mailbox) == reports_panics, f"its PTX has the mailbox {has_mailbox}")


def check_sccache(user: User, package: Path) -> None:
    sccache = conda.prefix("other-tools") / "bin/sccache"
    env = {"SCCACHE_DIR": str(user.home / "sccache"), "SCCACHE_SERVER_UDS": str(user.home / "sccache.sock")}

    def server(option: str) -> str:
        return store.run(sccache, option, env=os.environ | env, stdout=subprocess.PIPE)

    def hits() -> int:
        (package / "links-cuda/src/lib.rs").touch()
        ptx(user, package, **env)
        return int(re.findall(r"^Cache hits +(\d+)", server("--show-stats"), re.MULTILINE)[0])

    (package / ".cargo").mkdir()
    (package / ".cargo/config.toml").write_text(f"build.rustc-wrapper = '{sccache}'\nbuild.incremental = false\n")
    server("--start-server")
    try:
        with claim("sccache, named in Cargo's settings, is chained and serves a crate that it has seen"):
            require(hits() == 0 and hits() > 0, server("--show-stats"))
    finally:
        server("--stop-server")
        shutil.rmtree(package / ".cargo")


def check() -> None:
    with tempfile.TemporaryDirectory(prefix="cukiln-") as folder:
        user, package = prepare(Path(folder))
        check_shared_crates(user, package)
        check_sources(user, package)
        check_commands(user, package)
        check_sccache(user, package)
        with claim("sources in a package that does not depend on cukiln get a warning"):
            table = "[package.metadata.cukiln.bundles.lost]\nsrcs = ['lost.cu']\n\n# candle"
            edit(package / "links-cuda/Cargo.toml", "# candle", table)
            (package / "links-cuda/src/lib.rs").touch()
            log = user.cargo(package, "cukiln", "build", "--bin=mixed").stderr
            require("does not depend on cukiln" in log, log)
        with claim("a dependency's truncated record is named, with what to do"):
            for record in user.home.glob("target/**/cukiln/libhalf-*.json"):
                os.truncate(record, 100)
            (package / "src/main.rs").touch()
            user.refused(package, "cukiln build", ".json is damaged or missing; run `cargo cukiln clean`")
        check_nvidia_tools(user, package)


if __name__ == "__main__":
    main(check)
