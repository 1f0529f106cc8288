"""The stages that Rust kernels and `cuda_bundle` share: finalize, pack and anchor."""

load("@bazel_skylib//rules:common_settings.bzl", "BuildSettingInfo")
load("@rules_cc//cc/common:cc_common.bzl", "cc_common")
load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")
load("@rules_rust//rust:defs.bzl", "rust_common")
load("//rules/policy:policy.bzl", "BUNDLE_FILE", "COMPLAINTS_SUFFIX", "MANIFEST_FILE", "MODULE_EXTENSIONS", "RECORD_SUFFIX")
load(":anchor.bzl", "anchor_symbol")
load(":archs.bzl", "parse_archs")
load(":digests.bzl", "add_digest")
load(":toolchain.bzl", "TOOLCHAIN_TYPE")

visibility("//rules/...")

def tool_attr(label):
    """Returns the attribute for one stage's program."""
    return attr.label(default = label, cfg = "exec", executable = True)

STAGE_ATTRS = {
    "archs": attr.string_list(doc = "Groups such as `compute_80:sm_80,sm_86`, in place of the `archs` flag."),
    "crate_id": attr.string(mandatory = True),
    "_anchor": tool_attr("//tools/stages/anchor:cukiln-anchor"),
    "_archs": attr.label(default = "//rules:archs"),
    "_finalize": tool_attr("//tools/stages/finalize:cukiln-finalize"),
    "_fma": attr.label(default = "//rules:fma"),
    "_line_info": attr.label(default = "//rules:line_info"),
    "_nvjitlink_digest": attr.label(default = "//rules/private:nvjitlink_digest"),
    "_pack": tool_attr("//tools/stages/pack:cukiln-pack"),
    "_ptxas_digest": attr.label(default = "//rules/private:ptxas_digest"),
}

def setting(target):
    """Returns a build setting's value."""
    return target[BuildSettingInfo].value

def output(ctx, path):
    """Declares a file in the target's own folder."""
    return ctx.actions.declare_file("{}/{}".format(ctx.label.name, path))

def output_folder(ctx, path):
    """Declares a folder there."""
    return ctx.actions.declare_directory("{}/{}".format(ctx.label.name, path))

def run_stage(ctx, tool, mnemonic, message, args, inputs, outputs, worker = None):
    """Runs one stage, with no environment.

    Args:
        ctx: The rule's context.
        tool: The stage's program.
        mnemonic: The action's mnemonic.
        message: The progress message, with `{}` for the crate.
        args: The program's arguments.
        inputs: The files that it reads.
        outputs: The files that it writes.
        worker: What `persistent_worker` returned, if one process may serve many such actions.
    """
    if worker:
        args.set_param_file_format("multiline").use_param_file("@%s", use_always = True)
    ctx.actions.run(
        executable = tool,
        arguments = worker.arguments + [args] if worker else [args],
        inputs = inputs,
        outputs = outputs,
        tools = worker.libraries if worker else [],
        execution_requirements = {"requires-worker-protocol": "json", "supports-workers": "1"} if worker else {},
        mnemonic = mnemonic,
        progress_message = message.format(ctx.attr.crate_id),
        toolchain = None,
    )

def persistent_worker(arguments = [], libraries = []):
    """Describes a process that starts with these arguments, and that Bazel replaces if a library changes."""
    return struct(arguments = arguments, libraries = libraries)

def requested_images(ctx):
    """Returns the images to build, failing on an arch that the toolkit lacks.

    Args:
        ctx: The rule's context.

    Returns:
        What `parse_archs` returns.
    """
    cuda = ctx.toolchains[TOOLCHAIN_TYPE]
    images = parse_archs(ctx.attr.archs or [setting(ctx.attr._archs)])
    for image in images:
        for arch in [image.output, image.source]:
            if arch.real not in cuda.archs:
                fail("CUDA {} cannot build for {}. It has {}. Choose another toolkit with --{}.".format(
                    cuda.version,
                    arch.name,
                    ", ".join(cuda.archs),
                    "@cukiln//rules:cuda_version",
                ))
    return images

def finalizer_options(ctx, args, arch, files, sources):
    """Adds the finalizer's tools and options to its arguments.

    Args:
        ctx: The rule's context.
        args: The action's arguments.
        arch: The parsed arch of the image.
        files: All that is linked: modules and sidecars, or folders of PTX.
        sources: The DeviceSourcesInfo among those.

    Returns:
        The action's `inputs` and its `worker`.
    """
    cuda = ctx.toolchains[TOOLCHAIN_TYPE]
    files = list(files)
    extensions = [file.extension for file in files]

    # Only the libraries in use are inputs, as each is a hundred megabytes to stage and digest.
    libraries = {}
    headers = [sources.headers]
    if "ll" in extensions:
        libraries |= {"--nvvm": cuda.nvvm, "--libdevice": cuda.libdevice}
    if "cu" in extensions:
        libraries["--nvrtc"] = cuda.nvrtc
        files.append(cuda.nvrtc_builtins)
        headers.append(cuda.headers)
    if cuda.ptxas:
        libraries["--ptxas"] = cuda.ptxas

    # A link with the user's own sources gets no worker: they could include an undeclared file, which only a sandbox catches.
    worker = None
    if sources.files:
        libraries["--nvjitlink"] = cuda.nvjitlink
    else:
        worker = persistent_worker(["--nvjitlink", cuda.nvjitlink.path], [cuda.nvjitlink])

    for flag, library in libraries.items():
        args.add(flag, library)
    files += add_digest(args, "--nvjitlink-digest", ctx.attr._nvjitlink_digest, cuda.nvjitlink)
    if cuda.ptxas:
        files += add_digest(args, "--ptxas-digest", ctx.attr._ptxas_digest, cuda.ptxas)
    args.add_all(sources.headers, before_each = "--header")
    args.add_all(sources.includes, before_each = "--include-dir")
    args.add_all(sources.defines, format_each = "--define=%s")
    if not setting(ctx.attr._fma):
        args.add("--no-fma")
    if setting(ctx.attr._line_info):
        args.add("--line-info")
    args.add("--arch", arch.name)
    return struct(inputs = depset(files + libraries.values(), transitive = headers), worker = worker)

def image_suffix(arch):
    """Returns the ending of an image's name."""
    return ".ptx" if arch.virtual else ".cubin"

def finalize(ctx, arch, stem, files, sources, lowered = None):
    """Links modules into one image.

    Args:
        ctx: The rule's context.
        arch: The parsed arch of the image.
        stem: The image's name, without an extension.
        files: The target's own modules and sidecars.
        sources: The DeviceSourcesInfo to link in.
        lowered: Codegen's description of the kernels, to check the image against.

    Returns:
        The `arch`, the `image` and its `record`. With `lowered`, the action succeeds even if the code is
        rejected, and the caller must have its `complaints` explained.
    """
    stem = "{}.{}".format(stem, arch.name)
    image, record = output(ctx, stem + image_suffix(arch)), output(ctx, stem + RECORD_SUFFIX)
    files = files + sources.files.to_list()
    args = ctx.actions.args()
    action = finalizer_options(ctx, args, arch, files + ([lowered] if lowered else []), sources)
    complaints = [output(ctx, stem + COMPLAINTS_SUFFIX)] if lowered else []
    if lowered:
        args.add("--lowered", lowered).add("--complaints", complaints[0])
    args.add("--output", image).add("--record", record).add("--").add_all([file for file in files if file.extension in MODULE_EXTENSIONS])
    run_stage(ctx, ctx.executable._finalize, "CukilnFinalize", "Finalizing {} for " + arch.name, args, action.inputs, [image, record] + complaints, action.worker)
    return struct(arch = arch, image = image, record = record, complaints = complaints)

def _pack_arguments(file):
    if file.extension not in ["cubin", "ptx"]:
        return None
    return ["--image", file.path, "--record", file.path.rpartition(".")[0] + RECORD_SUFFIX]

def _link_info(ctx, archive):
    # `alwayslink` would be lost in a rust_static_library, so the linker is asked for the anchor by
    # name: a crate that only instantiates another's kernel never refers to its own.
    linker_input = cc_common.create_linker_input(
        owner = ctx.label,
        libraries = depset([cc_common.create_library_to_link(actions = ctx.actions, pic_static_library = archive)]),
        user_link_flags = depset(["-Wl,--undefined=" + anchor_symbol(ctx.attr.crate_id)]),
    )
    return CcInfo(linking_context = cc_common.create_linking_context(linker_inputs = depset([linker_input])))

def pack_and_anchor(ctx, images, folders = [], deferred = [], instances = None, ptx = [], checks = [], gates = []):
    """Packs images into a bundle, and that into an archive to link.

    Args:
        ctx: The rule's context.
        images: What `finalize` returned.
        folders: Folders of images and records to pack instead. `images` then only fill the output groups.
        deferred: Modules to finalize at load, and their sidecars.
        instances: Codegen's list of generic instances.
        ptx: PTX files for the `ptx` output group, besides the images.
        checks: Files for the `_validation` output group.
        gates: Further such files, which must be built before the images are fit to pack.

    Returns:
        The target's providers.
    """
    bundle, manifest = output(ctx, BUNDLE_FILE), output(ctx, MANIFEST_FILE)
    args = ctx.actions.args().add(ctx.attr.crate_id, format = "--name=%s")
    packed = folders or [file for image in images for file in [image.image, image.record]]
    args.add_all(packed, map_each = _pack_arguments)
    args.add_all([file for file in deferred if file.extension in MODULE_EXTENSIONS], before_each = "--deferred")
    args.add("--bundle", bundle).add("--manifest", manifest)
    inputs = packed + deferred + gates
    run_stage(ctx, ctx.executable._pack, "CukilnPack", "Packing {}", args, inputs, [bundle, manifest])

    # rustc finds a native library by its file name and not its path, so each crate's archive needs a name of its own.
    archive = output(ctx, "libcukiln_%x.a" % (hash(ctx.attr.crate_id) & 0xffffffff))
    args = ctx.actions.args().add("--bundle", bundle).add("--manifest", manifest).add("--archive", archive)
    if instances:
        args.add("--instances", instances)
    inputs = [bundle, manifest] + ([instances] if instances else [])
    run_stage(ctx, ctx.executable._anchor, "CukilnAnchor", "Anchoring {}", args, inputs, [archive])

    # rules_rust deprecates C libraries in a Rust target's `deps`, so the archive is also offered as a crate group.
    link_info = _link_info(ctx, archive)
    variant = rust_common.dep_variant_info(build_info = None, cc_info = link_info, crate_group_info = None, crate_info = None, dep_info = None)
    return [
        DefaultInfo(files = depset([bundle, manifest])),
        OutputGroupInfo(
            _validation = depset(checks + gates),
            bundle = depset([bundle, manifest]),
            cubin = depset([image.image for image in images if not image.arch.virtual]),
            ptx = depset(ptx or [image.image for image in images if image.arch.virtual]),
        ),
        link_info,
        rust_common.crate_group_info(dep_variant_infos = depset([variant])),
    ]
