"""Carries libraries and linker flags from target to target, as the real `cc_common` does."""

load(":cc_info.bzl", "CcInfo")

def _returns(value):
    return lambda **_kwargs: value

def _no_linkstamps():
    return depset()

# buildifier: disable=unused-variable
def _library_to_link(actions, feature_configuration = None, cc_toolchain = None, alwayslink = False, **files):
    absent = {kind: None for kind in ["dynamic_library", "interface_library", "pic_static_library", "static_library"]}
    return struct(alwayslink = alwayslink, **(absent | files))

def _linker_input(owner, libraries = depset(), user_link_flags = depset()):
    # A depset takes only immutable values, so these are tuples.
    return struct(owner = owner, libraries = tuple(libraries.to_list()), user_link_flags = tuple(user_link_flags.to_list()), additional_inputs = ())

def _linking_context(linker_inputs):
    return struct(linker_inputs = linker_inputs, linkstamps = _no_linkstamps)

def _merge_cc_infos(direct_cc_infos = [], cc_infos = []):
    inputs = [info.linking_context.linker_inputs for info in direct_cc_infos + cc_infos]
    return CcInfo(linking_context = _linking_context(depset(transitive = inputs, order = "topological")))

def _tool_for_action(action_name, **_kwargs):
    return "/usr/bin/ar" if action_name == "c++-link-static-library" else "/usr/bin/gcc"

cc_common = struct(
    configure_features = _returns(None),
    create_compilation_context = _returns(None),
    create_compile_variables = _returns(None),
    create_library_to_link = _library_to_link,
    create_link_variables = _returns(None),
    create_linker_input = _linker_input,
    create_linking_context = _linking_context,
    get_environment_variables = _returns({"PATH": "/usr/bin:/bin"}),
    get_memory_inefficient_command_line = _returns([]),
    get_tool_for_action = _tool_for_action,
    is_enabled = _returns(False),
    merge_cc_infos = _merge_cc_infos,
)
