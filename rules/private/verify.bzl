"""Checks that a linked binary holds every kernel that it can launch."""

load(":stages.bzl", "tool_attr")

visibility("//rules/...")

VERIFY_ATTRS = {"_cukiln": tool_attr("//tools/cli:cukiln")}

def verify(ctx, binary):
    """Declares the check of one binary.

    Args:
        ctx: The context of a rule with VERIFY_ATTRS.
        binary: An executable or shared library.

    Returns:
        A depset of the file that is written when the check passes.
    """
    stamp = ctx.actions.declare_file(ctx.label.name + ".verified")
    ctx.actions.run(
        executable = ctx.executable._cukiln,
        arguments = [ctx.actions.args().add("verify").add("--stamp", stamp).add(binary)],
        inputs = [binary],
        outputs = [stamp],
        mnemonic = "CukilnVerify",
        progress_message = "Verifying the kernels of %{label}",
    )
    return depset([stamp])

def _cuda_verify_impl(ctx):
    info = ctx.attr.binary[DefaultInfo]
    files = [info.files_to_run.executable] if info.files_to_run.executable else info.files.to_list()
    if len(files) != 1:
        fail("binary must be an executable or one shared library, but {} has {} files".format(ctx.attr.binary.label, len(files)))
    stamp = verify(ctx, files[0])
    return [DefaultInfo(files = stamp), OutputGroupInfo(_validation = stamp)]

cuda_verify = rule(
    doc = "Fails the build unless a binary from other rules holds every kernel that it can launch.",
    implementation = _cuda_verify_impl,
    attrs = VERIFY_ATTRS | {
        "binary": attr.label(doc = "A `rust_binary`, `rust_shared_library`, `cc_binary` or the like.", allow_files = True, mandatory = True),
    },
)
