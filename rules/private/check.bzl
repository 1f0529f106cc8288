"""Runs `cukiln check` on a crate's kernels."""

load(":device_pass.bzl", "rust_compiler_files")
load(":launcher.bzl", "launcher")
load(":providers.bzl", "ShardsInfo")
load(":toolchain.bzl", "TOOLCHAIN_TYPE")

visibility("//rules/...")

def _check_impl(ctx):
    cuda = ctx.toolchains[TOOLCHAIN_TYPE]
    rust = rust_compiler_files(ctx)
    command = [ctx.executable._cukiln, "check", "--llvm", rust.llvm, "--libdevice", cuda.libdevice, "--nvjitlink", cuda.nvjitlink]
    if cuda.ptxas:
        command += ["--ptxas", cuda.ptxas]
    for shard in ctx.attr.shards[ShardsInfo].shards:
        command += ["--shard", shard.bitcode, "--shard-kernels", shard.kernels]
    return [launcher(ctx, command, rust.llvm_files + ctx.attr.shards[ShardsInfo].srcs.to_list())]

check = rule(
    implementation = _check_impl,
    attrs = {
        "shards": attr.label(providers = [ShardsInfo], mandatory = True),
        "_cukiln": attr.label(default = "//tools/cli:cukiln", cfg = "exec", executable = True),
    },
    executable = True,
    toolchains = [TOOLCHAIN_TYPE, "@rules_rust//rust:toolchain_type"],
)
