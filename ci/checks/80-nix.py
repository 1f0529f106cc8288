#!/usr/bin/env python3
"""Builds vecadd in Nix's sandbox, and compares it with a rebuild, a binary cache's copy and Bazel's."""

import json
import subprocess
import tempfile
from pathlib import Path

import store
from harness import ROOT, Workspace, claim, main, require


def nix(*arguments: str | Path) -> str:
    command = [ROOT / "tools/nix", *arguments, "--option", "timeout", "1800"]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    require(not result.returncode, f"nix {' '.join(map(str, arguments))}:\n{result.stderr}")
    return result.stdout.strip()


def build(*arguments: str | Path) -> Path:
    return Path(nix("build", "--no-link", "--print-out-paths", *arguments))


def check() -> None:
    with claim("vecadd builds in the sandbox, and runs"):
        vecadd = build(".#vecadd", "--option", "sandbox", "true", "--option", "sandbox-fallback", "false")
        store.run(vecadd / "bin/vecadd", env={"CUKILN_DEVICE": "cpu"}, stdout=subprocess.DEVNULL)
    with claim("a rebuild finds the same bits"):
        build(".#vecadd", "--rebuild")
    with claim("the flake's checks pass"):
        nix("flake", "check")
    with claim("the nixpkgs provider finds CUDA's files and archs in a stand-in, and refuses an old Rust"):
        extracted = (
            f"(builtins.getFlake {json.dumps(f'git+{ROOT.as_uri()}')}).packages.x86_64-linux.vecadd.stages.extract"
        )
        bundles = build("--impure", "--expr", f"import ./ci/nix/standIn.nix ./. {extracted}")
        archs = [json.loads(path.read_text())["archs"] for path in bundles.glob("*/bundle.manifest.json")]
        require(["sm_86", "compute_86"] in archs, f"it built for {archs}")
    with claim("a second store takes vecadd from a binary cache"), tempfile.TemporaryDirectory() as folder:
        cache = Path(folder, "cache").as_uri()
        nix("copy", "--to", f"{cache}?compression=none", vecadd)
        second = ["--store", f"{folder}/store", "--substituters", cache, "--no-require-sigs", "--max-jobs", "0"]
        require(build(".#vecadd", *second) == vecadd, "it has another path there")
    with claim("Nix and Bazel make the same PTX and cubins"), tempfile.TemporaryDirectory() as folder:
        inspect: list[str | Path] = [
            build(".#tools") / "bin/cukiln",
            "inspect",
            vecadd / "bin/vecadd",
            "--extract",
            folder,
        ]
        store.run(*inspect, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        ours = {store.sha256(path) for path in Path(folder).glob("*/*")}
        theirs = {store.sha256(path) for path in Workspace().files("//examples:vecadd", "--output_groups=cubin,ptx")}
        require(len(ours) == 3 and ours <= theirs, f"Nix made {ours} and Bazel {theirs}")


if __name__ == "__main__":
    main(check)
