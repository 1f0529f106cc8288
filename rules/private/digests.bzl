"""Hashes the large tools once, where each action would otherwise do it for its provenance."""

load(":device_pass.bzl", "rust_compiler_files")
load(":toolchain.bzl", "TOOLCHAIN_TYPE")

visibility("//rules/...")

_DigestInfo = provider("A library's digest.", fields = {"digest": "File: its SHA-256.", "library": "File: the library."})

def _digest(ctx, library):
    digest = ctx.actions.declare_file(ctx.label.name + ".sha256")
    ctx.actions.run(
        executable = ctx.executable._digest,
        arguments = [ctx.actions.args().add(library).add(digest)],
        inputs = [library],
        outputs = [digest],
        mnemonic = "CukilnDigest",
        progress_message = "Hashing %{input}",
        toolchain = None,
    )
    return [_DigestInfo(digest = digest, library = library)]

def _llvm_digest_impl(ctx):
    return _digest(ctx, rust_compiler_files(ctx).llvm)

def _cuda_digest_impl(ctx):
    file = getattr(ctx.toolchains[TOOLCHAIN_TYPE], ctx.attr.tool)
    return _digest(ctx, file) if file else [_DigestInfo(digest = None, library = None)]

_ATTRS = {"_digest": attr.label(default = "//tools/stages/digest:cukiln-digest", cfg = "exec", executable = True)}

llvm_digest = rule(implementation = _llvm_digest_impl, attrs = _ATTRS, toolchains = ["@rules_rust//rust:toolchain_type"])
cuda_digest = rule(implementation = _cuda_digest_impl, attrs = _ATTRS | {"tool": attr.string(mandatory = True)}, toolchains = [TOOLCHAIN_TYPE])

def add_digest(args, flag, target, library):
    """Passes a library's digest, unless this action's toolchain has another library than the one that was hashed.

    Args:
        args: The action's arguments.
        flag: The flag that takes the digest.
        target: An `llvm_digest` or a `cuda_digest`.
        library: The library that the action uses.

    Returns:
        The files to add to the action's inputs.
    """
    info = target[_DigestInfo]
    if info.library != library:
        return []
    args.add(flag, info.digest)
    return [info.digest]
