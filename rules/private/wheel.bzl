"""From a crate that exports functions to Python to its wheel."""

load("@bazel_skylib//rules:write_file.bzl", "write_file")
load("@rules_rust//rust:defs.bzl", "rust_shared_library")
load(":cuda_rust.bzl", "cuda_rust_library", "shared_attributes")
load(":stages.bzl", "tool_attr")
load(":verify.bzl", "VERIFY_ATTRS", "verify")

visibility("//rules/...")

def _wheel_impl(ctx):
    folder = ctx.actions.declare_directory(ctx.label.name)
    args = ctx.actions.args().add("--pyproject", ctx.file.pyproject).add("--library", ctx.file.library).add("--output-dir", folder.path)
    installed = ctx.file.pyproject.short_path.removesuffix(ctx.file.pyproject.basename) + "python/"
    sources = [file for file in ctx.files.python_srcs if file.short_path.startswith(installed)]
    if not sources:
        fail("python_srcs has no file in {}, where the package's __init__.py belongs".format(installed))
    for file in sources:
        args.add_all("--source", [file.short_path.removeprefix(installed), file])
    ctx.actions.run(
        executable = ctx.executable._wheel,
        arguments = [args],
        inputs = [ctx.file.pyproject, ctx.file.library] + ctx.files.python_srcs,
        outputs = [folder],
        mnemonic = "CukilnWheel",
        progress_message = "Packing the wheel %{label}",
    )
    return [DefaultInfo(files = depset([folder])), OutputGroupInfo(_validation = verify(ctx, ctx.file.library))]

_wheel = rule(
    implementation = _wheel_impl,
    attrs = VERIFY_ATTRS | {
        "library": attr.label(allow_single_file = True, mandatory = True),
        "pyproject": attr.label(allow_single_file = [".toml"], mandatory = True),
        "python_srcs": attr.label_list(allow_files = True),
        "_wheel": tool_attr("//tools/stages/wheel:cukiln-wheel"),
    },
)

def cuda_rust_wheel(name, pyproject, python_srcs, **kwargs):
    """A folder with [a Python wheel](python.md) of a crate's `#[export]` functions, verified as a binary is.

    It adds the `cukiln-python` crate to `deps`. `NAME.library` is the crate's `cuda_rust_library`.

    Args:
        name: The target's name, which is also the folder's.
        pyproject: The `pyproject.toml` whose `[project]` table names and describes the wheel.
        python_srcs: The files under `python/` beside it, which are installed, and its readme and licences.
        **kwargs: Those of `cuda_rust_library`.
    """
    shared = shared_attributes(kwargs)
    helper = shared | {"tags": depset(shared.get("tags", []) + ["manual"]).to_list(), "visibility": ["//visibility:private"]}
    crate_name = kwargs.pop("crate_name", name.replace("-", "_").replace("/", "_"))
    deps = kwargs.pop("deps", []) + [Label("//rules/private:python")]
    cuda_rust_library(name = name + ".library", crate_name = crate_name, deps = deps, **kwargs)
    write_file(name = name + ".root", out = name + ".root.rs", content = ["use r#{} as _;".format(crate_name), ""], **helper)
    rust_shared_library(
        name = name + ".linked",
        srcs = [name + ".root.rs"],
        crate_name = crate_name + "_native",
        edition = "2024",
        rustc_flags = select({Label("//rules/private:debug"): [], "//conditions:default": ["-Cstrip=debuginfo"]}),
        deps = [name + ".library"],
        **helper
    )
    _wheel(name = name, library = name + ".linked", pyproject = pyproject, python_srcs = python_srcs, visibility = kwargs.get("visibility"), **shared)
