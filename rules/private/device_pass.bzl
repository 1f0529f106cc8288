"""Compiles crates a second time, to unoptimised bitcode, by replaying rules_rust's own actions.

The two passes must agree on crate identity, environment and cfgs, which a transition would not
keep. This is the only file that depends on the shape of the `Rustc` action.
"""

load("@bazel_skylib//rules:common_settings.bzl", "BuildSettingInfo")
load("@rules_rust//rust:defs.bzl", "rust_common")
load("//rules/policy:policy.bzl", "ANCHOR_VARIABLE", "DEVICE_PASS_VARIABLE", "KERNEL_DEBUG_INFO")
load(":providers.bzl", "CudaCrateInfo")
load(":rustc_flags.bzl", "device_flags")

visibility("//rules/...")

DevicePassInfo = provider(
    "The device pass of a crate and of all that it depends on.",
    fields = {
        "bitcode": "File: the crate's own bitcode, or None for a target that is not a crate.",
        "closure": "depset: the `host` output, device `metadata` and `bitcode` of each crate reached, its `expansion`, and if it `uses_cukiln`.",
        "dependencies": "list[File]: the bitcode of the crates that it links.",
        "expansion": "struct: how to compile the crate again, if it reaches a procedural macro; else None. See `recipe_of`.",
        "kernel_crates": "list[str]: the names of those among them that depend on cukiln, however indirectly.",
        "reaches_macros": "bool: whether a procedural macro is within its reach, apart from cukiln's own.",
    },
)

# These make rules_rust's process wrapper write or parse JSON diagnostics, which the device pass does not ask for.
_HOST_WRAPPER_FLAGS = ["--output-file", "--rustc-output-format"]

def _surprise(target, what):
    fail("cukiln cannot compile {} for the GPU: {}. See docs/versions.md for the versions of rules_rust that it knows.".format(target.label, what))

def _outputs(folder, stem):
    return ["--out-dir", folder, "--emit=metadata={0}/{1}.rmeta,llvm-bc={0}/{1}.bc".format(folder, stem)]

def recipe_of(expansion, folder):
    """Returns a command that compiles a crate to `folder`/`expansion.stem`.bc, as the host pass expands it."""
    return struct(program = expansion.program.path, arguments = list(expansion.wrapper_flags + expansion.flags) + _outputs(folder, expansion.stem), dir = ".", variables = dict(expansion.env))

def _linked_crates(target, closure):
    """Returns each crate that `target` links, with its device pass."""
    passes = {entry.host: entry for entry in closure.to_list()}
    return [
        (crate, passes.get(crate.output) or _surprise(target, "its dependency {} is not built by a rust_library".format(crate.owner)))
        for crate in target[rust_common.dep_info].transitive_crates.to_list()
        if crate.type != "proc-macro"
    ]

def _as_linked(target, crate, flags):
    """Gives `NAME.crate` the `-C metadata` of `NAME.linked`, as newer rules_rust derives a test's from its label."""
    if not crate.is_test or not [flag for flag in flags if flag.startswith("--codegen=metadata=")]:
        return flags
    own, linked = [
        "--codegen=metadata=-{}".format(abs(hash(crate.root.path) + hash(repr(label))))
        for label in [target.label, target.label.same_package_label(target.label.name.removesuffix(".crate") + ".linked")]
    ]
    if own not in flags:
        _surprise(target, "its `-C metadata` is not the hash of its root and label")
    return [linked if flag == own else flag for flag in flags]

def _replay(target, ctx, closure, reaches_macros):
    crate = target[rust_common.crate_info]
    actions = [action for action in target.actions if action.mnemonic == "Rustc"]
    if len(actions) != 1 or "--" not in (actions[0].argv or []):
        _surprise(target, "it has no single Rustc action behind the process wrapper")
    action = actions[0]
    argv = action.argv
    separator = argv.index("--")
    wrapper_flags = argv[1:separator]

    linked = _linked_crates(target, closure)
    replaced = {file: entry.metadata for dep, entry in linked for file in [dep.output, dep.metadata] if file}
    native_libraries = {
        file: None
        for linker_input in target[rust_common.dep_info].transitive_noncrates.to_list()
        for library in linker_input.libraries
        for file in [library.static_library, library.pic_static_library, library.dynamic_library]
    }
    inputs = [replaced.get(file, file) for file in action.inputs.to_list() if file not in native_libraries]

    stem = crate.output.basename.removesuffix(".rlib") if crate.type in ["lib", "rlib"] else crate.name
    metadata, bitcode = [
        ctx.actions.declare_file("_device/{}/{}.{}".format(target.label.name, stem, extension))
        for extension in ["rmeta", "bc"]
    ]
    flags = device_flags(_as_linked(target, crate, argv[separator + 2:]), {host.path: device for host, device in replaced.items()})
    flags.append("-Cdebuginfo={}".format(KERNEL_DEBUG_INFO if ANCHOR_VARIABLE in action.env else int(ctx.attr._line_info[BuildSettingInfo].value)))

    # A depset takes only immutable values, so the lists become tuples.
    rustc = struct(
        name = crate.name,
        stem = stem,
        program = [file for file in inputs if file.path == argv[0]][0],
        wrapper_flags = tuple([
            argument
            for index, argument in enumerate(wrapper_flags)
            if argument not in _HOST_WRAPPER_FLAGS and (index == 0 or wrapper_flags[index - 1] not in _HOST_WRAPPER_FLAGS)
        ] + ["--", argv[separator + 1]]),
        flags = tuple(flags),
        env = tuple(action.env.items()),
        inputs = depset(inputs),
    )
    args = ctx.actions.args().set_param_file_format("multiline").use_param_file("@%s")
    ctx.actions.run(
        executable = rustc.program,
        arguments = list(rustc.wrapper_flags) + [args.add_all(flags).add_all(_outputs(bitcode.dirname, stem))],
        env = action.env | {DEVICE_PASS_VARIABLE: "1"},
        inputs = rustc.inputs,
        outputs = [metadata, bitcode],
        mnemonic = "CukilnRustc",
        progress_message = "Compiling %{label} to bitcode",
        toolchain = "@rules_rust//rust:toolchain_type",
    )

    uses_cukiln = "cukiln" in [dep.name for dep, _ in linked]
    reaches_macros = reaches_macros and crate.name != "cukiln"
    expansion = rustc if reaches_macros else None
    return DevicePassInfo(
        bitcode = bitcode,
        closure = depset([struct(host = crate.output, metadata = metadata, bitcode = bitcode, uses_cukiln = uses_cukiln, expansion = expansion)], transitive = [closure]),
        dependencies = [entry.bitcode for _, entry in linked],
        expansion = expansion,
        kernel_crates = [dep.name for dep, entry in linked if entry.uses_cukiln],
        reaches_macros = reaches_macros,
    )

def _device_pass_impl(target, ctx):
    deps = getattr(ctx.rule.attr, "deps", []) + [getattr(ctx.rule.attr, "crate", None)]
    passes = [dep[DevicePassInfo] for dep in deps if type(dep) == "Target" and DevicePassInfo in dep]
    closure = depset(transitive = [info.closure for info in passes])
    reaches_macros = any(getattr(ctx.rule.attr, "proc_macro_deps", []) + [info.reaches_macros for info in passes])
    if rust_common.crate_info in target and CudaCrateInfo not in target and target[rust_common.crate_info].type != "proc-macro":
        return [_replay(target, ctx, closure, reaches_macros)]
    return [DevicePassInfo(bitcode = None, closure = closure, dependencies = [], expansion = None, kernel_crates = [], reaches_macros = reaches_macros)]

device_pass = aspect(
    implementation = _device_pass_impl,
    attr_aspects = ["crate", "deps"],
    attrs = {"_line_info": attr.label(default = "//rules:line_info")},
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
