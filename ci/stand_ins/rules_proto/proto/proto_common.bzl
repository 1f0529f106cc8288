"""Finds protoc for `rust_prost_toolchain`."""

def _find_toolchain(ctx, **_kwargs):
    return struct(proto_compiler = ctx.attr._protoc.files_to_run)

toolchains = struct(
    find_toolchain = _find_toolchain,
    if_legacy_toolchain = lambda _attrs: {"_protoc": attr.label(default = Label(":unused_program"), cfg = "exec")},
    use_toolchain = lambda _type: [],
)
