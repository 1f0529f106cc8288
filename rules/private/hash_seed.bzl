"""Gives procedural macros' hash tables the same order in the host and device passes."""

visibility("//rules/...")

def _hash_seed_env_impl(ctx):
    # The library itself reaches rustc's inputs as the `data` of cukiln's macros. As `compile_data`,
    # a generated file would make rules_rust move the crate's sources.
    env = ctx.actions.declare_file(ctx.label.name + ".env")
    ctx.actions.write(env, "LD_PRELOAD={}\n".format(ctx.file.library.path))
    return [DefaultInfo(files = depset([env]))]

hash_seed_env = rule(
    doc = "A file for `rustc_env_files` that preloads the library.",
    implementation = _hash_seed_env_impl,
    attrs = {"library": attr.label(allow_single_file = True, cfg = "exec", mandatory = True)},
)
