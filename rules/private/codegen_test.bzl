"""Tests of the compiler itself: a crate's device pass, handed to a runner."""

load("@rules_rust//rust:defs.bzl", "rust_library")
load("//rules/policy:policy.bzl", "ANCHOR_VARIABLE")
load(":device_pass.bzl", "DevicePassInfo", "device_pass", "rust_compiler_files")
load(":launcher.bzl", "launcher")
load(":providers.bzl", "crate_id")
load(":toolchain.bzl", "TOOLCHAIN_TYPE")

visibility("//tests/...")

def _codegen_test_impl(ctx):
    cuda = ctx.toolchains[TOOLCHAIN_TYPE]
    rust = rust_compiler_files(ctx)
    crate = ctx.attr.crate[DevicePassInfo]

    # CI names other releases of LLVM in this variable.
    command = ["/bin/sh", "-c", 'exec "$@" --llvm "${CUKILN_LLVM:-$0}"', rust.llvm]
    command += [ctx.executable.runner, "--libdevice", cuda.libdevice, "--nvjitlink", cuda.nvjitlink]
    if cuda.ptxas:
        command += ["--ptxas", cuda.ptxas]
    command += ["--crate-bitcode", crate.bitcode, "--source", ctx.file.src]
    for flag, files in {"--dep": crate.dependencies, "--std": rust.std}.items():
        for file in files:
            command += [flag, file]
    return [launcher(ctx, command, rust.llvm_files)]

_codegen_test = rule(
    implementation = _codegen_test_impl,
    attrs = {
        "crate": attr.label(aspects = [device_pass], mandatory = True),
        "runner": attr.label(cfg = "target", executable = True, mandatory = True),
        "src": attr.label(allow_single_file = True, mandatory = True),
    },
    test = True,
    toolchains = [TOOLCHAIN_TYPE, "@rules_rust//rust:toolchain_type"],
)

def cuda_codegen_test(name, src, runner, deps = [], modules = [], **kwargs):
    """Does only the device pass of a library, and runs `runner` on the result.

    Args:
        name: The test's name.
        src: The crate's root.
        runner: The program that lowers the bitcode and judges it by the comments in `src`.
        deps: Crates besides `cukiln`.
        modules: Its other source files.
        **kwargs: Further attributes of the `rust_library`.
    """
    rust_library(
        name = name + ".crate",
        srcs = [src] + modules,
        crate_root = src,
        crate_name = name.replace("-", "_"),
        rustc_env = {ANCHOR_VARIABLE: crate_id(name)},
        tags = ["manual"],
        deps = deps + ["//crates/cukiln"],
        **kwargs
    )
    _codegen_test(name = name, crate = name + ".crate", runner = runner, src = src, tags = ["codegen_case"])
