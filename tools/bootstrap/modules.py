"""Prints the path of a bazelrc that takes every Bazel module from Debian's packages.

With it Bazel 7 needs neither the central registry nor its own downloader.
"""

import json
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

# Bazel's built-in module asks for these, and nothing that cukiln builds loads them.
UNUSED = [
    "apple_support",
    "buildozer",
    "protobuf",
    "rules_java",
    "rules_proto",
    "rules_python",
    "zlib",
]


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def adapt_rules_rust(rules_rust: Path) -> None:
    shutil.copy(FILES / "rules_rust.MODULE.bazel", rules_rust / "MODULE.bazel")

    # This version drops a build script's `cargo::` directives without a word.
    parser = rules_rust / "cargo/cargo_build_script_runner/lib.rs"
    source = parser.read_text()
    old = "match key_split[1] {"
    if source.count(old) != 1:
        raise store.FetchError(f"{parser} has changed: see whether it still needs its patch")
    write(parser, source.replace(old, "match key_split[1].trim_start_matches(':') {"))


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


def lay_out(folder: Path) -> None:
    debs.extract(store.read_lock()["debian"]["groups"]["bazel"], folder)
    modules = {name: folder / "usr/share/bazel" / path for name, path in PACKAGED.items()}
    for name in UNUSED:
        modules[name] = folder / name
        write(folder / name / "MODULE.bazel", f'module(name = "{name}")\n')
    adapt_rules_rust(modules["rules_rust"])
    modules["rules_rust_tinyjson"] = folder / "tinyjson"
    add_tinyjson(folder / "tinyjson", modules["rules_rust"])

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
        f"--override_repository=bazel_tools~remote_coverage_tools_extension~remote_coverage_tools={coverage}",
        *(f"--override_module={name}={path}" for name, path in modules.items()),
    ]
    write(folder / "bazelrc", "".join(f"common {shlex.quote(flag)}\n" for flag in flags))


def bazelrc() -> Path:
    inputs = [Path(__file__), *FILES.glob("*.bazel"), FILES / "tinyjson/Cargo.lock"]
    recipe = [store.read_lock()["debian"]["groups"]["bazel"], sorted(map(store.sha256, inputs))]
    return store.unpacked("bazel-modules", recipe, lay_out) / "bazelrc"


if __name__ == "__main__":
    store.main(bazelrc)
