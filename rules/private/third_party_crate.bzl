"""The targets of one vendored crate."""

load("@rules_rust//cargo:defs.bzl", "cargo_build_script")
load("@rules_rust//rust:defs.bzl", "rust_library", "rust_proc_macro")
load(":cargo_attributes.bzl", "dependency_attributes", "package_attributes")
load(":optimisation.bzl", "UNOPTIMISED", "third_party_flags")

def third_party_crate(name, package):
    """Declares a crate's library and its build script.

    Args:
        name: The library's target name.
        package: What `cargo metadata` says of the crate.
    """
    files = native.glob(["**"], exclude = ["BUILD.bazel", "**/* *", ".*", "benches/**", "tests/**"])
    common = package_attributes(package) | {
        "compile_data": [file for file in files if not file.endswith(".rs")],
        "srcs": [file for file in files if file.endswith(".rs")],
        "tags": ["manual"],
    }
    dependencies = dependency_attributes(package["deps"]["normal"])
    for script in package["build_scripts"]:
        cargo_build_script(
            name = "build_script",

            # PyO3 would take its settings from any interpreter that it found, and the stable ABI needs none.
            build_script_env = {"PYO3_NO_PYTHON": "1"} if name.startswith("pyo3") else {},
            crate_name = "build_script_build",
            crate_root = script["root"],
            data = files,
            link_deps = [dep["label"] for dep in package["deps"]["normal"] if dep["links"]],
            links = package["links"],
            pkg_name = name,
            rustc_flags = ["--cap-lints=allow"] + UNOPTIMISED,
            **(common | dependency_attributes(package["deps"]["build"]))
        )
        dependencies["deps"].append(":build_script")

    library = package["libraries"][0]
    (rust_proc_macro if package["proc_macro"] else rust_library)(
        name = name,
        crate_name = library["name"],
        crate_root = library["root"],
        rustc_flags = ["--cap-lints=allow"] + third_party_flags(name, package["proc_macro"]),
        visibility = ["//visibility:public"],
        **(common | dependencies)
    )
