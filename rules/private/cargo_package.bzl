"""The targets of one member of cukiln's Cargo workspace, from its Cargo.toml alone.

A member may steer them in `[package.metadata.bazel]`:

- `cargo-only-tests`: names of files in `tests/` that only Cargo can run, or `unit` for its unit tests.
- `test-data`: labels of further files that its tests read.
"""

load("@cukiln_config//:config.bzl", "CUDA_VERSIONS")
load("@cukiln_crates//:members.bzl", "MEMBERS")
load("@rules_rust//rust:defs.bzl", "rust_binary", "rust_library", "rust_proc_macro", "rust_test")
load("//rules/private/repositories:cuda.bzl", "cuda_repository_name")
load(":cargo_attributes.bzl", "dependency_attributes", "package_attributes")
load(":optimisation.bzl", "member_flags")
load(":tool.bzl", "tool")

visibility("//...")

_REPLACEABLE = {"cudarc": "//rules:cudarc", "half": "//rules:half"}
_PUBLIC = ["//visibility:public"]

def _dependencies(package, kinds):
    return dependency_attributes([
        dep | {"label": _REPLACEABLE.get(dep["package"], dep["label"])}
        for kind in kinds
        for dep in package["deps"][kind]
    ])

def cargo_dependencies(member):
    """Returns the dependency attributes of a member, less the `cukiln` crate that the rules add.

    Args:
        member: The member's folder.

    Returns:
        `aliases`, `deps` and `proc_macro_deps`.
    """
    attributes = _dependencies(MEMBERS[member], ["normal", "dev"])
    return attributes | {"deps": [dep for dep in attributes["deps"] if dep != "//crates/cukiln:cukiln"]}

def cargo_binaries():
    """Returns the target names of the current package's binaries."""
    return [binary["name"] for binary in MEMBERS[native.package_name()]["binaries"]]

def _test_attributes(package, files):
    data = files + package["bazel"].get("test-data", [])
    env = {}
    if "cukiln-toolkit" in [package["name"]] + [dep["package"] for dep in package["deps"]["normal"] + package["deps"]["dev"]]:
        for version in CUDA_VERSIONS:
            toolkit = Label("@{}//:files".format(cuda_repository_name(version)))
            data.append(toolkit)
            env["CUKILN_TEST_CUDA_" + version.replace(".", "_")] = "../" + toolkit.repo_name
    return {"data": data, "env": env}

def cargo_package(name, compile_data = [], data = []):
    """Declares a member's library, binaries, unit tests and the tests in its `tests/` folder.

    Args:
        name: The folder's name, which is also the library's target name.
        compile_data: Files from other Bazel packages that the sources include.
        data: The library's `data`.
    """
    package = MEMBERS[native.package_name()]
    files = native.glob(["**"], exclude = ["BUILD.bazel", "fuzz/**", "target/**"])
    sources = {
        "compile_data": compile_data + [file for file in files if not file.endswith(".rs") and not file.startswith("tests/")],
        "rustc_flags": member_flags(package["name"]),
        "srcs": [file for file in files if file.endswith(".rs") and file.startswith("src/")],
    }
    crates = []

    for library in package["libraries"]:
        (rust_proc_macro if package["proc_macro"] else rust_library)(
            name = name,
            crate_name = library["name"],
            crate_root = library["root"],
            data = data,
            visibility = _PUBLIC,
            **(sources | package_attributes(package) | _dependencies(package, ["normal"]))
        )
        crates.append(name)
    own_library = {"label": ":" + name, "alias": None, "package": package["name"], "proc_macro": package["proc_macro"]}
    package = package | {"deps": package["deps"] | {"own": [own_library] if crates else []}}

    # Tests run in the runfiles' root, so these paths are relative to it.
    test_env = {"CARGO_MANIFEST_DIR": native.package_name()}
    tools = []
    for binary in package["binaries"]:
        program = binary["name"] + ".bin"
        rust_binary(
            name = program,
            crate_name = binary["name"].replace("-", "_"),
            crate_root = binary["root"],
            tags = ["manual"],
            **(sources | package_attributes(package) | _dependencies(package, ["normal", "own"]))
        )
        tool(name = binary["name"], binary = program, visibility = _PUBLIC)
        test_env["CARGO_BIN_EXE_" + binary["name"]] = "$(rootpath :{})".format(binary["name"])
        tools.append(":" + binary["name"])
        crates.append(program)

    test = package_attributes(package, test_env) | _test_attributes(package, files + tools)
    test_files = compile_data + [file for file in files if not file.startswith("src/")]
    cargo_only = package["bazel"].get("cargo-only-tests", [])
    for crate in [] if "unit" in cargo_only else crates:
        rust_test(
            name = crate.removesuffix(".bin") + "_unit_test",
            compile_data = test_files,
            crate = crate,
            **(test | _dependencies(package, ["dev"]))
        )
    for root in native.glob(["tests/*.rs", "tests/*/main.rs"], allow_empty = True):
        stem = root.split("/")[1].removesuffix(".rs")
        if stem not in cargo_only:
            rust_test(
                name = stem + "_test",
                srcs = [root],
                compile_data = test_files,
                crate_name = stem.replace("-", "_"),
                **(test | _dependencies(package, ["normal", "dev", "own"]))
            )
