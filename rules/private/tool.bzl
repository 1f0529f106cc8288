"""Offers a program as the stages run it: optimised, and built once for all configurations."""

visibility("//rules/...")

def _tool_impl(ctx):
    executable = ctx.actions.declare_file(ctx.label.name)
    ctx.actions.symlink(output = executable, target_file = ctx.executable.binary, is_executable = True)
    return [DefaultInfo(executable = executable)]

tool = rule(
    implementation = _tool_impl,
    attrs = {"binary": attr.label(cfg = "exec", executable = True, mandatory = True)},
    executable = True,
)
