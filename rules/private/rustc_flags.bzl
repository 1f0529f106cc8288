"""Turns the host pass's rustc flags into the device pass's, as the shared policy says."""

load("//rules/policy:policy.bzl", "DEVICE_FLAGS", "HOST_CODEGEN_OPTIONS", "HOST_FLAGS", "HOST_SWITCHES", "KEPT_FLAGS")

visibility(["//rules/...", "//tests/rules"])

_FLAGS_WITH_VALUE = HOST_FLAGS + KEPT_FLAGS

_DROPPED_OPTIONS = HOST_CODEGEN_OPTIONS + [flag[2:].partition("=")[0] for flag in DEVICE_FLAGS if flag.startswith("-C")]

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

def _codegen_options(pairs):
    """Returns the last value of each `-C` option."""
    options = {}
    for flag, value in pairs:
        if flag == "-O":
            options["opt-level"] = "3"
        elif flag == "-C":
            option, _, setting = value.partition("=")
            options[option.replace("_", "-")] = setting
    return options

def _is_on(options, name, default):
    return options[name] not in ["n", "no", "off", "false"] if name in options else default

def _has_debug_assertions(pairs):
    options = _codegen_options(pairs)
    return _is_on(options, "debug-assertions", options.get("opt-level", "0") == "0")

def checks_overflow(host_flags):
    """Returns whether a host pass with these flags checks integer overflow."""
    pairs = _split_flags(host_flags)
    return _is_on(_codegen_options(pairs), "overflow-checks", _has_debug_assertions(pairs))

def _is_for_host_only(flag, value):
    if flag == "-C":
        return value.partition("=")[0].replace("_", "-") in _DROPPED_OPTIONS

    # Native libraries are not among the device pass's inputs.
    return flag in HOST_FLAGS or flag in HOST_SWITCHES or (flag == "-L" and value.startswith("native="))

def device_flags(host_flags, metadata_by_host_path):
    """Returns the device pass's flags, without its debug info and its outputs.

    Args:
        host_flags: The host pass's flags.
        metadata_by_host_path: Each dependency's device metadata, by the path of its host output.

    Returns:
        A list of strings.
    """
    pairs = _split_flags(host_flags)
    flags = []
    for flag, value in pairs:
        if flag == "--extern":
            name, _, path = value.partition("=")
            flags.extend([flag, name + "=" + metadata_by_host_path[path].path if path in metadata_by_host_path else value])
        elif not _is_for_host_only(flag, value):
            flags.extend([flag] if value == None else [flag, value])

    # Closures are numbered after cfgs are applied, so the passes must see the same ones.
    if _has_debug_assertions(pairs):
        flags.append("--cfg=debug_assertions")
    return flags + DEVICE_FLAGS + {"-Ldependency=" + file.dirname: None for file in metadata_by_host_path.values()}.keys()
