"""Compiles crates a second time, to unoptimised bitcode, by replaying rules_rust's own actions.

The two passes must agree on crate identity, environment and cfgs, which a transition would not
keep. This is the only file that depends on the shape of the `Rustc` action.
"""

load("@bazel_skylib//rules:common_settings.bzl", "BuildSettingInfo")
load("@rules_rust//rust:defs.bzl", "rust_common")
load(":providers.bzl", "ANCHOR_VARIABLE", "CudaCrateInfo")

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

# Above opt-level 0, rustc's MIR passes copy barriers into branches.
_CODEGEN_OPTIONS = [
    "opt-level=0",
    "no-prepopulate-passes",
    "codegen-units=1",
    "symbol-mangling-version=v0",
    "debug-assertions=off",
    "overflow-checks=off",
]

_HOST_CODEGEN_OPTIONS = [option.partition("=")[0] for option in _CODEGEN_OPTIONS] + [
    "debuginfo",
    "embed-bitcode",
    "incremental",
    "instrument-coverage",
    "link-arg",
    "link-args",
    "linker",
    "linker-plugin-lto",
    "lto",
    "profile-generate",
    "profile-use",
    "split-debuginfo",
    "strip",
]

_HOST_FLAGS = ["--cap-lints", "--emit", "--error-format", "--json", "--out-dir", "-O", "-g", "-l", "-o"]

_FLAGS_WITH_VALUE = ["--cap-lints", "--codegen", "--emit", "--error-format", "--extern", "--json", "--out-dir", "-C", "-L", "-l", "-o"]

# The process wrapper's own ways to reach files and formats that this pass does not have.
_HOST_WRAPPER_FLAGS = ["--output-file", "--rustc-output-format"]

def _surprise(target, what):
    fail("cukiln cannot compile {} for the GPU: {}. See docs/versions.md for the versions of rules_rust that it knows.".format(target.label, what))

def _split_flags(arguments):
    """Returns (flag, value) pairs, however each was spelt. Other arguments have no value."""
    pairs = []
    pending = None
    for argument in arguments:
        flag, equals, value = argument.partition("=")
        if pending:
            pairs.append((pending, argument))
            pending = None
        elif argument in _FLAGS_WITH_VALUE:
            pending = argument
        elif equals and flag in _FLAGS_WITH_VALUE and flag.startswith("--"):
            pairs.append((flag, value))
        elif argument[:2] in _FLAGS_WITH_VALUE:
            pairs.append((argument[:2], argument[2:]))
        else:
            pairs.append((argument, None))
    return [("-C" if flag == "--codegen" else flag, value) for flag, value in pairs]

def _has_debug_assertions(pairs):
    optimised = False
    stated = None
    for flag, value in pairs:
        if flag == "-O":
            optimised = True
        elif flag == "-C":
            option, _, setting = value.partition("=")
            option = option.replace("_", "-")
            if option == "opt-level":
                optimised = setting != "0"
            elif option == "debug-assertions":
                stated = setting not in ["n", "no", "off", "false"]
    return not optimised if stated == None else stated

def _is_for_host_only(flag, value):
    if flag == "-C":
        return value.partition("=")[0].replace("_", "-") in _HOST_CODEGEN_OPTIONS
    return flag in _HOST_FLAGS or flag.startswith("--color") or (flag == "-L" and value.startswith("native="))

def _rustc_flags(host_flags, metadata_by_host_path):
    pairs = _split_flags(host_flags)
    flags = []
    for flag, value in pairs:
        if flag == "--extern":
            name, _, path = value.partition("=")
            flags.extend([flag, name + "=" + metadata_by_host_path[path].path if path in metadata_by_host_path else value])
        elif not _is_for_host_only(flag, value):
            flags.extend([flag] if value == None else [flag, value])
    flags.extend(["-C" + option for option in _CODEGEN_OPTIONS])
    flags.append("--cap-lints=allow")

    # Closures are numbered after cfgs are applied, so the passes must see the same ones.
    if _has_debug_assertions(pairs):
        flags.append("--cfg=debug_assertions")
    return flags + {"-Ldependency=" + file.dirname: None for file in metadata_by_host_path.values()}.keys()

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
    """Gives a test's twin the linked test's identity, which newer rules_rust derives from the label."""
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
    flags = _rustc_flags(_as_linked(target, crate, argv[separator + 2:]), {host.path: device for host, device in replaced.items()})

    # Codegen reads a kernel's argument types from its debug info.
    flags.append("-Cdebuginfo={}".format(2 if ANCHOR_VARIABLE in action.env else int(ctx.attr._line_info[BuildSettingInfo].value)))

    # Of tuples, as it goes into a depset.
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
        env = action.env | {"CUKILN_DEVICE_PASS": "1"},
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
