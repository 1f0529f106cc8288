"""From a crate's device pass to its bundle: one action for each stage, shard and arch."""

load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")
load(":device_pass.bzl", "DevicePassInfo", "device_pass", "rust_compiler_files")
load(":device_sources.bzl", "merge_sources")
load(":digests.bzl", "add_digest")
load(":providers.bzl", "DeviceSourcesInfo", "ShardsInfo")
load(":stages.bzl", "SIDECAR_EXTENSIONS", "STAGE_ATTRS", "finalize", "output", "pack_and_anchor", "persistent_worker", "requested_images", "run_stage", "setting", "tool_attr")
load(":toolchain.bzl", "TOOLCHAIN_TYPE")

visibility("//rules/...")

_MAX_SHARDS = 256

def _extract(ctx, rust, bitcode, instances, folder = "", mnemonic = "CukilnExtract"):
    crate = ctx.attr.crate[DevicePassInfo]
    shards = [
        struct(name = name, bitcode = output(ctx, name + ".bc"), kernels = output(ctx, name + ".kernels.json"))
        for name in ["{}shard{}".format(folder, index) for index in range(ctx.attr.shards)]
    ]
    args = ctx.actions.args().add("extract").add("--llvm", rust.llvm).add("--crate-bitcode", bitcode)
    args.add_all(crate.dependencies, before_each = "--dep").add_all(rust.std, before_each = "--std")
    args.add_all(crate.kernel_crates + setting(ctx.attr._fma_crates), format_each = "--fuse=%s", uniquify = True)
    if setting(ctx.attr._line_info):
        args.add("--line-info")
    if ctx.attr.needs_cc:
        args.add(ctx.attr.needs_cc, format = "--needs-cc=%s")
    args.add("--instances", instances)
    for shard in shards:
        args.add("--shard", shard.bitcode).add("--shard-kernels", shard.kernels)
    inputs = [bitcode] + crate.dependencies + rust.std + rust.llvm_files + add_digest(args, "--llvm-digest", ctx.attr._llvm_digest, rust.llvm)
    outputs = [instances] + [shard.bitcode for shard in shards] + [shard.kernels for shard in shards]
    run_stage(ctx, ctx.executable._codegen, mnemonic, "Extracting the kernels of {}", args, inputs, outputs)
    return shards

def _compare_expansions(ctx, rust, instances, shards):
    """Returns the stamps of the check that no macro gives a launcher another closure's code."""
    bitcode = ctx.attr.crate[DevicePassInfo].second_bitcode
    if not bitcode:
        return []
    second_instances, stamp = output(ctx, "again/instances.json"), output(ctx, "again/compared")
    second_shards = _extract(ctx, rust, bitcode, second_instances, "again/", "CukilnExtractAgain")
    first = [instances] + [shard.bitcode for shard in shards]
    second = [second_instances] + [shard.bitcode for shard in second_shards]
    kernels = [shard.kernels for shard in shards]
    args = ctx.actions.args().add("compare-expansions").add("--instances", instances).add("--stamp", stamp)
    args.add_all(kernels, before_each = "--shard-kernels").add_all(first, before_each = "--first").add_all(second, before_each = "--second")
    run_stage(ctx, ctx.executable._cukiln, "CukilnCompare", "Comparing two expansions of {}", args, kernels + first + second, [stamp])
    return [stamp]

def _lower(ctx, rust, shard, arch):
    libdevice = ctx.toolchains[TOOLCHAIN_TYPE].libdevice
    ptx, description = [output(ctx, "lowered/{}.{}.{}".format(shard.name, arch, extension)) for extension in ["ptx", "json"]]
    args = ctx.actions.args().add("--libdevice", libdevice).add("--arch", arch)
    if not setting(ctx.attr._fma):
        args.add("--no-fma")
    args.add("--shard", shard.bitcode).add("--shard-kernels", shard.kernels).add("--ptx", ptx).add("--lowered", description)
    inputs = [shard.bitcode, shard.kernels, libdevice]
    worker = persistent_worker(["lower", "--llvm", rust.llvm.path], rust.llvm_files)
    run_stage(ctx, ctx.executable._codegen, "CukilnLower", "Lowering {} to " + arch, args, inputs, [ptx, description], worker)
    return struct(ptx = ptx, description = description)

def _module_with_sidecars(ctx, shard, lowered, arch):
    """Sidecars record one arch and share the module's stem, so each arch gets a link to the PTX."""
    stem = "{}/{}.".format(arch, shard.name)
    module = output(ctx, stem + "ptx")
    ctx.actions.symlink(output = module, target_file = lowered.ptx)
    sidecars = [output(ctx, stem + extension) for extension in SIDECAR_EXTENSIONS]
    args = ctx.actions.args().add("--lowered", lowered.description).add("--arch", arch).add("--module", module)
    run_stage(ctx, ctx.executable._sidecar, "CukilnSidecar", "Writing the sidecars of {} for " + arch, args, [lowered.description], sidecars, persistent_worker())
    return [module] + sidecars

def _device_code_impl(ctx):
    if ctx.attr.shards < 1 or ctx.attr.shards > _MAX_SHARDS:
        fail("shards must be from 1 to {}, not {}".format(_MAX_SHARDS, ctx.attr.shards))
    requested = requested_images(ctx)
    rust = rust_compiler_files(ctx)
    sources = merge_sources(ctx.attr.device_deps)
    instances = output(ctx, "instances.json")
    shards = _extract(ctx, rust, ctx.attr.crate[DevicePassInfo].bitcode, instances)

    images = []
    ptx = []
    for shard in shards:
        by_source = {arch: _lower(ctx, rust, shard, arch) for arch in {image.source.name: None for image in requested}}
        ptx.extend([lowered.ptx for lowered in by_source.values()])
        for image in requested:
            lowered = by_source[image.source.name]
            files = _module_with_sidecars(ctx, shard, lowered, image.output.name)
            images.append(finalize(ctx, image.output, shard.name, files, sources, lowered.description))
    checks = _compare_expansions(ctx, rust, instances, shards)
    return pack_and_anchor(ctx, images, instances = instances, ptx = ptx, checks = checks) + [ShardsInfo(shards = shards)]

device_code = rule(
    implementation = _device_code_impl,
    attrs = STAGE_ATTRS | {
        "crate": attr.label(aspects = [device_pass], mandatory = True),
        "device_deps": attr.label_list(providers = [DeviceSourcesInfo]),
        "needs_cc": attr.string(),
        "shards": attr.int(default = 1),
        "_codegen": tool_attr("//tools/codegen:cukiln-codegen"),
        "_cukiln": tool_attr("//tools/cli:cukiln"),
        "_fma_crates": attr.label(default = "//rules:fma_crates"),
        "_llvm_digest": attr.label(default = "//rules/private:llvm_digest"),
        "_sidecar": tool_attr("//tools/sidecar:cukiln-sidecar"),
    },
    provides = [CcInfo, ShardsInfo],
    toolchains = [TOOLCHAIN_TYPE, "@rules_rust//rust:toolchain_type"],
)
