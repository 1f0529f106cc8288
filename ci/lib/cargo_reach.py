"""Claims about which crates `cargo cukiln` gives a device pass."""

import os
import shutil
import tempfile
from pathlib import Path

from cargo_user import User
from harness import ROOT, claim, edit, require

CRATES = ["cudarc", "cukiln", "host_only", "inner", "named", "outer"]
SECRET = "not-for-the-disk"


def _ptx(user: User, package: Path, **env: str) -> str:
    with tempfile.TemporaryDirectory() as extracted:
        arguments = ["--extract", extracted, f"--config=env.OTHER_TOKEN='{SECRET}'"]
        user.cargo(package, "cukiln", "inspect", *arguments, TOKEN=SECRET, **env)
        [ptx] = Path(extracted).glob("*/*.ptx")
        return ptx.read_text()


def _build(user: User, package: Path, **env: str) -> tuple[str, list[str]]:
    """The kernel's PTX, and which of `CRATES` this build gave a device pass."""
    target = Path((user.env | env)["CARGO_TARGET_DIR"])
    for folder in list(target.rglob("*.passes")):
        shutil.rmtree(folder)
    (package / "src/main.rs").touch()
    return _ptx(user, package, **env), [name for name in CRATES if any(target.rglob(f"lib{name}-*.passes"))]


def check(user: User) -> None:
    """Builds ci/cargo/reach, which takes `cukiln` from the user's registry."""
    package = shutil.copytree(ROOT / "ci/cargo/reach", user.home / "reach")
    target = Path(user.env["CARGO_TARGET_DIR"])
    (target / "cukiln/reach.json").unlink(missing_ok=True)
    with claim("a crate that no kernel reaches has no device pass, and no secret is stored"):
        _, passed = _build(user, package, OUTER_NAME="seven")
        require(passed == ["cukiln"], f"{passed} had one")
        [record] = target.rglob("libouter-*.json")
        require("OUTER_NAME" in record.read_text() and SECRET not in record.read_text(), record.read_text())
    with claim("one that is reached later gets it then, though the project and its target folder have moved"):
        package, moved = package.rename(user.home / "reach moved"), target.rename(user.home / "target moved")
        edit(package / "src/main.rs", "^= x;", "^= outer::mix(x) + outer::look(count);")
        ptx, passed = _build(user, package, CARGO_TARGET_DIR=str(moved))
        moved.rename(target)
        require(passed == ["cukiln", "inner", "outer"], f"{passed} had one")
        require("77777" in ptx and "5000" in ptx, ptx)
    with claim("a device pass that was cut short is run again"):
        for bitcode in target.rglob("outer-*.bc"):
            os.truncate(bitcode, 100)
        (package / "src/main.rs").touch()
        user.cargo(package, "cukiln", "build")
    with claim("a rustc without the unstable flag gives every crate one, and the same PTX"):
        rustc, real = user.home / "rustc", shutil.which("rustc", path=user.env["PATH"])
        rustc.write_text(f'#!/bin/sh\ncase "$*" in *share-generics*) exit 1 ;; esac\nexec "{real}" "$@"\n')
        rustc.chmod(0o755)
        whole, passed = _build(user, package, RUSTC=str(rustc))
        require(passed == CRATES and whole == ptx, f"{passed} had one, or the PTX differs")
    with claim("a `#[no_mangle]` function is found, though it has the name of one of libdevice's"):
        edit(package / "src/main.rs", "outer::mix(x)", "named::erff(x as f32) as u32")
        require("424242" in _ptx(user, package), "it is not in the PTX")
