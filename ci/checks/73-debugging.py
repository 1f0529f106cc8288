#!/usr/bin/env python3
"""What can be shown of debugging and profiling with no GPU. `tests/debugging` has the sessions that need one."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import conda
import store
from cargo_user import User
from harness import ROOT, claim, main, require, with_pinned_rust

TOOLS = ROOT / "target/debug"
MANIFEST = """[package]
name = "debugged"
edition = "2024"

[package.metadata.cukiln]
archs = ["compute_90:sm_90,compute_90"]
debug-crates = ["subject"]
line-info = true
panic-reports = false

[dependencies]
cukiln.path = {}

[workspace]
"""
VARIABLES = [
    "input",
    "frame",
    "bias",
    "own",
    "pair",
    "squares",
    "window",
    "found",
    "shape",
    "total",
    "factor",
    "EDGES",
    "GAIN",
]


def prepare(home: Path) -> tuple[User, Path]:
    env = with_pinned_rust(TOOLS) | {"CUKILN_DEVICE": "cpu", "CARGO_PROFILE_DEV_DEBUG": "full"}
    for variable in ("CARGO_TARGET_DIR", "RUST_SRC_PATH"):
        env.pop(variable, None)
    package = home / "a package"
    shutil.copytree(ROOT / "tests/debugging/src", package / "src")
    shutil.copy(ROOT / "Cargo.lock", package)
    (package / "Cargo.toml").write_text(MANIFEST.format(json.dumps(str(ROOT / "crates/cukiln"))))
    (home / "tools").mkdir()
    for name in ("gdb", "nvdisasm"):
        (home / "tools" / name).symlink_to(conda.prefix("debugging") / "bin" / name)
    return User(home, env | {"PATH": f"{home / 'tools'}{os.pathsep}{env['PATH']}"}), package


def script(path: Path, command: str) -> Path:
    path.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
    path.chmod(0o755)
    return path


def add_rust_src(user: User) -> None:
    """With that component, rustc names the standard library's files by their paths on this machine."""
    real, sysroot = conda.prefix("host"), user.home / "sysroot"
    (sysroot / "lib/rustlib").mkdir(parents=True)
    for path in [*real.glob("lib/lib*"), *real.glob("lib/rustlib/*")]:
        (sysroot / path.relative_to(real)).symlink_to(path)
    (sysroot / "lib/rustlib/src").symlink_to(conda.prefix("rust-src") / "lib/rustlib/src")
    user.env["RUSTC"] = str(script(user.home / "rustc", f'"{real}/bin/rustc" --sysroot "{sysroot}"'))


def images(user: User, package: Path) -> dict[str, Path]:
    user.cargo(package, "cukiln", "inspect", "--bin=subject", "--extract", user.home / "images")
    return {path.suffix: path for path in user.home.glob("images/*/*")}


def check_dwarf(cubin: Path) -> None:
    readelf = conda.prefix("host") / "bin/x86_64-conda-linux-gnu-readelf"
    dump = store.run(readelf, "--debug-dump=info", cubin, stdout=subprocess.PIPE)
    entries = re.split(r"Abbrev Number", dump)
    located = "".join(entry for entry in entries if "DW_AT_location" in entry and "DW_AT_address_class" in entry)
    missing = [name for name in VARIABLES if not re.search(rf"DW_AT_name +: {name}$", located, re.MULTILINE)]
    require(not missing, f"these have no location: {missing}")
    require(dump.count("DW_TAG_compile_unit") == 1, "it has several compile units")
    for unreadable in ("DW_TAG_variant_part", "DW_TAG_inlined_subroutine", "DW_OP_deref"):
        require(unreadable not in dump, f"it has a {unreadable}, which cuda-gdb 13.0 gets wrong")


def check_gdb(user: User, package: Path) -> None:
    cukiln = script(user.home / "cukiln", "cargo cukiln")
    transcript = ROOT / "tests/debugging/sessions/cpu.txt"
    command: list[str | Path] = [TOOLS / "replay", transcript, f"cukiln={cukiln}", "subject=--bin=subject"]
    # Not from the package's root, so that gdb has to be told where the sources are.
    result = subprocess.run(command, cwd=package / "src", env=user.env, capture_output=True, text=True, check=False)
    require(not result.returncode, result.stdout + result.stderr)


def check_listings(user: User, package: Path) -> None:
    for code, load in {"ptx": "ld.global", "sass": "LDG"}.items():
        arguments = ["--bin=planted", "--kernel=row_sums", f"--code={code}", "--json"]
        listing = json.loads(user.cargo(package, "cukiln", "inspect", *arguments).stdout)["listing"]
        require(listing["traced"] >= 0.95 * listing["instructions"] > 0, f"{code}: {listing['traced']} are traced")
        of_line = [run for run in listing["runs"] if (run["source"] or "").startswith("let pixel = image[")]
        require(any(load in line for run in of_line for line in run["code"]), f"its line has no {load}: {of_line}")


def check() -> None:
    env = with_pinned_rust(TOOLS) | {"CARGO_TARGET_DIR": str(ROOT / "target")}
    build = ["cargo", "build", "--quiet", "--locked", "--workspace", "--bin=cargo-cukiln", "--bin=replay"]
    store.run(*build, cwd=ROOT, env=env)
    with tempfile.TemporaryDirectory(prefix="cukiln-") as first, tempfile.TemporaryDirectory() as second:
        (user, package), (other, others) = prepare(Path(first)), prepare(Path(second))
        add_rust_src(user)
        with claim("a debug build gives each variable a location that cuda-gdb can read"):
            built = images(user, package)
            check_dwarf(built[".cubin"])
        with claim("it checks overflow, as the host does"):
            require("panic_const_add_overflow" in built[".ptx"].read_text(), "its PTX has no such panic")
        with claim("it has the same bytes in another folder, with and without rust-src"):
            again = images(other, others)
            for suffix, path in built.items():
                require(path.read_bytes() == again[suffix].read_bytes(), f"the {suffix} differs")
                require(os.fsencode(ROOT) not in path.read_bytes(), f"the {suffix} has this checkout's path")
        with claim("`cargo cukiln debug` has gdb stop in one thread of the CPU executor, and show its sources"):
            check_gdb(user, package)
        with claim("`inspect` traces at least 95% of a kernel's PTX and machine code to the user's lines"):
            check_listings(user, package)


if __name__ == "__main__":
    main(check)
