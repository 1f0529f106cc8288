"""Compiles crates a second time, to unoptimised bitcode, by replaying rules_rust's own actions.

The two passes must agree on crate identity, environment and cfgs, which a transition would not keep.

A crate is host-only if there is no action to replay, as when an aspect generates and compiles it, or
if such a crate depends on it. The device pass reads the host's metadata for those, and has no bitcode.
"""

load("@bazel_skylib//rules:common_settings.bzl", "BuildSettingInfo")
load("@rules_rust//rust:defs.bzl", "rust_common")
load("//rules/policy:policy.bzl", "ANCHOR_VARIABLE", "DEVICE_PASS_VARIABLE", "KERNEL_DEBUG_INFO", "OVERFLOW_FLAG")
load(":providers.bzl", "CudaCrateInfo")
load(":rustc_action.bzl", "host_pass")
load(":rustc_flags.bzl", "checks_overflow", "device_flags")

visibility("//rules/...")

DevicePassInfo = provider(
    "The device pass of a crate and of all that it depends on.",
    fields = {
        "bitcode": "File: the crate's own bitcode, or None for a target that compiles no crate.",
        "closure": "depset: what `_compile` returned for each crate reached.",
        "dependencies": "list[File]: the bitcode of the crates that it links.",
        "expansion": "struct: how to compile the crate again, if it reaches a procedural macro; else None. See `recipe_of`.",
        "kernel_crates": "list[str]: the names of those among them that depend on cukiln, however indirectly.",
        "reaches_macros": "bool: whether a procedural macro is within its reach, apart from cukiln's own.",
        "srcs": "depset[File]: its sources and those of `kernel_crates`, whose lines messages show.",
        "versions": "dict[File, str]: the version of each dependency from another repository, by its bitcode.",
    },
)

# crate_universe's aliases name their crate in `actual`, and those that with_cfg makes in `exports`.
_CRATE_ATTRIBUTES = ["actual", "crate", "deps", "exports"]

_HIDES_CUKILN = (
    "cukiln cannot compile {} for the GPU. It links {}, which depends on cukiln but can be compiled only for " +
    "the host: it is generated, or lies behind a rule that names it in none of " + ", ".join(_CRATE_ATTRIBUTES) + "."
)

def _outputs(folder, stem):
    return ["--out-dir", folder, "--emit=metadata={0}/{1}.rmeta,llvm-bc={0}/{1}.bc".format(folder, stem)]

def recipe_of(expansion, folder):
    """Returns a command that compiles a crate to `folder`/`expansion.stem`.bc, as the host pass expands it."""
    return struct(program = expansion.program.path, arguments = list(expansion.wrapper_flags + expansion.flags) + _outputs(folder, expansion.stem), dir = ".", variables = dict(expansion.env))

def _linked(crates):
    return [crate for crate in crates.to_list() if crate.type != "proc-macro"]

def _compile(ctx, host, passes, reaches_macros, folder):
    """Declares one crate's device pass, against `passes`: those of its dependencies, by their host outputs."""
    linked = _linked(host.crates)
    replayed = [(dep, passes[dep.output]) for dep in linked if dep.output in passes]
    replaced = {file: entry.metadata for dep, entry in replayed for file in [dep.output, dep.metadata] if file}
    native_libraries = {
        file: None
        for linker_input in host.linker_inputs.to_list()
        for library in linker_input.libraries
        for file in [library.static_library, library.pic_static_library, library.dynamic_library]
    }
    inputs = [replaced.get(file, file) for file in host.inputs.to_list() if file not in native_libraries]

    env = dict(host.env)
    flags = device_flags(host.flags, {file.path: device for file, device in replaced.items()})
    uses_cukiln = "cukiln" in [dep.name for dep in linked]
    debug_crates = [name.replace("-", "_") for name in ctx.attr._debug_crates[BuildSettingInfo].value]
    is_debugged = host.name in debug_crates or (uses_cukiln and "*" in debug_crates)
    has_lines = ctx.attr._line_info[BuildSettingInfo].value or bool(debug_crates)
    flags.append("-Cdebuginfo={}".format(KERNEL_DEBUG_INFO if ANCHOR_VARIABLE in env or is_debugged else int(has_lines)))
    if is_debugged and checks_overflow(host.flags):
        flags.append(OVERFLOW_FLAG)
    reads_host_crates = len(replayed) < len(linked)
    if reads_host_crates:
        # Or rustc would take, say, `Range<usize>::next` from a host-only crate that also instantiates
        # it, and a kernel would lack its bitcode. No stable flag says this at opt-level 0.
        flags.append("-Zshare-generics=no")
        env["RUSTC_BOOTSTRAP"] = "1"

    rustc = struct(
        name = host.name,
        stem = host.stem,
        program = [file for file in inputs if file.path == host.program][0],
        wrapper_flags = host.wrapper_flags,
        flags = tuple(flags),
        env = tuple(env.items()),
        inputs = depset(inputs),
    )
    metadata, bitcode = [ctx.actions.declare_file("{}/{}.{}".format(folder, host.stem, extension)) for extension in ["rmeta", "bc"]]
    args = ctx.actions.args().set_param_file_format("multiline").use_param_file("@%s")
    ctx.actions.run(
        executable = rustc.program,
        arguments = list(rustc.wrapper_flags) + [args.add_all(flags).add_all(_outputs(bitcode.dirname, host.stem))],
        env = env | {DEVICE_PASS_VARIABLE: "1"},
        inputs = rustc.inputs,
        outputs = [metadata, bitcode],
        mnemonic = "CukilnRustc",
        progress_message = "Compiling %{label} to bitcode" if host.output.owner == ctx.label else "Compiling {} to bitcode for %{{label}}".format(host.name),
        toolchain = "@rules_rust//rust:toolchain_type",
    )
    return struct(
        host = host,
        metadata = metadata,
        bitcode = bitcode,
        against = depset([entry.metadata for _, entry in replayed]),
        reads_host_crates = reads_host_crates,
        uses_cukiln = uses_cukiln,
        expansion = rustc if reaches_macros else None,
    )

def _host_only(ctx, generated):
    """Returns the outputs of these crates and of all that they depend on."""
    outputs = {}
    for crate in generated:
        variants = crate.deps.to_list()
        groups = [variant.crate_group_info for variant in variants if getattr(variant, "crate_group_info", None)]
        variants += [variant for group in groups for variant in group.dep_variant_infos.to_list()]
        direct = [variant for variant in variants if variant.crate_info]
        for dep in depset([crate] + [variant.crate_info for variant in direct], transitive = [variant.dep_info.transitive_crates for variant in direct]).to_list():
            if dep.name == "cukiln":
                fail(_HIDES_CUKILN.format(ctx.label, crate.owner))
            outputs[dep.output] = None
    return outputs

def _agreeing_passes(ctx, linked, candidates):
    """Returns a device pass for each of `linked` that is not host-only, by its host output.

    rustc refuses to load both the host's and the device's metadata of one crate. So a library that
    was compiled against the device's, and here meets a generated crate that needs the host's, is
    compiled once more.
    """
    host_only = _host_only(ctx, [crate for crate in linked if crate.output not in candidates])
    needs = {
        crate.output: _linked(candidates[crate.output][0].host.crates)
        for crate in linked
        if crate.output not in host_only
    }
    passes = {}

    # A crate links more crates than any of its dependencies does, so those come first.
    for output in sorted(needs, key = lambda output: len(needs[output])):
        wanted = {passes[dep.output].metadata: None for dep in needs[output] if dep.output in passes}
        fitting = [entry for entry in candidates[output] if {file: None for file in entry.against.to_list()} == wanted]
        first = candidates[output][0]
        folder = "_device/{}.again/{}".format(ctx.label.name, len(passes))
        passes[output] = fitting[0] if fitting else _compile(ctx, first.host, passes, bool(first.expansion), folder)
    return passes

def _replay(ctx, host, closure, reaches_macros):
    linked = _linked(host.crates)
    entries = closure.to_list()
    candidates = {}
    for entry in entries:
        candidates.setdefault(entry.host.output, []).append(entry)
    if any([entry.reads_host_crates for entry in entries] + [crate.output not in candidates for crate in linked]):
        passes = _agreeing_passes(ctx, linked, candidates)
        closure = depset(passes.values())
    else:
        passes = {entry.host.output: entry for entry in entries}

    reaches_macros = reaches_macros and host.name != "cukiln"
    own = _compile(ctx, host, passes, reaches_macros, "_device/" + ctx.label.name)
    dependencies = [passes[crate.output] for crate in linked if crate.output in passes]
    return DevicePassInfo(
        bitcode = own.bitcode,
        closure = depset([own], transitive = [closure]),
        dependencies = [entry.bitcode for entry in dependencies],
        expansion = own.expansion,
        kernel_crates = [entry.host.name for entry in dependencies if entry.uses_cukiln],
        reaches_macros = reaches_macros,
        srcs = depset(transitive = [entry.host.srcs for entry in dependencies + [own] if entry.uses_cukiln]),
        versions = {entry.bitcode: entry.host.version for entry in dependencies if entry.host.version},
    )

def _device_pass_impl(target, ctx):
    # An attribute of one label becomes a list under a transition.
    values = [getattr(ctx.rule.attr, name, None) for name in _CRATE_ATTRIBUTES]
    deps = [dep for value in values for dep in (value if type(value) == "list" else [value])]
    passes = [dep[DevicePassInfo] for dep in deps if type(dep) == "Target" and DevicePassInfo in dep]
    closure = depset(transitive = [info.closure for info in passes])
    reaches_macros = any(getattr(ctx.rule.attr, "proc_macro_deps", []) + [info.reaches_macros for info in passes])
    if rust_common.crate_info in target and CudaCrateInfo not in target and target[rust_common.crate_info].type != "proc-macro":
        host = host_pass(target, ctx.rule.kind)
        if host:
            return [_replay(ctx, host, closure, reaches_macros)]
    return [DevicePassInfo(bitcode = None, closure = closure, dependencies = [], expansion = None, kernel_crates = [], reaches_macros = reaches_macros, srcs = depset(), versions = {})]

device_pass = aspect(
    implementation = _device_pass_impl,
    attr_aspects = _CRATE_ATTRIBUTES,
    attrs = {
        "_debug_crates": attr.label(default = "//rules:debug_crates"),
        "_line_info": attr.label(default = "//rules:line_info"),
    },
    toolchains = ["@rules_rust//rust:toolchain_type"],
)

def rust_compiler_files(ctx):
    """Returns what codegen needs of the Rust toolchain.

    Args:
        ctx: The context of a rule that uses that toolchain.

    Returns:
        `llvm`, the library; `llvm_files`, it and those that it loads; and `std`, the rlibs.
    """
    toolchain = ctx.toolchains["@rules_rust//rust:toolchain_type"]
    libraries = toolchain.rustc_lib.to_list()

    # The file that ends in `.so` is a linker script.
    found = sorted([file for file in libraries if file.basename.startswith("libLLVM") and ".so." in file.basename], key = lambda file: len(file.path))
    if not found:
        fail("The Rust toolchain's `rustc_lib` holds no libLLVM.so.*, which cukiln needs to read rustc's bitcode")
    return struct(
        llvm = found[0],
        llvm_files = [file for file in libraries if file.dirname == found[0].dirname and not file.basename.startswith("librustc")],
        std = [file for file in toolchain.rust_std.to_list() if file.extension == "rlib"],
    )
