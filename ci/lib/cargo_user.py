"""Runs Cargo as one user would."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import require


@dataclass
class User:
    """Someone with a home of their own. All their builds share one target folder."""

    home: Path
    env: dict[str, str]

    def attempt(self, cwd: Path, *arguments: str | Path, **env: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            ["cargo", *arguments], cwd=cwd, env=self.env | env, capture_output=True, text=True, check=False
        )

    def cargo(self, cwd: Path, *arguments: str | Path, **env: str) -> subprocess.CompletedProcess[str]:
        result = self.attempt(cwd, *arguments, **env)
        require(not result.returncode, f"cargo {' '.join(map(str, arguments))}:\n{result.stdout}{result.stderr}")
        return result

    def refused(self, cwd: Path, arguments: str, phrase: str) -> None:
        result = self.attempt(cwd, *arguments.split())
        output = result.stdout + result.stderr
        require(result.returncode and phrase in output, f"cargo {arguments} did not fail with {phrase!r}:\n{output}")

    def bundles(self, cwd: Path, *arguments: str | Path) -> dict[str, Any]:
        """The bundles of a build, by package."""
        report = json.loads(self.cargo(cwd, "cukiln", "inspect", "--json", *arguments).stdout)
        return {bundle["name"].partition("@")[0]: bundle for bundle in report["bundles"]}

    def stage_results(self) -> set[tuple[str, int]]:
        """The cached results. One that is made again is a new file."""
        files = (self.home / "target/cukiln/stages").iterdir()
        return {(file.name, file.stat().st_ino) for file in files}
