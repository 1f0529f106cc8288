"""Follows a Markdown page as its reader would, by the first line of each fenced block.

| Fence | Meaning |
|---|---|
| `sh` | Commands to run. A `cd` holds for the later blocks. |
| `sh install` | Commands whose result the caller provides. |
| `rust PATH`, `python PATH` | A file's text. The first such block replaces the file, and later ones add to it. |
| `text` | Lines that the last commands must have printed, in this order. `…` matches any text. |
"""

import re
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from harness import claim, require

FENCE = re.compile(r"^```([^\n]*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def missing_line(expected: str, printed: str) -> str | None:
    """The first line of `expected` that was not printed. Columns may have any width."""
    remaining = (" ".join(line.split()) for line in printed.splitlines())
    for line in filter(str.strip, expected.splitlines()):
        pattern = ".*".join(map(re.escape, " ".join(line.split()).split("…")))
        if not any(re.fullmatch(pattern, candidate) for candidate in remaining):
            return line
    return None


@dataclass
class Reader:
    folder: Path
    env: dict[str, str]
    printed: str = ""
    written: set[Path] = field(default_factory=set)

    def run(self, commands: str) -> None:
        with tempfile.NamedTemporaryFile("r") as last_folder:
            shell = ["bash", "-euo", "pipefail", "-c", f'{commands}pwd >"$0"', last_folder.name]
            result = subprocess.run(shell, cwd=self.folder, env=self.env, capture_output=True, text=True, check=False)
            require(not result.returncode, f"{commands}{result.stdout}{result.stderr}")
            self.folder, self.printed = Path(last_folder.read().rstrip("\n")), result.stdout

    def write(self, name: str, text: str) -> None:
        path = self.folder / name
        path.write_text(f"{path.read_text()}\n{text}" if path in self.written else text)
        self.written.add(path)

    def follow(self, page: str) -> None:
        blocks = FENCE.findall(page)
        require(any(fence == "text" for fence, _ in blocks), "the page shows no output to compare")
        for fence, body in blocks:
            match fence.split():
                case ["sh"]:
                    with claim(" && ".join(body.splitlines())):
                        self.run(body)
                case ["rust" | "python", name]:
                    self.write(name, body)
                case ["text"]:
                    missing = missing_line(body, self.printed)
                    require(missing is None, f"the page shows {missing!r}, but the output was:\n{self.printed}")
                case words:
                    require(words == ["sh", "install"], f"nothing would check the block ```{fence}")
