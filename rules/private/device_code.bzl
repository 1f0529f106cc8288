"""From a crate's device pass to its bundle: one action for each stage, shard and arch."""

load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")
load("//rules/policy:policy.bzl", "COMPLAINTS_SUFFIX", "DEFAULT_SHARDS", "INSTANCES_FILE", "LOWERED_SUFFIX", "MAX_SHARDS", "SHARD_BITCODE_SUFFIX", "SHARD_KERNELS_SUFFIX", "SIDECAR_EXTENSIONS")
load(":device_pass.bzl", "DevicePassInfo", "device_pass", "recipe_of", "rust_compiler_files")
load(":device_sources.bzl", "merge_sources")
load(":digests.bzl", "add_digest")
load(":providers.bzl", "DeviceSourcesInfo", "ShardsInfo")
load(":stages.bzl", "STAGE_ATTRS", "finalize", "output", "pack_and_anchor", "persistent_worker", "requested_images", "run_stage", "setting", "tool_attr")
load(":toolchain.bzl", "TOOLCHAIN_TYPE")

visibility("//rules/...")

def _shard_names(ctx):
    return ["shard{}".format(index) for index in range(ctx.attr.shards)]

def _crate_inputs(ctx, rust, bitcode):
    """Returns the `arguments` that describe the crate whose path is `bitcode`, and the other `inputs` that they name."""
    crate = ctx.attr.crate[DevicePassInfo]
    arguments = ["--llvm", rust.llvm.path, "--crate-bitcode", bitcode]
    arguments += ["--dep=" + file.path for file in crate.dependencies] + ["--std=" + file.path for file in rust.std]
    arguments += ["--kernel-crate=" + name for name in crate.kernel_crates] + ["--fuse=" + name for name in setting(ctx.attr._fma_crates)]
    for file, version in crate.versions.items():
        arguments += ["--dep-version", file.path, version]
    if setting(ctx.attr._line_info):
        arguments.append("--line-info")
    if ctx.attr.needs_cc:
        arguments.append("--needs-cc=" + ctx.attr.needs_cc)
    return struct(arguments = arguments, inputs = crate.dependencies + rust.std + rust.llvm_files + crate.srcs.to_list())

def _extraction(ctx, rust, bitcode, folder):
    """The same for the whole command line of `extract`, which writes to `folder`."""
    crate = _crate_inputs(ctx, rust, bitcode)
    arguments = ["extract", "--instances", folder + "/" + INSTANCES_FILE] + crate.arguments
    for name in _shard_names(ctx):
        stem = folder + "/" + name
        arguments += ["--shard", stem + SHARD_BITCODE_SUFFIX, "--shard-kernels", stem + SHARD_KERNELS_SUFFIX]
    return struct(arguments = arguments, inputs = crate.inputs)

def _extract(ctx, rust, traced = False):
    """Returns the instances and the shards."""
    bitcode = ctx.attr.crate[DevicePassInfo].bitcode
    folder = "traced/" if traced else ""
    instances = output(ctx, folder + INSTANCES_FILE)
    shards = [
        struct(name = name, bitcode = output(ctx, folder + name + SHARD_BITCODE_SUFFIX), kernels = output(ctx, folder + name + SHARD_KERNELS_SUFFIX))
        for name in _shard_names(ctx)
    ]
    extraction = _extraction(ctx, rust, bitcode.path, instances.dirname)
    args = ctx.actions.args().add_all(extraction.arguments).add_all(["--traced"] if traced else [])
    inputs = [bitcode] + extraction.inputs + add_digest(args, "--llvm-digest", ctx.attr._llvm_digest, rust.llvm)
    outputs = [instances] + [shard.bitcode for shard in shards] + [shard.kernels for shard in shards]
    run_stage(ctx, ctx.executable._codegen, "CukilnTrace" if traced else "CukilnExtract", "Extracting the kernels of {}", args, inputs, outputs)
    return instances, shards

def _explain(ctx, rust, complaints):
    """Returns the stamp of the action that shows what the stages complained of, and fails on an error.

    It alone reads the sources after `extract`, so that moving a line reruns no other. It does no work
    unless there is a complaint.
    """
    cuda, bitcode, stamp = ctx.toolchains[TOOLCHAIN_TYPE], ctx.attr.crate[DevicePassInfo].bitcode, output(ctx, "explained")
    crate = _crate_inputs(ctx, rust, bitcode.path)
    args = ctx.actions.args().add("explain").add_all(crate.arguments).add("--shards", ctx.attr.shards).add("--stamp", stamp)
    tools = {"--libdevice": cuda.libdevice, "--nvjitlink": cuda.nvjitlink} | ({"--ptxas": cuda.ptxas} if cuda.ptxas else {})
    for flag, tool in tools.items():
        args.add(flag, tool)
    if not setting(ctx.attr._fma):
        args.add("--no-fma")
    for file, image in complaints.items():
        args.add_all("--complaints", image + [file])
    inputs = [bitcode] + crate.inputs + tools.values() + complaints.keys()
    run_stage(ctx, ctx.executable._cukiln, "CukilnExplain", "Reporting on the kernels of {}", args, inputs, [stamp])
    return stamp

def _compare_expansions(ctx, rust, instances, shards):
    """Returns the stamps of the check that no macro gives a launcher another closure's code."""
    crate = ctx.attr.crate[DevicePassInfo]
    if not crate.expansion:
        return []
    recipes, stamp = output(ctx, "expansions.json"), output(ctx, "expansions.compared")
    scratch = instances.dirname + "/again"
    extraction = _extraction(ctx, rust, "{}/{}.bc".format(scratch, crate.expansion.stem), scratch)
    expansions = [entry.expansion for entry in crate.closure.to_list() if entry.expansion]
    dependencies = {}
    for expansion in expansions:
        if expansion != crate.expansion:
            dependencies.setdefault(expansion.name, []).append(recipe_of(expansion, scratch))
    ctx.actions.write(recipes, json.encode(struct(
        version = 1,
        rustc = recipe_of(crate.expansion, scratch),
        extract = struct(program = ctx.executable._codegen.path, arguments = extraction.arguments, dir = ".", variables = {}),
        dependencies = dependencies,
    )))

    first = [instances] + [shard.bitcode for shard in shards]
    kernels = [shard.kernels for shard in shards]
    args = ctx.actions.args().add("compare-expansions").add("--recipes", recipes).add("--scratch", scratch).add("--stamp", stamp)
    args.add("--instances", instances).add_all(kernels, before_each = "--shard-kernels").add_all(first, before_each = "--first")
    args.add_all(["{}/{}".format(scratch, file.basename) for file in first], before_each = "--second")
    inputs = depset([recipes, ctx.executable._codegen] + kernels + first + extraction.inputs, transitive = [expansion.inputs for expansion in expansions])
    run_stage(ctx, ctx.executable._cukiln, "CukilnCompare", "Comparing the expansions of {}", args, inputs, [stamp])
    return [stamp]

def _lower(ctx, rust, shard, arch):
    libdevice = ctx.toolchains[TOOLCHAIN_TYPE].libdevice
    ptx, description, complaints = [output(ctx, "lowered/{}.{}{}".format(shard.name, arch, suffix)) for suffix in [".ptx", LOWERED_SUFFIX, COMPLAINTS_SUFFIX]]
    args = ctx.actions.args().add("--libdevice", libdevice).add("--arch", arch)
    if not setting(ctx.attr._fma):
        args.add("--no-fma")
    args.add("--shard", shard.bitcode).add("--shard-kernels", shard.kernels).add("--ptx", ptx).add("--lowered", description)
    args.add("--complaints", complaints)
    inputs = [shard.bitcode, shard.kernels, libdevice]
    worker = persistent_worker(["lower", "--llvm", rust.llvm.path], rust.llvm_files)
    run_stage(ctx, ctx.executable._codegen, "CukilnLower", "Lowering {} to " + arch, args, inputs, [ptx, description, complaints], worker)
    return struct(ptx = ptx, description = description, complaints = complaints)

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
    if ctx.attr.shards < 1 or ctx.attr.shards > MAX_SHARDS:
        fail("shards must be from 1 to {}, not {}".format(MAX_SHARDS, ctx.attr.shards))
    requested = requested_images(ctx)
    rust = rust_compiler_files(ctx)
    sources = merge_sources(ctx.attr.device_deps)
    instances, shards = _extract(ctx, rust)

    images = []
    ptx = []
    complaints = {}
    for index, shard in enumerate(shards):
        by_source = {arch: _lower(ctx, rust, shard, arch) for arch in {image.source.name: None for image in requested}}
        ptx.extend([lowered.ptx for lowered in by_source.values()])
        for image in requested:
            lowered = by_source[image.source.name]
            files = _module_with_sidecars(ctx, shard, lowered, image.output.name)
            images.append(finalize(ctx, image.output, shard.name, files, sources, lowered.description))
            for file in [lowered.complaints] + images[-1].complaints:
                complaints[file] = [str(index), image.source.name, image.output.name]
    checks = _compare_expansions(ctx, rust, instances, shards)
    return pack_and_anchor(ctx, images, instances = instances, ptx = ptx, checks = checks, gates = [_explain(ctx, rust, complaints)])

_ATTRS = STAGE_ATTRS | {
    "crate": attr.label(aspects = [device_pass], mandatory = True),
    "device_deps": attr.label_list(providers = [DeviceSourcesInfo]),
    "needs_cc": attr.string(),
    "shards": attr.int(default = DEFAULT_SHARDS),
    "_codegen": tool_attr("//tools/stages/codegen:cukiln-codegen"),
    "_cukiln": tool_attr("//tools/cli:cukiln"),
    "_fma_crates": attr.label(default = "//rules:fma_crates"),
    "_llvm_digest": attr.label(default = "//rules/private:llvm_digest"),
    "_sidecar": tool_attr("//tools/stages/sidecar:cukiln-sidecar"),
}

device_code = rule(
    implementation = _device_code_impl,
    attrs = _ATTRS,
    provides = [CcInfo],
    toolchains = [TOOLCHAIN_TYPE, "@rules_rust//rust:toolchain_type"],
)

def _traced_shards_impl(ctx):
    _, shards = _extract(ctx, rust_compiler_files(ctx), traced = True)
    return [ShardsInfo(shards = shards, srcs = ctx.attr.crate[DevicePassInfo].srcs)]

# A target of its own, as `device_code`'s validation fails for just the kernels that one wants to check.
traced_shards = rule(
    implementation = _traced_shards_impl,
    attrs = _ATTRS,
    provides = [ShardsInfo],
    toolchains = [TOOLCHAIN_TYPE, "@rules_rust//rust:toolchain_type"],
)
