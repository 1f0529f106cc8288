"""The lock file, and the cache of downloads that were checked against it."""

import contextlib
import fcntl
import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

# This file must parse on the Pythons that it refuses.
if sys.version_info < (3, 10):  # noqa: UP036
    sys.exit(f"cukiln: error: {sys.executable} is too old: install Python 3.10 or later, as python3")

LOCK = Path(__file__).resolve().parent / "toolchains.lock.json"

Package = Mapping[str, Any]


class FetchError(Exception):
    """A failure whose message is meant for the user."""


def main(action: Callable[[], object]) -> None:
    """Prints the result of `action`, or its failure without a traceback."""
    try:
        print(action())
    except (FetchError, OSError) as error:
        sys.exit(f"cukiln: error: {error}")
    except KeyboardInterrupt:
        sys.exit("cukiln: interrupted; the same command goes on from the last whole package")


def progress(message: str) -> None:
    print(f"cukiln: {message}", file=sys.stderr, flush=True)


def read_lock() -> dict[str, Any]:
    try:
        lock: dict[str, Any] = json.loads(LOCK.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise FetchError(f"{LOCK} is not JSON: {error}") from error
    if lock.get("version") != 1:
        raise FetchError(f"{LOCK} has version {lock.get('version')}; only version 1 is known")
    return lock


def cache(*parts: str) -> Path:
    """A folder of the cache, made if need be."""
    user_cache = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    folder = Path(os.environ.get("CUKILN_CACHE") or Path(user_cache, "cukiln"), *parts).absolute()
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def run(*command: str | Path, **options: Any) -> str:
    """Runs a client. Its output goes to standard error unless `stdout` says otherwise."""
    options.setdefault("stdout", sys.stderr)
    result = subprocess.run(command, stdin=subprocess.DEVNULL, text=True, check=False, **options)
    if result.returncode:
        raise FetchError(f"`{' '.join(map(str, command))}` exited with {result.returncode}")
    return result.stdout or ""


def sha256(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        for block in iter(lambda: file.read(1 << 20), b""):
            digest.update(block)
    return digest.hexdigest()


@contextlib.contextmanager
def scratch() -> Iterator[Path]:
    """A temporary folder on the cache's file system, so that its files can be moved in."""
    with tempfile.TemporaryDirectory(dir=cache("tmp")) as folder:
        yield Path(folder)


def downloads(
    packages: Sequence[Package],
    client: Callable[[Sequence[Package], Path], Iterable[Path]],
) -> list[Path]:
    """The checked file of each package. `client` gets those that the cache lacks or has spoilt.

    Each file is kept as soon as the client yields it, so an interrupted run loses only one.
    """
    folder = cache("downloads")

    def is_kept(package: Package) -> bool:
        path: Path = folder / package["sha256"]
        return path.is_file() and sha256(path) == path.name

    missing = [package for package in packages if not is_kept(package)]
    if missing:
        with scratch() as work:
            arriving = iter(client(missing, work))
            for number, package in enumerate(missing, 1):
                name = f"{package['name']} {package['version']}"
                progress(f"downloading {name} ({number} of {len(missing)})")
                path = next(arriving)
                found = sha256(path)
                if found != package["sha256"]:
                    raise FetchError(
                        f"{name} does not match {LOCK.name}: its SHA-256 is {found}, not {package['sha256']}"
                    )
                path.replace(folder / found)
    return [folder / package["sha256"] for package in packages]


def unpacked(name: str, recipe: object, fill: Callable[[Path], object]) -> Path:
    """The folder that `fill` makes from `recipe`, once however many processes ask for it."""
    key = hashlib.sha256(json.dumps(recipe, sort_keys=True).encode()).hexdigest()[:16]
    folder = cache("unpacked") / f"{name}-{key}"
    # Conda prefixes cannot be moved, so a marker stands in for an atomic rename.
    marker = folder / ".complete"
    if not marker.exists():
        with (cache("locks") / folder.name).open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not marker.exists():
                shutil.rmtree(folder, ignore_errors=True)
                fill(folder)
                marker.touch()
    return folder
