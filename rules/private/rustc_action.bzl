"""Reads how rules_rust compiles a crate. This is the only file that depends on the shape of its `Rustc` action."""

load("@rules_rust//rust:defs.bzl", "rust_common")

visibility("//rules/...")

# Other rules may offer a crate that they do not compile, as an alias does.
_COMPILING_RULES = ["rust_binary", "rust_library", "rust_test"]

# These make rules_rust's process wrapper write or parse JSON diagnostics, which the device pass does not ask for.
_HOST_WRAPPER_FLAGS = ["--output-file", "--rustc-output-format"]

def _surprise(target, what):
    fail("cukiln cannot compile {} for the GPU: {}. See docs/versions.md for the versions of rules_rust that it knows.".format(target.label, what))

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

def host_pass(target, rule_kind):
    """Returns the command that compiles a target's crate for the host.

    Args:
        target: A target with a `CrateInfo`.
        rule_kind: The name of its rule.

    Returns:
        A struct that a depset can hold, or None if the target does not run rustc itself.
    """
    actions = [action for action in target.actions if action.mnemonic == "Rustc"]
    if len(actions) != 1 or "--" not in (actions[0].argv or []):
        if rule_kind in _COMPILING_RULES:
            _surprise(target, "it has no single Rustc action behind the process wrapper")
        return None
    crate, deps, action = target[rust_common.crate_info], target[rust_common.dep_info], actions[0]
    argv = action.argv
    separator = argv.index("--")
    wrapper_flags = argv[1:separator]

    # A depset takes only immutable values, so the lists become tuples.
    return struct(
        name = crate.name,
        output = crate.output,
        stem = crate.output.basename.removesuffix(".rlib") if crate.type in ["lib", "rlib"] else crate.name,
        program = argv[0],
        wrapper_flags = tuple([
            argument
            for index, argument in enumerate(wrapper_flags)
            if argument not in _HOST_WRAPPER_FLAGS and (index == 0 or wrapper_flags[index - 1] not in _HOST_WRAPPER_FLAGS)
        ] + ["--", argv[separator + 1]]),
        flags = tuple(_as_linked(target, crate, argv[separator + 2:])),
        env = tuple(action.env.items()),
        inputs = action.inputs,
        srcs = crate.srcs,
        # rules_rust gives 0.0.0 to a crate that states no version.
        version = action.env.get("CARGO_PKG_VERSION", "0.0.0").removeprefix("0.0.0") if target.label.workspace_name else "",
        crates = deps.transitive_crates,
        linker_inputs = deps.transitive_noncrates,
    )
