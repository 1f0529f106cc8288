#!/usr/bin/env python3
"""Installs and uses cargo-cukiln as a user would, outside the checkout.

A folder stands in for the registry: it holds the locked crates and what `cargo package` makes of
this checkout. Programs run on the CPU executor, and their device code is read with `inspect`.
"""

import json
import re
import shutil
import tarfile
import tempfile
from pathlib import Path

import cargo_reach
import outputs
import store
from cargo_user import User
from harness import ROOT, claim, commit, copy_sources, edit, main, require, with_pinned_rust

FIXTURES = ROOT / "ci/cargo"


def publish(folder: Path, checksum: str) -> None:
    (folder / ".cargo-checksum.json").write_text(json.dumps({"files": {}, "package": checksum}))


def make_user(home: Path, sources: Path) -> User:
    env = with_pinned_rust(home / "cargo/bin") | {"CARGO_TARGET_DIR": str(home / "target"), "CUKILN_DEVICE": "cpu"}
    # Debug info and incremental compilation change no kernel, and cost time.
    maker = User(home, env | {"CARGO_PROFILE_DEV_DEBUG": "false", "CARGO_INCREMENTAL": "0"})

    registry = home / "registry"
    maker.cargo(sources, "vendor", "--locked", registry)
    metadata = json.loads(maker.cargo(sources, "metadata", "--no-deps", "--format-version=1").stdout)
    public = [f"--package={package['name']}" for package in metadata["packages"] if package["publish"] != []]
    maker.cargo(sources, "package", "--locked", "--no-verify", *public)
    for package in (home / "target/package").glob("*.crate"):
        with tarfile.open(package) as archive:
            archive.extractall(registry, filter="data")
        publish(registry / package.stem, store.sha256(package))
    publish(shutil.copytree(FIXTURES / "by-registry", registry / "by-registry"), "0" * 64)

    (home / "cargo").mkdir()
    config = [
        'source.crates-io.replace-with = "here"',
        f"source.here.directory = {json.dumps(str(registry))}",
        # The installs are debug builds, to save time, and the tool hashes libLLVM and CUDA.
        "profile.dev.package.sha2.opt-level = 3",
        "profile.dev.package.blake3.opt-level = 3",
    ]
    (home / "cargo/config.toml").write_text("\n".join(config))
    return User(home, maker.env | {"CARGO_HOME": str(home / "cargo")})


def first_steps(user: User, name: str, install: list[str], new: list[str]) -> Path:
    user.cargo(user.home, "install", "--locked", "--debug", "--force", *install, "cargo-cukiln")
    user.cargo(user.home, "cukiln", "new", name, *new)
    package = user.home / name
    require(user.cargo(package, "cukiln", "run").stdout == "[4.0, 6.0]\n", "the new package gave another result")
    images = [image["name"] for image in user.bundles(package)[name]["images"]]
    require(images == ["sm_80.0.cubin", "sm_90.0.cubin", "compute_90.0.ptx"], f"it has the images {images}")
    return package


def check_against_bazel(user: User, package: Path) -> None:
    (package / "src/bin").mkdir()
    shutil.copy(ROOT / "examples/vecadd.rs", package / "src/bin")
    user.bundles(package, "--bin=vecadd", "--extract", user.home / "images")
    outputs.require_bazels("//examples:vecadd.device", user.home.glob("images/*/*"))


def check_install(user: User, package: Path) -> None:
    edit(package / "Cargo.toml", "archs =", "fma = false\narchs =")
    install = f"cukiln install --debug --bin=demo --arch=sm_86 --git {commit(package)}"
    user.refused(user.home, install, "install it with --no-fma")
    user.cargo(user.home, *install.split(), "--no-fma")
    program = (user.home / "cargo/bin/demo").read_bytes()
    require(b"sm_86.0.cubin" in program and b"fma=false" in program, "it has other device code")


def check_workspace(user: User) -> None:
    root = shutil.copytree(FIXTURES / "workspace", user.home / "a workspace")
    by_git = commit(shutil.copytree(FIXTURES / "by-git", user.home / "by-git"))
    edit(root / "Cargo.toml", "file:///BY_GIT", by_git)
    source = root / "app/src/main.rs"

    def archs(*arguments: str) -> dict[str, list[str]]:
        return {name: bundle["archs"] for name, bundle in user.bundles(root, *arguments).items()}

    with claim("workspaces, features, build scripts and path, git and registry dependencies work"):
        require(user.cargo(root, "cukiln", "run").stdout == "values: [14, 14]\n", "the result is wrong")
        result = user.cargo(root, "cukiln", "run", "--features", "extra").stdout
        require(result == "values: [21, 21]\n", f"with the feature it printed {result}")
        kernels = [kernel["name"] for kernel in user.bundles(root, "--features=extra")["app"]["kernels"]]
        require(len(kernels) == 2 and "app::kernels::extra" in kernels, f"app has the kernels {kernels}")
    with claim("archs come from the package, the workspace or --arch"):
        found = archs()
        require(found == {"app": ["sm_89"], "by-git": ["sm_75", "compute_75"], "by-registry": ["sm_80"]}, str(found))
        found = archs("--arch", "sm_120")
        require(found == {"app": ["sm_120"], "by-git": ["sm_75", "compute_75"], "by-registry": ["sm_120"]}, str(found))
        user.refused(root, "cukiln build --arch sm_70", "it has sm_75, sm_80")
    with claim("a build reruns only the stages whose inputs changed"):
        results = user.stage_results()
        before = user.bundles(root)
        require("Compiling" not in user.cargo(root, "cukiln", "build").stderr, "nothing changed, yet it compiled")
        edit(source, "fn main()", "// Moves the kernel down.\n\nfn main()")
        edit(source, '"values: ', '"the values: ')
        require(user.cargo(root, "cukiln", "run").stdout.startswith("the values"), "the edit was not built")
        require(user.stage_results() == results and user.bundles(root) == before, "a stage ran again")
        edit(source, "x * STEP", "x * STEP + 1")
        require(user.bundles(root)["app"] != before["app"], "an edited kernel kept its old image")
    with claim("the assembler's warning names the Rust kernel, from the cache of stages and from Cargo's too"):
        warned = '{ unsafe { ptx_asm!(".pragma \\"unheard_of\\";", needs_cc = 5.0) }; x }'
        for old, new in (("x * STEP + 1", warned), ('"the values: ', '"values: '), ("", "")):
            if old:
                edit(source, old, new)
            log = user.cargo(root, "cukiln", "build").stderr
            require(
                re.search(r"warning: kernel `by_path::kernels::map<.*: Pragma 'unheard_of'.*\n.*main.rs:", log), log
            )
    with claim("a crate that does not depend on cukiln fuses only if it is named"):

        def fuses(*arguments: str) -> bool:
            with tempfile.TemporaryDirectory() as folder:
                user.bundles(root, "--arch=compute_80", "--extract", folder, *arguments)
                return any("fma.rn.f32" in path.read_text() for path in Path(folder).glob("*/*.ptx"))

        plain = "plain_maths::multiply_add(x as f32, (x >> 1) as f32) as u32"
        edit(source, warned, plain)
        require(not fuses(), "it fused by default")
        require(fuses("--fma-crates", "other,plain-maths"), "--fma-crates was ignored")
        edit(root / "Cargo.toml", 'archs = ["sm_80"]', 'archs = ["sm_80"]\nfma-crates = ["*"]')
        require(fuses() and not fuses("--no-fma"), "fma-crates or --no-fma was ignored")
        edit(source, plain, "x * STEP + 1")
    with claim("what cannot run on a GPU fails the build, with a span that an editor can underline"):
        edit(source, "x * STEP + 1", "*std::hint::black_box(Box::new(x))")
        printed = user.attempt(root, "cukiln", "build", "--message-format=json").stdout
        messages = [json.loads(line).get("message", {}) for line in printed.splitlines()]
        [error] = [message for message in messages if message.get("level") == "error"]
        [span] = error["spans"]
        marked = (root / span["file_name"]).read_bytes()[span["byte_start"] : span["byte_end"]]
        require("heap" in error["message"] and marked == b"Box::new", str(error))
        require("#[heap]" in error["children"][-1]["message"] and "^^^^^^^^" in error["rendered"], str(error))
    with claim("a cliff is a warning with a span too"):
        rolled = "{ let mut y = x; while y % 7 != 0 { cukiln::hint::unroll(0); y = y * y + x } y }"
        edit(source, "*std::hint::black_box(Box::new(x))", rolled)
        printed = user.cargo(root, "cukiln", "build", "--message-format=json").stdout
        messages = [json.loads(line).get("message", {}) for line in printed.splitlines()]
        [warning] = [message for message in messages if "was not honoured" in message.get("message", "")]
        [span] = warning["spans"]
        marked = (root / span["file_name"]).read_bytes()[span["byte_start"] : span["byte_end"]]
        require(warning["level"] == "warning" and marked == b"cukiln::hint::unroll", str(warning))
        edit(source, rolled, "x")
    with claim("check gives a verdict on the kernels of every crate"):
        verdicts = user.cargo(root, "cukiln", "check", "--cc", "7.5").stdout
        require(all(name in verdicts for name in ["add_one", "double", "map"]), verdicts)
        require("no CUDA toolkit" in verdicts, verdicts)
        verdicts = user.cargo(root, "cukiln", "check", "--cuda", "13.4", "--message-format=short").stdout
        require("no CUDA toolkit" not in verdicts, verdicts)
    with claim("clean removes the sidecars too"):
        target = user.home / "target/cukiln"
        user.cargo(root, "cukiln", "clean", "--dry-run")
        require(list(target.rglob("*.kernels")), "there were no sidecars, or a dry run removed them")
        user.cargo(root, "cukiln", "clean")
        require(not target.exists(), f"{target} is still there")


def check() -> None:
    with tempfile.TemporaryDirectory(prefix="cukiln-") as folder:
        home = Path(folder)
        copy_sources(home / "cukiln")
        url = commit(home / "cukiln")
        user = make_user(home, home / "cukiln")
        with claim("install from git, then new and run"):
            first_steps(user, "from-git", ["--git", url], ["--git", url])
        with claim("install from packages, then new, run and test"):
            demo = first_steps(user, "demo", [], [])
            require("1 passed" in user.cargo(demo, "cukiln", "test").stdout, "no test ran")
        with claim("new refuses a package that could not build, and finds the crate in a checkout"):
            user.refused(home, "cukiln new refused --git host:repository", "is not a URL")
            user.refused(home, "cukiln new refused --path demo", "nor a checkout")
            user.refused(home, "cukiln new refused --name cukiln", "choose another name")
            require(not (home / "refused").exists(), "it left a folder")
            user.cargo(home, "cukiln", "new", "by-checkout", "--path", "cukiln")
            require("crates/cukiln" in (home / "by-checkout/Cargo.toml").read_text(), "it names another folder")
        with claim("plain Cargo runs the tests on the CPU executor"):
            require("1 passed" in user.cargo(demo, "test").stdout, "no test ran")
        with claim("Cargo and Bazel make the same PTX and cubins"):
            check_against_bazel(user, demo)
        with claim("install takes a package from git, and does not ignore its settings"):
            check_install(user, demo)
        cargo_reach.check(user)
        check_workspace(user)


if __name__ == "__main__":
    main(check)
