"""Finds Nix, and adds the lock's downloads to its store."""

import functools
import os
import re
import shutil
import subprocess
from pathlib import Path

import conda
import crates
import debs
import pypi
import seed
import store

ROOT = Path(__file__).resolve().parents[2]

# Everything comes from the store, so a private Nix needs no cache, registry or build users.
PRIVATE_SETTINGS = "substituters =\nflake-registry =\nbuild-users-group =\nsandbox-paths =\nsandbox = true\n"


def install_nix(folder: Path) -> None:
    """Unpacks Debian's Nix. It runs itself as a build hook, so a wrapper would not do and its ELF is patched."""
    debs.extract(store.read_lock()["debian"]["groups"]["nix"], folder)
    libraries = folder / "usr/lib/x86_64-linux-gnu"
    loader = libraries / "ld-linux-x86-64.so.2"
    patchelf: list[str | Path] = [loader, "--library-path", libraries, folder / "usr/bin/patchelf"]
    rpath = f"{libraries}:{folder}/usr/lib"
    store.run(*patchelf, "--set-interpreter", loader, "--force-rpath", "--set-rpath", rpath, folder / "usr/bin/nix")


@functools.cache
def program() -> Path:
    """The user's Nix, or else Debian's. This also puts its settings in the environment."""
    settings = "extra-experimental-features = nix-command flakes ca-derivations\n"
    found = shutil.which("nix")
    if not found:
        found = str(store.unpacked("nix", store.read_lock()["debian"]["groups"]["nix"], install_nix) / "usr/bin/nix")
        settings += PRIVATE_SETTINGS
        os.environ["NIX_BIN_DIR"] = str(Path(found).parent)
    os.environ["NIX_CONFIG"] = settings + os.environ.get("NIX_CONFIG", "")
    return Path(found)


def locked_crates() -> dict[Path, set[str]]:
    """The crates' checksums for this checkout, and for the workspace that the user is in if it uses cukiln."""
    here = Path.cwd()
    own = next((folder for folder in [here, *here.parents] if (folder / "Cargo.lock").is_file()), ROOT)
    locks = {folder: (folder / "Cargo.lock").read_text() for folder in {ROOT, own}}
    return {
        folder: set(re.findall(r'^checksum = "(\w+)"', lock, re.MULTILINE))
        for folder, lock in locks.items()
        if 'name = "cukiln"' in lock
    }


def crate_archives(workspaces: list[Path]) -> list[Path]:
    """The archives in Cargo's cache, once it has those of these workspaces."""
    for workspace in workspaces:
        crates.cargo(workspace / "Cargo.toml", "fetch", "--quiet", cwd=workspace)
    cache = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo", "registry/cache")
    return list(cache.glob("*/*.crate"))


def add_fixed(*arguments: str | Path) -> list[str]:
    """Adds files under the paths that their fixed-output derivations have. Those depend on a file's name."""
    return store.run(program().with_name("nix-store"), "--add-fixed", *arguments, stdout=subprocess.PIPE).split()


def seed_digest() -> str:
    with store.scratch() as work:
        seed.lay_out(work / "seed")
        return store.run(program(), "hash", "path", "--base16", work / "seed", stdout=subprocess.PIPE).strip()


def fill_store(releases: list[str]) -> None:
    """Adds what rules/nix/pinned would fetch for the default CUDA and these releases, unless the store has it."""
    lock = store.read_lock()
    toolkits = [lock["cuda"]["toolkits"][release] for release in {lock["cuda"]["default"], *releases}]
    wheels = [wheel for toolkit in toolkits for wheel in toolkit["wheels"]]
    checksums = locked_crates()
    wanted = {package["sha256"] for package in [*wheels, *lock["conda"]["host"]]}.union(*checksums.values())

    # Links to what was added before. One dangles once the garbage collector has taken its file.
    added = store.cache("nix-added")

    def remember(digest: str, path: str) -> None:
        (added / digest).unlink(missing_ok=True)
        (added / digest).symlink_to(path)

    if not (added / lock["nix-seed-sha256"]).exists():
        with store.scratch() as work:
            seed.lay_out(work / "cukiln-seed-files")
            remember(lock["nix-seed-sha256"], *add_fixed("--recursive", "sha256", work / "cukiln-seed-files"))
    missing = {digest for digest in wanted if not (added / digest).exists()}
    if not missing:
        return
    files = [*conda.files("host").values(), *store.downloads(wheels, pypi.download)]
    archives = crate_archives([workspace for workspace in checksums if checksums[workspace] & missing])
    by_digest = {file.name: file for file in files} | {store.sha256(file): file for file in archives}
    if lacking := missing - by_digest.keys():
        raise store.FetchError(f"Cargo's cache has no crate with the checksums {', '.join(lacking)}")
    store.progress(f"adding {len(missing)} downloads to the Nix store")
    with store.scratch() as work:
        copies = {digest: work / digest / "cukiln-download" for digest in missing}
        for digest, copy in copies.items():
            copy.parent.mkdir()
            shutil.copy(by_digest[digest], copy)
        for digest, path in zip(copies, add_fixed("sha256", *copies.values()), strict=True):
            remember(digest, path)
