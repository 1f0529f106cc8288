"""CUDA C++, PTX and IR: as a library for kernels to call, or as a bundle of its own."""

load("@bazel_skylib//lib:paths.bzl", "paths")
load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")
load("//rules/policy:policy.bzl", "MODULE_EXTENSIONS", "SIDECAR_EXTENSIONS")
load(":providers.bzl", "DeviceSourcesInfo", "crate_id")
load(":stages.bzl", "STAGE_ATTRS", "finalize", "pack_and_anchor", "requested_images")
load(":toolchain.bzl", "TOOLCHAIN_TYPE")

visibility("//rules/...")

_SOURCE_ATTRS = {
    "defines": attr.string_list(doc = "Macros, as `NAME` or `NAME=VALUE`, for every `.cu` file of each link that this target joins."),
    "deps": attr.label_list(doc = "`cuda_device_library` targets to link in.", providers = [DeviceSourcesInfo]),
    "hdrs": attr.label_list(doc = "Headers that the `.cu` files include, other than CUDA's and the standard ones.", allow_files = True),
    "includes": attr.string_list(doc = "Folders to search for headers, relative to this package."),
    "srcs": attr.label_list(
        doc = "`.cu`, `.ll`, `.ltoir`, `.ptx`, `.cubin` and `.fatbin` modules, each with any sidecars beside it.",
        allow_files = ["." + extension for extension in MODULE_EXTENSIONS + SIDECAR_EXTENSIONS],
    ),
}

def merge_sources(deps, files = [], headers = [], includes = [], defines = []):
    """Returns one DeviceSourcesInfo for some targets and a target's own files."""
    infos = [dep[DeviceSourcesInfo] for dep in deps]
    return DeviceSourcesInfo(
        defines = depset(defines, transitive = [info.defines for info in infos]),
        files = depset(files, transitive = [info.files for info in infos]),
        headers = depset(headers, transitive = [info.headers for info in infos]),
        includes = depset(includes, transitive = [info.includes for info in infos]),
    )

def _stem(file):
    return paths.split_extension(file.path)[0]

def _sources(ctx):
    stems = [_stem(file) for file in ctx.files.srcs if file.extension in MODULE_EXTENSIONS]
    for file in ctx.files.srcs:
        if _stem(file) not in stems:
            fail("The sidecar {} lies beside no module in srcs, so it would go unread".format(file.short_path))
    includes = [
        paths.normalize(paths.join(root, ctx.label.workspace_root, ctx.label.package, include))
        for include in ctx.attr.includes
        for root in [""] + ([ctx.bin_dir.path] if [file for file in ctx.files.hdrs if not file.is_source] else [])
    ]
    return merge_sources(ctx.attr.deps, ctx.files.srcs, ctx.files.hdrs, includes, ctx.attr.defines)

def _cuda_device_library_impl(ctx):
    return [_sources(ctx)]

cuda_device_library = rule(
    doc = "Device functions in CUDA C++, PTX or IR, for a `cuda_bundle`'s `deps` or a Rust crate's `device_deps`.",
    implementation = _cuda_device_library_impl,
    attrs = _SOURCE_ATTRS,
    provides = [DeviceSourcesInfo],
)

def _cuda_bundle_impl(ctx):
    sources = _sources(ctx)
    if not sources.files:
        fail("A cuda_bundle needs at least one module in srcs or deps")
    if ctx.attr.finalize == "build":
        return pack_and_anchor(ctx, [finalize(ctx, image.output, "image", [], sources) for image in requested_images(ctx)])
    if ctx.attr.archs:
        fail("A bundle that is finalized at load is linked for the GPU that it finds; remove archs")
    return pack_and_anchor(ctx, [], deferred = sources.files.to_list())

_cuda_bundle = rule(
    implementation = _cuda_bundle_impl,
    attrs = STAGE_ATTRS | _SOURCE_ATTRS | {"finalize": attr.string(values = ["build", "load"])},
    provides = [CcInfo],
    toolchains = [TOOLCHAIN_TYPE],
)

def cuda_bundle(name, finalize = "build", **kwargs):
    """Embeds kernels written in CUDA C++, PTX or IR in whichever binary depends on it.

    Args:
        name: The name by which `Module::embedded` finds the bundle.
        finalize: `build` to embed an image for each arch; `load` to embed the IR or PTX itself,
            which the program then links with nvJitLink.
        **kwargs: Those of `cuda_device_library`, and `archs` as in `cuda_rust_library`.
    """
    _cuda_bundle(name = name, crate_id = crate_id(name), finalize = finalize, **kwargs)
