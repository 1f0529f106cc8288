"""Hashes the large libraries once, where each action would otherwise do it for its provenance."""

load(":device_pass.bzl", "rust_compiler_files")
load(":toolchain.bzl", "TOOLCHAIN_TYPE")

visibility("//rules/...")

_DigestsInfo = provider("Digests of libraries.", fields = {"files": "dict[File, File]: the digest of each."})

def _library_digests_impl(ctx):
    files = {}
    for name, library in {"llvm": rust_compiler_files(ctx).llvm, "nvjitlink": ctx.toolchains[TOOLCHAIN_TYPE].nvjitlink}.items():
        files[library] = ctx.actions.declare_file(name + ".sha256")
        ctx.actions.run(
            executable = ctx.executable._digest,
            arguments = [ctx.actions.args().add(library).add(files[library])],
            inputs = [library],
            outputs = [files[library]],
            mnemonic = "CukilnDigest",
            progress_message = "Hashing %{input}",
            toolchain = None,
        )
    return [_DigestsInfo(files = files)]

library_digests = rule(
    implementation = _library_digests_impl,
    attrs = {"_digest": attr.label(default = "//tools/digest:cukiln-digest", cfg = "exec", executable = True)},
    toolchains = [TOOLCHAIN_TYPE, "@rules_rust//rust:toolchain_type"],
)

DIGEST_ATTRS = {"_digests": attr.label(default = "//rules/private:library_digests")}

def add_digest(ctx, args, flag, library):
    """Passes a library's digest, unless the target has resolved another toolchain than most do.

    Args:
        ctx: The context of a rule with `DIGEST_ATTRS`.
        args: The action's arguments.
        flag: The flag that takes the digest.
        library: The library.

    Returns:
        The files to add to the action's inputs.
    """
    digest = ctx.attr._digests[_DigestsInfo].files.get(library)
    if not digest:
        return []
    args.add(flag, digest)
    return [digest]
