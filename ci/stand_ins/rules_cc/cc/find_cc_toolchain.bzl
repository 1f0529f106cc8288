"""The machine's GCC, which brings no file to an action."""

_TYPE = "@bazel_tools//tools/cpp:toolchain_type"

def _no_files(**_kwargs):
    return depset()

def _needs_pic(**_kwargs):
    return True

def _machine_gcc_impl(_ctx):
    return [platform_common.ToolchainInfo(cc = struct(
        all_files = depset(),
        dynamic_runtime_lib = _no_files,
        linker_files = _no_files,
        needs_pic_for_dynamic_libraries = _needs_pic,
        static_runtime_lib = _no_files,
        strip_executable = "/usr/bin/strip",
    ))]

machine_gcc = rule(implementation = _machine_gcc_impl)

def find_cc_toolchain(ctx):
    return ctx.toolchains[_TYPE].cc

def use_cc_toolchain():
    return [_TYPE]
