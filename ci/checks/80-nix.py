#!/usr/bin/env python3
"""Builds the examples in Nix's sandbox, and a user's package from the template with a stand-in for nixpkgs."""

import json
import re
import shutil
import subprocess
import tempfile
import uuid
from pathlib import Path
from typing import Any

import cuda
import outputs
import store
from harness import ROOT, claim, commit, copy_sources, edit, main, require, with_pinned_rust

FIXTURES = f'"${{builtins.getFlake {json.dumps(f"git+{ROOT.as_uri()}")}}}/ci/nix'
STUB_DRIVER = "the NVIDIA driver is a stub"


def attempt(*arguments: str | Path, cwd: Path = ROOT) -> subprocess.CompletedProcess[str]:
    options = ["--option", "timeout", "1800", "--option", "sandbox", "true", "--option", "sandbox-fallback", "false"]
    command = [ROOT / "tools/nix", *arguments, *options]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)


def nix(*arguments: str | Path, cwd: Path = ROOT) -> subprocess.CompletedProcess[str]:
    result = attempt(*arguments, cwd=cwd)
    require(not result.returncode, f"nix {' '.join(map(str, arguments))}:\n{result.stderr}")
    return result


def build(*arguments: str | Path, cwd: Path = ROOT) -> Path:
    return Path(nix("build", "--no-link", "--print-out-paths", *arguments, cwd=cwd).stdout.strip())


def refused(target: str, features: str, phrase: str) -> None:
    result = attempt("build", "--no-link", "-L", target, "--builders", "", "--option", "system-features", features)
    require(result.returncode and phrase in result.stderr, f"{target} did not fail with {phrase!r}:\n{result.stderr}")


def run_on(device: str, program: Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run([program], env={"CUKILN_DEVICE": device}, capture_output=True, text=True, check=False)


def inspect(program: Path, *arguments: str) -> Any:
    command: list[str | Path] = [build(".#tools") / "bin/cukiln", "inspect", "--json", program, *arguments]
    return json.loads(store.run(*command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL))


def check_pinned() -> None:
    with claim("vecadd builds in the sandbox, and runs"):
        vecadd = build(".#vecadd")
        require("[4.0, 6.0]" in run_on("cpu", vecadd / "bin/vecadd").stdout, "it gave another result")
    with claim("a rebuild finds the same bits"):
        build(".#vecadd", "--rebuild")
    with claim("the flake's checks pass, with one build of the examples' dependencies"):
        nix("flake", "check", "--max-jobs", "auto")
        each = "checks: map (name: checks.${name}.drvPath) (builtins.attrNames checks)"
        checks = json.loads(nix("eval", "--json", ".#checks.x86_64-linux", "--apply", each).stdout)
        require(len(checks) == len(list(ROOT.glob("examples/*.rs"))), f"there are only the checks {checks}")
        closure = nix("path-info", "--derivation", "--recursive", *checks).stdout
        require(closure.count("-cargo-dependencies.drv") == 1, "the examples do not share their dependencies")
    with claim("with no GPU, a GPU check is refused or fails"):
        refused(".#gpuChecks.sm_90", "cuda gpu-sm_80", "{cuda, gpu-sm_90}")
        refused(".#gpuChecks.sm_90.vecadd", "cuda gpu-sm_90", "there is no NVIDIA driver")
    with claim("a second store takes vecadd from a binary cache"), tempfile.TemporaryDirectory() as folder:
        cache = Path(folder, "cache").as_uri()
        nix("copy", "--to", f"{cache}?compression=none", vecadd)
        second = ["--store", f"{folder}/store", "--substituters", cache, "--no-require-sigs", "--max-jobs", "0"]
        require(build(".#vecadd", *second) == vecadd, "it has another path there")
        needs = nix("path-info", "--recursive", vecadd).stdout.split()
        require(len(needs) == 2, f"it needs more than its C libraries: {needs}")
    with claim("Nix and Bazel make the same PTX and cubins"), tempfile.TemporaryDirectory() as folder:
        images = inspect(vecadd / "bin/vecadd", "--extract", folder)["bundles"][0]["images"]
        ptxas = cuda.default_file("ptxas")
        recorded = {image["provenance"]["tools"].get("ptxas") for image in images}
        require(recorded == {store.sha256(ptxas)}, f"they record the ptxas {recorded}")
        outputs.require_bazels_vecadd(Path(folder))


def new_package(home: Path) -> Path:
    """What `cargo cukiln new --git` and the template give, with settings and a crate that cukiln lacks."""
    copy_sources(home / "cukiln")
    url = commit(home / "cukiln")
    env = with_pinned_rust(build(".#tools") / "bin")
    store.run("cargo", "cukiln", "new", "demo", "--git", url, cwd=home, env=env, stderr=subprocess.DEVNULL)
    demo = home / "demo"
    edit(demo / "Cargo.toml", "[dependencies]\n", '[dependencies]\nhex = "=0.4.3"\n')
    edit(demo / "Cargo.toml", "archs =", "fma = false\nshards = 3\narchs =")
    # The host's opt-level changes no kernel, and 0 saves time.
    edit(demo / "Cargo.toml", "[dependencies]", "[profile.release]\nopt-level = 0\n\n[dependencies]")
    # The source filter leaves out Nix's `result` link, and must keep a file of that name.
    (demo / "src/result.rs").touch()
    edit(demo / "src/main.rs", "fn main()", "mod result;\n\nfn main()")
    # With this repository's lock file, Cargo picks crates that the Nix store has already.
    shutil.copy(ROOT / "Cargo.lock", demo)
    store.run("cargo", "fetch", "--quiet", cwd=demo, env=env)
    nix("flake", "init", "--template", f"git+{url}", cwd=demo)
    return demo


def check_nixpkgs(home: Path) -> None:
    def output(name: str, options: str = "") -> list[str]:
        return ["--impure", "--expr", f'(import {FIXTURES}/fromTemplate.nix" ./. {{ {options} }}).{name}']

    def stages_built(*phrases: str) -> set[str]:
        options = 'contentAddressed = true; fmaCrates = [ "*" ];'
        log = nix("build", "--no-link", "-L", *output("package", options), cwd=demo).stderr
        require(all(phrase in log for phrase in phrases), f"not all of {phrases} are in:\n{log}")
        return set(re.findall(r"^building '.*?-app-([a-z]+)", log, re.MULTILINE))

    with claim("the nixpkgs outputs evaluate, follow cudaPackages' archs and refuse an old Rust"):
        found = json.loads(nix("eval", "--json", "--impure", "--expr", f'import {FIXTURES}/evaluate.nix"').stdout)
        expected = {
            "vecadd": ["compute_90", "sm_75", "sm_80", "sm_90"],
            "device_library": ["compute_90", "sm_80", "sm_90"],
            "own_cuda_packages": ["sm_120", "sm_86"],
            "shell_has_tools": True,
            "takes_old_rust": False,
        }
        require(found == expected, f"it gave {found}")
    with claim("the template builds a new package by its Cargo.toml, and the program finds the driver's folder"):
        demo = new_package(home)
        program = build(*output("package"), cwd=demo) / "bin/demo"
        require(run_on("cpu", program).stdout == "[4.0, 6.0]\n", "it gave another result")
        require(STUB_DRIVER in run_on("gpu", program).stderr, "it did not load the stand-in's driver")
        images = inspect(program)["bundles"][0]["images"]
        require([image["arch"] for image in images] == ["sm_80", "sm_90", "compute_90"], f"it has {images}")
        require(all("fma=false" in image["provenance"]["options"]["lower"] for image in images), f"it has {images}")
        shards = list(build(*output("package.stages.lower.sm_80"), cwd=demo).glob("*/*.ptx"))
        require(len(shards) == 3, f"it has the shards {shards}")
    with claim("the development shell gives cargo cukiln its LLVM, CUDA and driver"):
        results = build(*output("inShell"), cwd=demo)
        require((results / "cpu").read_text() == "[4.0, 6.0]\n", "it gave another result")
        require(STUB_DRIVER in (results / "gpu").read_text(), "it did not load the stand-in's driver")
    with claim("content-addressed, a kernel edit reruns every stage, and a host edit only extract and anchor"):
        # The random factor keeps any store from having these stages' outputs already.
        edit(demo / "src/main.rs", "a[i] + b[i]", f"a[i] + b[i] * {uuid.uuid4().int % 10**7}.0")
        warned = 'unsafe { ptx_asm!(".pragma \\"unheard_of\\";", needs_cc = 5.0) };'
        edit(demo / "src/main.rs", "*out =", f"{warned} *out =")
        built = stages_built("warning: demo::kernels::vecadd: Pragma 'unheard_of'")
        require(built == {"extract", "lower", "sidecar", "finalize", "pack", "anchor"}, f"it built {built}")
        edit(demo / "src/main.rs", '"{:?}"', '"sum: {:?}"')
        built = stages_built()
        require({"extract"} <= built <= {"extract", "anchor"}, f"it built {built}")


def check() -> None:
    check_pinned()
    with tempfile.TemporaryDirectory(prefix="cukiln-") as folder:
        check_nixpkgs(Path(folder))


if __name__ == "__main__":
    main(check)
