"""From a crate's device pass to its bundle: the stages that read its bitcode, around those of its shards."""

load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")
load("//rules/policy:policy.bzl", "COMPLAINTS_SUFFIX", "INSTANCES_FILE", "MAX_SHARDS", "SHARD_BITCODE_SUFFIX", "SHARD_KERNELS_SUFFIX")
load(":device_pass.bzl", "DevicePassInfo", "device_pass", "recipe_of", "rust_compiler_files")
load(":device_sources.bzl", "merge_sources")
load(":digests.bzl", "add_digest")
load(":providers.bzl", "DeviceSourcesInfo", "ShardsInfo")
load(":shard_images.bzl", "images_of_folder", "images_of_shards")
load(":stages.bzl", "STAGE_ATTRS", "output", "output_folder", "pack_and_anchor", "requested_images", "run_stage", "setting", "tool_attr")
load(":toolchain.bzl", "TOOLCHAIN_TYPE")

visibility("//rules/...")

_NOT_GIVEN = -1
_SHARD_FOLDER = "shards"

def _given_count(ctx):
    if ctx.attr.shards == _NOT_GIVEN:
        return None
    if ctx.attr.shards < 1 or ctx.attr.shards > MAX_SHARDS:
        fail("shards must be from 1 to {}, not {}".format(MAX_SHARDS, ctx.attr.shards))
    return ctx.attr.shards

def _shard_names(count):
    return ["shard{}".format(index) for index in range(count or 0)]

def _crate_inputs(ctx, rust, bitcode):
    """Returns the `arguments` that describe the crate whose path is `bitcode`, and the other `inputs` that they name."""
    crate = ctx.attr.crate[DevicePassInfo]
    arguments = ["--llvm", rust.llvm.path, "--crate-bitcode", bitcode]
    arguments += ["--dep=" + file.path for file in crate.dependencies] + ["--std=" + file.path for file in rust.std]
    arguments += ["--kernel-crate=" + name for name in crate.kernel_crates] + ["--fuse=" + name for name in setting(ctx.attr._fma_crates)]
    for file, version in crate.versions.items():
        arguments += ["--dep-version", file.path, version]
    if setting(ctx.attr._line_info):
        arguments += ["--line-info"] if setting(ctx.attr._panic_reports) else ["--line-info", "--no-panic-reports"]
    arguments += ["--debug-crate=" + name for name in setting(ctx.attr._debug_crates)]
    if ctx.attr.needs_cc:
        arguments.append("--needs-cc=" + ctx.attr.needs_cc)
    return struct(arguments = arguments, inputs = crate.dependencies + rust.std + rust.llvm_files + crate.srcs.to_list())

def _extraction(ctx, rust, bitcode, count, folder):
    """The same for the whole command line of `extract`, which writes to `folder`."""
    crate = _crate_inputs(ctx, rust, bitcode)
    arguments = ["extract", "--instances", folder + "/" + INSTANCES_FILE] + crate.arguments
    if not count:
        arguments += ["--shard-dir", folder + "/" + _SHARD_FOLDER]
    for name in _shard_names(count):
        stem = folder + "/" + name
        arguments += ["--shard", stem + SHARD_BITCODE_SUFFIX, "--shard-kernels", stem + SHARD_KERNELS_SUFFIX]
    return struct(arguments = arguments, inputs = crate.inputs)

def _extract(ctx, rust, count, folder = "", traced = False):
    """Returns the `count`, the `instances`, the `shards` and their `files`. With no count, those are one folder."""
    bitcode = ctx.attr.crate[DevicePassInfo].bitcode
    instances = output(ctx, folder + INSTANCES_FILE)
    shards = [
        struct(name = name, bitcode = output(ctx, folder + name + SHARD_BITCODE_SUFFIX), kernels = output(ctx, folder + name + SHARD_KERNELS_SUFFIX))
        for name in _shard_names(count)
    ]
    files = [file for shard in shards for file in [shard.bitcode, shard.kernels]] or [output_folder(ctx, folder + _SHARD_FOLDER)]
    extraction = _extraction(ctx, rust, bitcode.path, count, instances.dirname)
    args = ctx.actions.args().add_all(extraction.arguments).add_all(["--traced"] if traced else [])
    inputs = [bitcode] + extraction.inputs + add_digest(args, "--llvm-digest", ctx.attr._llvm_digest, rust.llvm)
    run_stage(ctx, ctx.executable._codegen, "CukilnTrace" if traced else "CukilnExtract", "Extracting the kernels of {}", args, inputs, [instances] + files)
    return struct(count = count, instances = instances, shards = shards, files = files)

def _add_complaints(args, file_or_folder, index, image):
    archs = [image.source.name, image.output.name]

    def arguments(file):
        shard = file.basename.partition(".")[0] if index == None else str(index)
        return ["--complaints", shard] + archs + [file.path] if file.basename.endswith(COMPLAINTS_SUFFIX) else None

    args.add_all([file_or_folder], map_each = arguments, allow_closure = True)

def _explain(ctx, rust, extracted, complaints):
    """Returns the stamp of the action that shows what the stages complained of, and fails on an error.

    It alone reads the sources after `extract`, so that moving a line reruns no other. It does no work
    unless there is a complaint.
    """
    cuda, bitcode, stamp = ctx.toolchains[TOOLCHAIN_TYPE], ctx.attr.crate[DevicePassInfo].bitcode, output(ctx, "explained")
    crate = _crate_inputs(ctx, rust, bitcode.path)
    args = ctx.actions.args().add("explain").add_all(crate.arguments).add("--stamp", stamp)
    if extracted.count:
        args.add("--shards", extracted.count)
    tools = {"--libdevice": cuda.libdevice, "--nvjitlink": cuda.nvjitlink} | ({"--ptxas": cuda.ptxas} if cuda.ptxas else {})
    for flag, tool in tools.items():
        args.add(flag, tool)
    if not setting(ctx.attr._fma):
        args.add("--no-fma")
    for file, (index, image) in complaints.items():
        _add_complaints(args, file, index, image)
    inputs = [bitcode] + crate.inputs + tools.values() + complaints.keys()
    run_stage(ctx, ctx.executable._cukiln, "CukilnExplain", "Reporting on the kernels of {}", args, inputs, [stamp])
    return stamp

def _compare_expansions(ctx, rust, extracted):
    """Returns the stamps of the check that no macro gives a launcher another closure's code."""
    crate = ctx.attr.crate[DevicePassInfo]
    if not crate.expansion:
        return []
    recipes, stamp = output(ctx, "expansions.json"), output(ctx, "expansions.compared")
    instances = extracted.instances
    first = instances.dirname
    scratch = first + "/again"
    extraction = _extraction(ctx, rust, "{}/{}.bc".format(scratch, crate.expansion.stem), extracted.count, scratch)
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

    def arguments(file):
        if file.basename.endswith(SHARD_KERNELS_SUFFIX):
            return ["--shard-kernels", file.path]
        return ["--first", file.path, "--second", scratch + file.path.removeprefix(first)]

    files = [instances] + extracted.files
    args = ctx.actions.args().add("compare-expansions").add("--recipes", recipes).add("--scratch", scratch).add("--stamp", stamp)
    args.add("--instances", instances).add_all(files, map_each = arguments, allow_closure = True)
    inputs = depset([recipes, ctx.executable._codegen] + files + extraction.inputs, transitive = [expansion.inputs for expansion in expansions])
    run_stage(ctx, ctx.executable._cukiln, "CukilnCompare", "Comparing the expansions of {}", args, inputs, [stamp])
    return [stamp]

def _device_code_impl(ctx):
    requested = requested_images(ctx)
    rust = rust_compiler_files(ctx)
    sources = merge_sources(ctx.attr.device_deps)
    count = _given_count(ctx)
    extracted = _extract(ctx, rust, count or 1)
    whole = images_of_shards(ctx, rust, extracted.shards, requested, sources)

    # Each shard would get its own copy of the C++, and of that code's variables.
    if count or sources.files:
        folders, complaints = [], whole.complaints
    else:
        # The actions of the one shard stay, and run only for the output groups: those are files, whose
        # names Bazel must know beforehand.
        extracted = _extract(ctx, rust, None, "chosen/")
        chosen = images_of_folder(ctx, rust, extracted.files[0], requested, sources)
        folders, complaints = chosen.folders, chosen.complaints
    checks, gates = _compare_expansions(ctx, rust, extracted), [_explain(ctx, rust, extracted, complaints)]
    return pack_and_anchor(ctx, whole.images, folders, instances = extracted.instances, ptx = whole.ptx, checks = checks, gates = gates)

_ATTRS = STAGE_ATTRS | {
    "crate": attr.label(aspects = [device_pass], mandatory = True),
    "device_deps": attr.label_list(providers = [DeviceSourcesInfo]),
    "needs_cc": attr.string(),
    "shards": attr.int(default = _NOT_GIVEN),
    "_codegen": tool_attr("//tools/stages/codegen:cukiln-codegen"),
    "_cukiln": tool_attr("//tools/cli:cukiln"),
    "_debug_crates": attr.label(default = "//rules:debug_crates"),
    "_fma_crates": attr.label(default = "//rules:fma_crates"),
    "_llvm_digest": attr.label(default = "//rules/private:llvm_digest"),
    "_panic_reports": attr.label(default = "//rules:panic_reports"),
    "_sidecar": tool_attr("//tools/stages/sidecar:cukiln-sidecar"),
}

device_code = rule(
    implementation = _device_code_impl,
    attrs = _ATTRS,
    provides = [CcInfo],
    toolchains = [TOOLCHAIN_TYPE, "@rules_rust//rust:toolchain_type"],
)

def _traced_shards_impl(ctx):
    shards = _extract(ctx, rust_compiler_files(ctx), _given_count(ctx) or 1, "traced/", traced = True).shards
    return [ShardsInfo(shards = shards, srcs = ctx.attr.crate[DevicePassInfo].srcs)]

# A target of its own, as `device_code`'s validation fails for just the kernels that one wants to check.
traced_shards = rule(
    implementation = _traced_shards_impl,
    attrs = _ATTRS,
    provides = [ShardsInfo],
    toolchains = [TOOLCHAIN_TYPE, "@rules_rust//rust:toolchain_type"],
)
