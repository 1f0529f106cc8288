#!/usr/bin/env python3
"""From an empty store, builds the examples with plain Nix, and a user's package with a stand-in for nixpkgs.

It runs in a mount namespace with a /nix of its own, so it needs root.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import uuid
import zipfile
from pathlib import Path
from typing import Any

import conda
import cuda
import nix_user
import outputs
import store
import wheels
from harness import ROOT, claim, commit, copy_sources, edit, main, require, with_pinned_rust
from nix_user import OFFLINE, Nix

FIXTURES = f'"${{builtins.getFlake {json.dumps(f"git+{ROOT.as_uri()}")}}}/ci/nix'
INSIDE = "--inside"
STUB_DRIVER = "the NVIDIA driver is a stub"


def refused(target: str, features: str, phrase: str) -> None:
    result = OFFLINE.attempt(
        "build", "--no-link", "-L", target, "--builders", "", "--option", "system-features", features
    )
    require(result.returncode and phrase in result.stderr, f"{target} did not fail with {phrase!r}:\n{result.stderr}")


def run_on(device: str, program: Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run([program], env={"CUKILN_DEVICE": device}, capture_output=True, text=True, check=False)


def inspect(program: Path, *arguments: str) -> Any:
    command: list[str | Path] = [OFFLINE.build(".#tools") / "bin/cukiln", "inspect", "--json", program, *arguments]
    return json.loads(store.run(*command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL))


def check_plain(plain: Nix, home: Path) -> Path:
    with claim("plain Nix fetches each input into an empty store, and builds a vecadd that runs"):
        require(not list(Path("/nix").iterdir()), "the store is not empty")
        vecadd = plain.build(".#vecadd")
        require("[4.0, 6.0]" in run_on("cpu", vecadd / "bin/vecadd").stdout, "it gave another result")
    with claim("tools/nix adds the same inputs under the same paths, and needs no nixpkgs"):
        fetched = set(Path("/nix/store").glob("*-cukiln-download"))
        require(OFFLINE.build(".#vecadd", "--max-jobs", "0") == vecadd, "it gives another path")
        added = set(Path("/nix/store").glob("*-cukiln-download")) - fetched
        require(not added, f"it added {added}")
        ptxas = store.read_lock()["cuda"]["toolkits"]["13.0"]["files"]["ptxas"]
        toolkit = OFFLINE.build(".#cuda-13_0")
        require(plain.build(".#cuda-13_0") == toolkit and (toolkit / ptxas).is_file(), f"CUDA 13.0 is {toolkit}")
    with claim("plain Nix builds the default package, and its shell has Cargo, the tools and CUDA"):
        require((plain.build() / "bin/cargo-cukiln").is_file(), "there is no cargo-cukiln")
        script = 'command -v cargo cargo-cukiln && cargo cukiln --version && "$CUKILN_CUDA/bin/ptxas" --version'
        printed = plain.run("develop", "--command", "bash", "-c", script).stdout
        require(printed.count("/nix/store/") == 2 and "release 13.4" in printed, printed)
    with claim("a yanked crate fetches itself too"):
        for command in ("init --name=yanked", "add crossbeam-channel@0.5", "update crossbeam-channel --precise=0.5.14"):
            store.run("cargo", *command.split(), "--quiet", cwd=home, env=with_pinned_rust())
        pinned = f'import {FIXTURES}/../../rules/nix/pinned" {{ pkgs = import ./clients {{ }}; }}'
        alone = Nix(plain.command, ["--option", "sandbox", "relaxed"])
        vendor = alone.build("--impure", "--expr", f"({pinned}).vendor ./Cargo.lock", cwd=home)
        require((vendor / "crossbeam-channel-0.5.14").is_dir(), f"{vendor} lacks it")
    with claim("the flake's checks pass under plain Nix"):
        plain.run("flake check")
    return vecadd


def check_pinned(vecadd: Path) -> None:
    with claim("a rebuild finds the same bits"):
        OFFLINE.build(".#vecadd", "--rebuild")
    with claim("each example has a check, and they share one build of their dependencies"):
        each = "checks: map (name: checks.${name}.drvPath) (builtins.attrNames checks)"
        checks = json.loads(OFFLINE.run("eval", "--json", ".#checks.x86_64-linux", "--apply", each).stdout)
        require(len(checks) == len(list(ROOT.glob("examples/*.rs"))), f"there are only the checks {checks}")
        closure = OFFLINE.run("path-info", "--derivation", "--recursive", *checks).stdout
        require(closure.count("-cargo-dependencies.drv") == 1, "the examples do not share their dependencies")
    with claim("with no GPU, a GPU check is refused or fails"):
        refused(".#gpuChecks.sm_90", "cuda gpu-sm_80", "{cuda, gpu-sm_90}")
        refused(".#gpuChecks.sm_90.vecadd", "cuda gpu-sm_90", "there is no NVIDIA driver")
    with claim("a second store takes vecadd from a binary cache"), tempfile.TemporaryDirectory() as folder:
        cache = Path(folder, "cache").as_uri()
        OFFLINE.run("copy", "--to", f"{cache}?compression=none", vecadd)
        second = ["--store", f"{folder}/store", "--substituters", cache, "--no-require-sigs", "--max-jobs", "0"]
        require(OFFLINE.build(".#vecadd", *second) == vecadd, "it has another path there")
        needs = OFFLINE.run("path-info", "--recursive", vecadd).stdout.split()
        require(len(needs) == 2, f"it needs more than its C libraries: {needs}")
    with claim("Nix and Bazel make the same PTX and cubins"), tempfile.TemporaryDirectory() as folder:
        images = inspect(vecadd / "bin/vecadd", "--extract", folder)["bundles"][0]["images"]
        ptxas = cuda.default_file("ptxas")
        recorded = {image["provenance"]["tools"].get("ptxas") for image in images}
        require(recorded == {store.sha256(ptxas)}, f"they record the ptxas {recorded}")
        outputs.require_bazels("//examples:vecadd.device", Path(folder).glob("*/*"))


def check_wheel(home: Path) -> None:
    with claim("the example's wheel is manylinux_2_28, needs nothing of the store, and is the same on a rebuild"):
        [wheel] = OFFLINE.build(".#wheel").iterdir()
        require(wheels.audit(wheel) == "manylinux_2_28_x86_64", f"it is {wheel}")
        with zipfile.ZipFile(wheel) as contents:
            require(b"/nix/store" not in contents.read("fused_kernels/_native.abi3.so"), "it names the store")
        OFFLINE.build(".#wheel", "--rebuild")
    with claim("this machine's Python passes that wheel's tests"):
        python = wheels.environment(home / "venv", wheels.tools()) / "python"
        store.run(python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-index", wheel)
        tests = shutil.copy(ROOT / "examples/python/tests/test_arrays.py", home)
        store.run(python, "-m", "pytest", "--quiet", tests, cwd=home)


def new_package(home: Path) -> Path:
    """What `cargo cukiln new --git` and the template give, with settings and a crate that cukiln lacks."""
    copy_sources(home / "cukiln")
    url = commit(home / "cukiln")
    env = with_pinned_rust(OFFLINE.build(".#tools") / "bin")
    store.run("cargo", "cukiln", "new", "demo", "--git", url, cwd=home, env=env, stderr=subprocess.DEVNULL)
    demo = home / "demo"
    edit(demo / "Cargo.toml", "[dependencies]\n", '[dependencies]\nhex = "=0.4.3"\n')
    edit(demo / "Cargo.toml", "archs =", "fma = false\nshards = 3\narchs =")
    # The host's opt-level changes no kernel, and 0 saves time.
    edit(demo / "Cargo.toml", "[dependencies]", "[profile.release]\nopt-level = 0\n\n[dependencies]")
    # The source filter leaves out Nix's `result` link, and must keep a file of that name.
    (demo / "src/result.rs").touch()
    edit(demo / "src/main.rs", "fn main()", "mod result;\n\nfn main()")
    shutil.copytree(ROOT / "examples/foreign", demo / "foreign", ignore=shutil.ignore_patterns("*.rs"))
    for name in ("scale.cu", "scale.h"):
        shutil.copy(ROOT / "ci/cargo/mixed/src" / name, demo / "src")
    mixed = (ROOT / "ci/cargo/mixed/Cargo.toml").read_text()
    tables = mixed[mixed.index("[package.metadata") : mixed.index("# Cargo gives")]
    edit(demo / "Cargo.toml", "[dependencies]", f'{tables}[build-dependencies]\npkg-config = "0.3"\n\n[dependencies]')
    (demo / "build.rs").write_text('fn main() { pkg_config::probe_library("answer").unwrap(); }')
    uses_inputs = 'unsafe extern "C" { safe fn answer() -> i32; } eprintln!("{} {}", env!("GREETING"), answer());'
    edit(demo / "src/main.rs", "let device =", f"{uses_inputs} let device =")
    # With this repository's lock file, Cargo picks crates that the Nix store has already.
    shutil.copy(ROOT / "Cargo.lock", demo)
    store.run("cargo", "fetch", "--quiet", cwd=demo, env=env)
    OFFLINE.run("flake init", "--template", f"git+{url}", cwd=demo)
    return demo


def check_nixpkgs(home: Path) -> None:
    def output(name: str, options: str = "") -> list[str]:
        return ["--impure", "--expr", f'(import {FIXTURES}/fromTemplate.nix" ./. {{ {options} }}).{name}']

    def stages_built(*phrases: str) -> set[str]:
        options = 'contentAddressed = true; fmaCrates = [ "*" ];'
        log = OFFLINE.run("build", "--no-link", "-L", *output("package", options), cwd=demo).stderr
        require(all(phrase in log for phrase in phrases), f"not all of {phrases} are in:\n{log}")
        return set(re.findall(r"^building '.*?-app-([a-z]+)", log, re.MULTILINE))

    with claim("the nixpkgs outputs evaluate, follow cudaPackages' archs and refuse an old Rust"):
        found = json.loads(
            OFFLINE.run("eval", "--json", "--impure", "--expr", f'import {FIXTURES}/evaluate.nix"').stdout
        )
        expected = {
            "vecadd": ["compute_90", "sm_75", "sm_80", "sm_90"],
            "device_library": ["compute_90", "sm_80", "sm_90"],
            "own_cuda_packages": ["sm_120", "sm_86"],
            "overlay": ["compute_90", "sm_75", "sm_80", "sm_90"],
            "shell_has_tools": True,
            "takes_old_rust": False,
        }
        require(found == expected, f"it gave {found}")
    with claim("the template builds a new package by its Cargo.toml, and the program finds the driver's folder"):
        demo = new_package(home)
        program = OFFLINE.build(*output("package"), cwd=demo) / "bin/demo"
        require(run_on("cpu", program).stdout == "[4.0, 6.0]\n", "it gave another result")
        require(STUB_DRIVER in run_on("gpu", program).stderr, "it did not load the stand-in's driver")
        bundles = {bundle["name"].rpartition("/")[2]: bundle for bundle in inspect(program)["bundles"]}
        images = bundles["demo"]["images"]
        require([image["arch"] for image in images] == ["sm_80", "sm_90", "compute_90"], f"it has {images}")
        require(all("fma=false" in image["provenance"]["options"]["lower"] for image in images), f"it has {images}")
        shards = list(OFFLINE.build(*output("package.stages.lower.sm_80"), cwd=demo).glob("*/*.ptx"))
        require(len(shards) == 3, f"it has the shards {shards}")
    with claim("its build script found a library through pkg-config, and its C++ and IR are linked"):
        require("hello 42" in run_on("cpu", program).stderr, "`env` or `buildInputs` did not reach it")
        kernels = sorted(kernel["name"] for kernel in bundles["bundle:prebuilt"]["kernels"])
        require(kernels == ["ease", "iota"], f"the bundle has the kernels {kernels}")
        require("-DBASE=2" in json.dumps(images), f"the crate's images are {images}")
    with claim("`debugCrates` gives a debug build, which is linked with the C++ too"):
        debugged = OFFLINE.build(*output("package", 'debugCrates = [ "*" ];'), cwd=demo) / "bin/demo"
        require(run_on("cpu", debugged).stdout == "[4.0, 6.0]\n", "it gave another result")
        marks = [b".nv_debug_info_reg_sass" in it.read_bytes() for it in (program, debugged)]
        require(marks == [False, True], f"whether each has a cubin for a debugger: {marks}")
    with claim("the development shell gives cargo cukiln its LLVM, CUDA and driver"):
        results = OFFLINE.build(*output("inShell"), cwd=demo)
        require((results / "cpu").read_text() == "[4.0, 6.0]\n", "it gave another result")
        require(STUB_DRIVER in (results / "gpu").read_text(), "it did not load the stand-in's driver")
    with claim("content-addressed, a kernel edit reruns every stage, and a host edit only extract, explain and anchor"):
        # The random factor keeps any store from having these stages' outputs already.
        edit(demo / "src/main.rs", "a[i] + b[i]", f"a[i] + b[i] * {uuid.uuid4().int % 10**7}.0")
        warned = 'unsafe { ptx_asm!(".pragma \\"unheard_of\\";", needs_cc = 5.0) };'
        edit(demo / "src/main.rs", "*out =", f"{warned} *out =")
        built = stages_built("warning: kernel `demo::kernels::vecadd`", "Pragma 'unheard_of'", "--> src/main.rs:")
        require(built == {"extract", "lower", "sidecar", "finalize", "explain", "pack", "anchor"}, f"it built {built}")
        edit(demo / "src/main.rs", '"{:?}"', '"sum: {:?}"')
        built = stages_built()
        require({"extract"} <= built <= {"extract", "explain", "anchor"}, f"it built {built}")


def check() -> None:
    if sys.argv[1:] != [INSIDE]:
        require(os.geteuid() == 0, "this check needs root, for a mount namespace")
        Path("/nix").mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="cukiln-store-") as empty:
            script = 'mount --bind "$0" /nix && exec "$@"'
            inside = ["unshare", "--mount", "sh", "-c", script, empty, sys.executable, __file__, INSIDE]
            sys.exit(subprocess.run(inside, check=False).returncode)
    os.environ["PKG_CONFIG_OF_CONDA"] = str(conda.prefix("other-tools") / "bin/pkg-config.bin")
    with tempfile.TemporaryDirectory(prefix="cukiln-") as first, tempfile.TemporaryDirectory() as second:
        check_pinned(check_plain(nix_user.plain(Path(first, "clients")), Path(first)))
        check_wheel(Path(first))
        check_nixpkgs(Path(second))


if __name__ == "__main__":
    main(check)
