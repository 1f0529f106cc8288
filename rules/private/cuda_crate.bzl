"""Offers a crate that rules_rust built under the user's name for it, with its device code."""

load("@bazel_skylib//lib:structs.bzl", "structs")
load("@rules_cc//cc/common:cc_common.bzl", "cc_common")
load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")
load("@rules_rust//rust:defs.bzl", "rust_common")
load("//rules/policy:policy.bzl", "ANCHOR_VARIABLE")
load(":providers.bzl", "CudaCrateInfo")
load(":verify.bzl", "VERIFY_ATTRS", "verify")

visibility("//rules/...")

_ATTRS = {
    "crate": attr.label(doc = "The crate, without its anchor.", providers = [rust_common.crate_info], mandatory = True),
    "device_code": attr.label(providers = [CcInfo], mandatory = True),
}

def _crate_info(ctx, **changes):
    # A `rust_test` of this crate inherits its environment, but is another crate with other kernels.
    info = ctx.attr.crate[rust_common.crate_info]
    env = {name: value for name, value in info.rustc_env.items() if name != ANCHOR_VARIABLE}
    return rust_common.create_crate_info(**(structs.to_dict(info) | {"owner": ctx.label, "rustc_env": env} | changes))

def _output_groups(ctx, **more):
    groups = ctx.attr.device_code[OutputGroupInfo]
    return OutputGroupInfo(bundle = groups.bundle, cubin = groups.cubin, ptx = groups.ptx, **more)

def _coverage(ctx):
    return coverage_common.instrumented_files_info(ctx, dependency_attributes = ["crate"])

def _cuda_library_impl(ctx):
    anchor = ctx.attr.device_code[CcInfo]
    deps = ctx.attr.crate[rust_common.dep_info]
    noncrates = depset(transitive = [anchor.linking_context.linker_inputs, deps.transitive_noncrates], order = "topological")
    host = ctx.attr.crate[DefaultInfo]
    return [
        DefaultInfo(files = depset(transitive = [host.files, ctx.attr.device_code[DefaultInfo].files]), runfiles = host.default_runfiles),
        CudaCrateInfo(),
        _coverage(ctx),
        _crate_info(ctx),
        _output_groups(ctx),
        cc_common.merge_cc_infos(cc_infos = [ctx.attr.crate[CcInfo], anchor]),
        rust_common.dep_info(**(structs.to_dict(deps) | {"transitive_noncrates": noncrates})),
    ]

cuda_library = rule(implementation = _cuda_library_impl, attrs = _ATTRS)

def _cuda_binary_impl(ctx):
    executable = ctx.actions.declare_file(ctx.attr.binary_name or ctx.label.name)
    ctx.actions.symlink(output = executable, target_file = ctx.executable.linked, is_executable = True)
    environment = ctx.attr.linked[RunEnvironmentInfo].environment

    # The runfiles leave out the linked file, or an archive or a container would hold the program twice.
    runfiles = ctx.attr.linked[DefaultInfo].default_runfiles
    files = [file for file in runfiles.files.to_list() if file != ctx.executable.linked]
    return [
        DefaultInfo(executable = executable, runfiles = ctx.runfiles(files, symlinks = runfiles.symlinks, root_symlinks = runfiles.root_symlinks)),
        CudaCrateInfo(),
        RunEnvironmentInfo(environment = environment),
        _coverage(ctx),
        _crate_info(ctx, output = executable),
        _output_groups(ctx, _validation = verify(ctx, ctx.executable.linked)),
        ctx.attr.crate[rust_common.dep_info],
    ]

cuda_binary = rule(
    implementation = _cuda_binary_impl,
    attrs = _ATTRS | VERIFY_ATTRS | {
        "binary_name": attr.string(),
        "data": attr.label_list(doc = "For `$(location)` in `args`.", allow_files = True),
        "linked": attr.label(doc = "The crate, linked with its anchor.", cfg = "target", executable = True, mandatory = True),
    },
    executable = True,
)
