"""What the checks share: reporting, and running Bazel in a workspace."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import conda
import store

ROOT = Path(__file__).resolve().parents[2]


class CheckError(Exception):
    """A claim that does not hold."""


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise CheckError(otherwise)


@contextlib.contextmanager
def claim(text: str) -> Iterator[None]:
    """Reports the claim that the enclosed code proves, with the time that it took."""
    start = time.monotonic()
    try:
        yield
    except (CheckError, store.FetchError):
        print(f"FAILED: {text}", flush=True)
        raise
    print(f"ok: {text} ({time.monotonic() - start:.0f} s)", flush=True)


def main(check: Callable[[], None]) -> None:
    try:
        check()
    except (CheckError, store.FetchError) as error:
        sys.exit(f"error: {error}")


def with_pinned_rust(*first: Path) -> dict[str, str]:
    """This process's environment, with the folders `first` and the pinned Rust at the start of PATH."""
    folders = [*first, conda.prefix("host") / "bin", os.environ["PATH"]]
    return os.environ | {"PATH": os.pathsep.join(map(str, folders))}


def copy_sources(destination: Path) -> None:
    """Copies the checkout as a clone would have it, but with any uncommitted work."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in store.run(*listing, cwd=ROOT, stdout=subprocess.PIPE).split("\0")[:-1]:
        if (ROOT / name).exists():
            (destination / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, destination / name, follow_symlinks=False)


def commit(folder: Path) -> str:
    """Makes a folder a git repository, and returns its URL."""
    identity = ["-c", "user.name=CI", "-c", "user.email=ci@example.invalid"]
    for command in (["init", "--quiet"], ["add", "--all"], ["commit", "--quiet", "--no-gpg-sign", "-mSources"]):
        store.run("git", *identity, *command, cwd=folder)
    return folder.as_uri()


def edit(path: Path, old: str, new: str) -> None:
    text = path.read_text()
    require(old in text, f"{path} has no {old!r}")
    path.write_text(text.replace(old, new))


@dataclass(frozen=True)
class Spawn:
    """One entry of the execution log: an action that was not up to date."""

    mnemonic: str
    label: str
    runner: str
    outputs: Sequence[str]

    def __str__(self) -> str:
        return f"{self.mnemonic} of {self.label} ({self.runner})"


def read_execution_log(path: Path) -> list[Spawn]:
    # The log is JSON objects back to back, with no array around them.
    text, entries, position = path.read_text(), [], 0
    while (position := text.find("{", position)) >= 0:
        entry, position = json.JSONDecoder().raw_decode(text, position)
        entries.append(entry)
    return [Spawn(e["mnemonic"], e["targetLabel"], e["runner"], e["listedOutputs"]) for e in entries]


@dataclass
class Workspace:
    """A folder to run Bazel in. `process` holds arguments of `subprocess.run`, such as `user`."""

    path: Path = ROOT
    launcher: Path = ROOT / "tools/bazel"
    startup: Sequence[str] = ()
    flags: Sequence[str] = ()
    process: dict[str, Any] = field(default_factory=dict)

    def attempt(self, command: str, *arguments: str) -> subprocess.CompletedProcess[str]:
        flags = [] if command == "shutdown" else ["--noshow_progress", "--color=no", *self.flags]
        return subprocess.run(
            [self.launcher, *self.startup, command, *flags, *arguments],
            cwd=self.path,
            capture_output=True,
            errors="replace",
            check=False,
            **self.process,
        )

    def bazel(self, command: str, *arguments: str) -> str:
        """Returns the standard output of a command that must succeed."""
        result = self.attempt(command, *arguments)
        require(not result.returncode, f"bazel {command} {' '.join(arguments)}:\n{result.stdout}{result.stderr}")
        return result.stdout

    def refuses(self, arguments: Sequence[str], *phrases: str) -> None:
        """Requires that a command fails, and that its messages hold each phrase."""
        result = self.attempt(*arguments)
        require(result.returncode, f"bazel {' '.join(arguments)} succeeded")
        for phrase in phrases:
            require(phrase in result.stdout + result.stderr, f"no {phrase!r} in:\n{result.stdout}{result.stderr}")

    def spawns(self, command: str, *arguments: str) -> list[Spawn]:
        """Runs a command and returns its execution log."""
        with tempfile.TemporaryDirectory() as folder:
            if user := self.process.get("user"):
                shutil.chown(folder, user)
            log = Path(folder, "log.json")
            self.bazel(command, f"--execution_log_json_file={log}", "--noexecution_log_sort", *arguments)
            return read_execution_log(log)

    def files(self, *arguments: str) -> list[Path]:
        """Builds a target and returns its files."""
        # Asked first, so that the answer cannot rest on what the build left in the server's memory.
        listed = self.bazel("cquery", "--output=files", *arguments).splitlines()
        require(listed, f"bazel cquery {' '.join(arguments)} lists no file")
        self.bazel("build", *arguments)
        return [self.path / line for line in listed]
