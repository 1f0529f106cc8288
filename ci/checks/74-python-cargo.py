#!/usr/bin/env python3
"""Follows docs/python.md from `cargo cukiln new --python` to `pip install`, and audits Cargo's wheel."""

import os
import shutil
import tempfile
from pathlib import Path

import store
import wheels
from cargo_user import User
from harness import ROOT, claim, edit, main, require, with_pinned_rust
from tutorial import Reader


def wheel_of(user: User, package: Path, out: str) -> Path:
    return Path(user.cargo(package, "cukiln", "wheel", "--out", user.home / out).stdout.strip())


def check_package(user: User, demo: Path) -> None:
    with claim("its wheel's tag tells the truth, and the same sources give the same bytes in another folder"):
        first = wheel_of(user, demo, "first")
        print(f"it is tagged {wheels.audit(first)}")
        moved = shutil.copytree(demo, user.home / "another folder", copy_function=shutil.copy)
        user.cargo(moved, "cukiln", "clean", "--release", "--package=demo")
        require(wheel_of(user, moved, "second").read_bytes() == first.read_bytes(), "they differ")
    with claim("what cannot become a wheel is refused, and leaves none"):
        user.refused(user.home, "cukiln new --python lambda", "Python cannot import")
        require(not (user.home / "lambda").exists(), "it left a folder")
        (moved / "python/demo/__init__.py").unlink()
        user.refused(moved, "cukiln wheel --out refused", "needs the file python/demo/__init__.py")
        edit(demo / "src/lib.rs", "#[export]", "")
        user.refused(demo, "cukiln wheel --out refused", "exports no function to Python")
        (demo / "pyproject.toml").unlink()
        user.refused(demo, "cukiln wheel --out refused", "no package of this build has both")
        require(not list(user.home.glob("*/refused")), "it wrote something")


def check() -> None:
    target = ROOT / "target"
    env = with_pinned_rust(target / "debug") | {"CARGO_TARGET_DIR": str(target)}
    store.run("cargo", "build", "--quiet", "--locked", "--workspace", "--bin=cargo-cukiln", cwd=ROOT, env=env)
    store.run("cargo", "fetch", "--quiet", "--locked", cwd=ROOT, env=env)
    with tempfile.TemporaryDirectory(prefix="cukiln-") as folder:
        home = Path(folder)
        (home / "cukiln").symlink_to(ROOT)
        env |= {
            "PATH": f"{wheels.environment(home / 'venv', wheels.tools())}{os.pathsep}{env['PATH']}",
            "CARGO_NET_OFFLINE": "true",
            "CARGO_TARGET_DIR": str(home / "target"),
            # The host's opt-level changes no kernel, and 0 saves time.
            "CARGO_PROFILE_RELEASE_OPT_LEVEL": "0",
        }
        Reader(home, env).follow((ROOT / "docs/python.md").read_text())
        check_package(User(home, env), home / "demo")


if __name__ == "__main__":
    main(check)
