"""Builds a program as `--config=profile` does, and the crates `subject` and `planted` as `--config=debug` does."""

def _settings(_settings, _attr):
    return {
        "//rules:debug_crates": ["planted", "subject"],
        "//rules:line_info": True,
        "//rules:panic_reports": False,
    }

# One configuration serves both, as each further one would build the library and its dependencies again.
_for_tools = transition(
    implementation = _settings,
    inputs = [],
    outputs = ["//rules:debug_crates", "//rules:line_info", "//rules:panic_reports"],
)

def _for_tools_impl(ctx):
    executable = ctx.actions.declare_file(ctx.label.name)
    ctx.actions.symlink(output = executable, target_file = ctx.executable.binary, is_executable = True)
    return [DefaultInfo(executable = executable)]

for_tools = rule(
    implementation = _for_tools_impl,
    attrs = {"binary": attr.label(cfg = _for_tools, executable = True, mandatory = True)},
    executable = True,
)
