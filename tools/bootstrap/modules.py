"""Prints the path of a bazelrc that takes every Bazel module from Debian's packages.

With it Bazel needs neither the central registry nor its own downloader. Bazel 9 also needs a later
rules_cc than Debian's.
"""

import json
import re
import shlex
import shutil
from pathlib import Path

import crates
import debs
import store

FILES = Path(__file__).resolve().parent / "debian"

PACKAGED = {
    "bazel_features": "tools/features",
    "bazel_skylib": "tools/skylib",
    "platforms": "tools/platforms",
    "rules_cc": "rules/cc",
    "rules_license": "rules/license",
    "rules_rust": "rules/rust",
}

# Some Bazel's built-in module or rules_rust asks for these, and nothing that cukiln builds loads them.
UNUSED = [
    "abseil-cpp",
    "apple_support",
    "buildozer",
    "protobuf",
    "rules_apple",
    "rules_java",
    "rules_proto",
    "rules_python",
    "rules_rust_prost__heck",
    "rules_swift",
    "zlib",
]

# Bazel 9 no longer has these built in, and Debian's rules_rust uses them without a `load`.
CC_SYMBOLS = {"CcInfo": "cc_info.bzl", "cc_common": "cc_common.bzl"}


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def patch(file: Path, old: str, new: str) -> None:
    source = file.read_text()
    if source.count(old) != 1:
        raise store.FetchError(f"{file} has changed: see whether it still needs its patch")
    write(file, source.replace(old, new))


def load_cc_symbols(file: Path) -> None:
    source = file.read_text()
    loads = [
        f'load("@rules_cc//cc/common:{home}", "{symbol}")\n'
        for symbol, home in CC_SYMBOLS.items()
        if re.search(rf"\b{symbol}\b", source)
    ]
    write(file, "".join(loads) + source)


def adapt_rules_rust(rules_rust: Path) -> None:
    # Bazel refuses to override a module that nothing asks for, and each version asks for different ones.
    asked = "".join(f'bazel_dep(name = "{name}", version = "0")\n' for name in [*UNUSED, "rules_shell"])
    write(rules_rust / "MODULE.bazel", (FILES / "rules_rust.MODULE.bazel").read_text() + asked)

    for package in ("cargo", "proto/prost", "rust"):
        for file in (rules_rust / package).rglob("*.bzl"):
            load_cc_symbols(file)

    # This version drops a build script's `cargo::` directives without a word.
    parser = rules_rust / "cargo/cargo_build_script_runner/lib.rs"
    patch(parser, "match key_split[1] {", "match key_split[1].trim_start_matches(':') {")


def add_tinyjson(folder: Path, rules_rust: Path) -> None:
    """Supplies the one crate that rules_rust would download for its process wrapper."""
    packages = json.loads(crates.metadata(FILES / "tinyjson/Cargo.toml"))["packages"]
    manifest = next(Path(p["manifest_path"]) for p in packages if p["name"] == "tinyjson")
    shutil.copytree(manifest.parent / "src", folder / "src")
    shutil.copy(rules_rust / "util/process_wrapper/BUILD.tinyjson.bazel", folder / "BUILD.bazel")
    write(
        folder / "MODULE.bazel",
        'module(name = "rules_rust_tinyjson")\nbazel_dep(name = "rules_rust", version = "0")\n',
    )


def add_rules_shell(folder: Path) -> None:
    """Bazel 8 and 9 look here for the shell's toolchain type, and for the rule of a coverage script."""
    write(folder / "MODULE.bazel", 'module(name = "rules_shell")\n')
    write(folder / "shell/BUILD.bazel", 'toolchain_type(name = "toolchain_type", visibility = ["//visibility:public"])')
    write(folder / "shell/sh_binary.bzl", "def sh_binary(**kwargs):\n    native.filegroup(**kwargs)\n")


def lay_out(folder: Path) -> None:
    debs.extract(store.read_lock()["debian"]["groups"]["bazel"], folder)
    modules = {name: folder / "usr/share/bazel" / path for name, path in PACKAGED.items()}
    for name in UNUSED:
        modules[name] = folder / name
        write(folder / name / "MODULE.bazel", f'module(name = "{name}")\n')
    adapt_rules_rust(modules["rules_rust"])
    # Bazel 8 has no such rule.
    patch(modules["rules_cc"] / "cc/defs.bzl", "native.cc_proto_library", 'getattr(native, "cc_proto_library", None)')
    modules["rules_rust_tinyjson"] = folder / "tinyjson"
    add_tinyjson(folder / "tinyjson", modules["rules_rust"])
    modules["rules_shell"] = folder / "rules_shell"
    add_rules_shell(folder / "rules_shell")

    # Every test rule names the coverage tools, which Bazel would download for a query.
    coverage = folder / "coverage"
    write(coverage / "REPO.bazel", "")
    shutil.copy(FILES / "coverage.BUILD.bazel", coverage / "BUILD.bazel")

    (folder / "registry").mkdir()
    write(folder / "downloader.cfg", "block *\n")
    flags = [
        f"--registry={(folder / 'registry').as_uri()}",
        f"--experimental_downloader_config={folder / 'downloader.cfg'}",
        "--noenable_workspace",
        "--lockfile_mode=off",
        "--check_direct_dependencies=off",
        # Bazel 8 would load rules from the unused modules into every BUILD file.
        "--incompatible_autoload_externally=",
        *(f"--override_module={name}={path}" for name, path in modules.items()),
    ]
    # Only Bazel 7 takes a name with `~`, so this is kept from the commands that can do without it.
    override = f"--override_repository=bazel_tools~remote_coverage_tools_extension~remote_coverage_tools={coverage}"
    lines = [*(("common", flag) for flag in flags), ("query", override)]
    write(folder / "bazelrc", "".join(f"{command} {shlex.quote(flag)}\n" for command, flag in lines))


def bazelrc() -> Path:
    inputs = [Path(__file__), *FILES.glob("*.bazel"), FILES / "tinyjson/Cargo.lock"]
    recipe = [store.read_lock()["debian"]["groups"]["bazel"], sorted(map(store.sha256, inputs))]
    return store.unpacked("bazel-modules", recipe, lay_out) / "bazelrc"


if __name__ == "__main__":
    store.main(bazelrc)
