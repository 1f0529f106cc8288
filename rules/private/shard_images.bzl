"""From shards to images: lower, sidecar and finalize.

Where the count of shards is given, each has its own actions. Where `extract` chooses it, an action
takes a whole folder, and its worker skips the shards that have not changed.
"""

load("//rules/policy:policy.bzl", "COMPLAINTS_SUFFIX", "LOWERED_SUFFIX", "RECORD_SUFFIX", "SHARD_BITCODE_SUFFIX", "SHARD_KERNELS_SUFFIX", "SIDECAR_EXTENSIONS")
load(":stages.bzl", "finalize", "finalizer_options", "image_suffix", "output", "output_folder", "persistent_worker", "run_stage", "setting")
load(":toolchain.bzl", "TOOLCHAIN_TYPE")

visibility("//rules/...")

_LOWER_SUFFIXES = [".ptx", LOWERED_SUFFIX, COMPLAINTS_SUFFIX]

def _sources(requested):
    return {image.source.name: None for image in requested}.keys()

def _lower(ctx, rust, arch, args, paths, inputs, outputs):
    libdevice = ctx.toolchains[TOOLCHAIN_TYPE].libdevice
    args.add("--libdevice", libdevice).add("--arch", arch)
    if not setting(ctx.attr._fma):
        args.add("--no-fma")
    for flag, path in zip(["--shard", "--shard-kernels", "--ptx", "--lowered", "--complaints"], paths):
        args.add(flag, path)
    worker = persistent_worker(["lower", "--llvm", rust.llvm.path], rust.llvm_files)
    run_stage(ctx, ctx.executable._codegen, "CukilnLower", "Lowering {} to " + arch, args, inputs + [libdevice], outputs, worker)

def _sidecar(ctx, arch, args, ptx, description, module, inputs, outputs):
    """Sidecars record one arch and share the module's stem, so each arch gets a copy of the PTX."""
    args.add("--lowered", description).add("--arch", arch).add("--module", module).add("--copy-from", ptx)
    run_stage(ctx, ctx.executable._sidecar, "CukilnSidecar", "Writing the sidecars of {} for " + arch, args, inputs, outputs, persistent_worker())

def images_of_shards(ctx, rust, shards, requested, sources):
    """Declares the actions of each shard.

    Args:
        ctx: The rule's context.
        rust: What `rust_compiler_files` returned.
        shards: The `name`, `bitcode` and `kernels` of each.
        requested: What `requested_images` returned.
        sources: The DeviceSourcesInfo to link in.

    Returns:
        The `images`, the `ptx`, and in `complaints` the shard's number and the requested image of each such file.
    """
    made = struct(images = [], ptx = [], complaints = {})
    for index, shard in enumerate(shards):
        lowered = {}
        for arch in _sources(requested):
            inputs = [shard.bitcode, shard.kernels]
            lowered[arch] = [output(ctx, "lowered/{}.{}{}".format(shard.name, arch, suffix)) for suffix in _LOWER_SUFFIXES]
            _lower(ctx, rust, arch, ctx.actions.args(), inputs + lowered[arch], inputs, lowered[arch])
            made.ptx.append(lowered[arch][0])
        for image in requested:
            ptx, description, complaints = lowered[image.source.name]
            files = [output(ctx, "{}/{}.{}".format(image.output.name, shard.name, extension)) for extension in ["ptx"] + SIDECAR_EXTENSIONS]
            _sidecar(ctx, image.output.name, ctx.actions.args(), ptx, description, files[0], [ptx, description], files)
            made.images.append(finalize(ctx, image.output, shard.name, files, sources, description))
            for file in [complaints] + made.images[-1].complaints:
                made.complaints[file] = (index, image)
    return made

def _each_shard(ctx, reads, writes):
    """Starts the arguments of a stage that runs for each shard. Among the rest, `_of_shard` names its files."""
    args = ctx.actions.args().add("--each-shard").add_all(reads, before_each = "--reads", expand_directories = False)
    return args.add("--writes", writes.path).add("--")

def _of_shard(folder, suffix):
    return "{}/*{}".format(folder.path, suffix)

def images_of_folder(ctx, rust, shards, requested, sources):
    """Declares the actions of a folder of shards.

    Args:
        ctx: The rule's context.
        rust: What `rust_compiler_files` returned.
        shards: The folder.
        requested: What `requested_images` returned.
        sources: A DeviceSourcesInfo with no files.

    Returns:
        The `folders` of images, and in `complaints` each folder with such files, with no shard's number.
    """
    made = struct(folders = [], complaints = {})
    lowered = {arch: output_folder(ctx, "lowered." + arch) for arch in _sources(requested)}
    for arch, folder in lowered.items():
        paths = [_of_shard(shards, suffix) for suffix in [SHARD_BITCODE_SUFFIX, SHARD_KERNELS_SUFFIX]]
        paths += [_of_shard(folder, suffix) for suffix in _LOWER_SUFFIXES]
        _lower(ctx, rust, arch, _each_shard(ctx, [shards], folder), paths, [shards], [folder])
    for image in requested:
        arch, source = image.output, lowered[image.source.name]
        modules, images = output_folder(ctx, "modules." + arch.name), output_folder(ctx, "images." + arch.name)
        description, module = _of_shard(source, LOWERED_SUFFIX), _of_shard(modules, ".ptx")
        _sidecar(ctx, arch.name, _each_shard(ctx, [source], modules), _of_shard(source, ".ptx"), description, module, [source], [modules])

        args = _each_shard(ctx, [source, modules], images)
        action = finalizer_options(ctx, args, arch, [source, modules], sources)
        args.add("--lowered", description).add("--complaints", _of_shard(images, COMPLAINTS_SUFFIX))
        args.add("--output", _of_shard(images, image_suffix(arch))).add("--record", _of_shard(images, RECORD_SUFFIX)).add(module)
        run_stage(ctx, ctx.executable._finalize, "CukilnFinalize", "Finalizing {} for " + arch.name, args, action.inputs, [images], action.worker)
        made.folders.append(images)
        made.complaints.update({folder: (None, image) for folder in [source, images]})
    return made
