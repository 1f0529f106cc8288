"""Runs Nix, plain or through tools/nix."""

import json
import os
import shutil
import ssl
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import nix_store
from harness import ROOT, require


@dataclass
class Nix:
    command: Sequence[str | Path]
    flags: Sequence[str]

    def attempt(self, verb: str, *arguments: str | Path, cwd: Path = ROOT) -> subprocess.CompletedProcess[str]:
        options = ["--option", "timeout", "1800", "--option", "sandbox-fallback", "false", *self.flags]
        command = [*self.command, *verb.split(), *options, *arguments]
        return subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)

    def run(self, verb: str, *arguments: str | Path, cwd: Path = ROOT) -> subprocess.CompletedProcess[str]:
        result = self.attempt(verb, *arguments, cwd=cwd)
        require(not result.returncode, f"nix {verb} {' '.join(map(str, arguments))}:\n{result.stderr}")
        return result

    def build(self, *arguments: str | Path, cwd: Path = ROOT) -> Path:
        return Path(self.run("build", "--no-link", "--print-out-paths", *arguments, cwd=cwd).stdout.strip())


OFFLINE = Nix([ROOT / "tools/nix"], ["--option", "sandbox", "true"])


def plain(clients: Path) -> Nix:
    """Nix alone, with the stand-in for nixpkgs' clients, which this writes to the folder `clients`."""
    shutil.copytree(ROOT / "ci/nix/clients", clients)
    bundle = clients.with_name("cacert") / "etc/ssl/certs/ca-bundle.crt"
    bundle.parent.mkdir(parents=True)
    bundle.symlink_to(ssl.get_default_verify_paths().cafile or "/etc/ssl/certs/ca-certificates.crt")
    (clients / "machine.json").write_text(json.dumps({"python": sys.prefix, "certificates": str(bundle.parents[3])}))
    # A fetch mostly waits, so several run for each core.
    jobs = str(2 * (os.cpu_count() or 1))
    override = ["--override-input", "nixpkgs", f"path:{clients}"]
    return Nix([nix_store.program()], ["--option", "sandbox", "relaxed", "--max-jobs", jobs, *override])
