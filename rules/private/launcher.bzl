"""Writes the small scripts through which targets run a program from their runfiles."""

load("@bazel_skylib//lib:shell.bzl", "shell")

visibility("//rules/...")

def runfile(file):
    """Returns a file's path from the folder in which Bazel runs programs."""
    return "./" + file.short_path

def launcher(ctx, command, files = [], runfiles = None):
    """Makes a target's executable run `command`, and then its own arguments.

    Args:
        ctx: The rule's context.
        command: Strings, and files that stand for their paths.
        files: Further files that the command needs.
        runfiles: Further runfiles.

    Returns:
        The target's DefaultInfo.
    """
    script = ctx.actions.declare_file(ctx.label.name + ".sh")
    words = [shell.quote(runfile(word) if type(word) == "File" else word) for word in command]
    ctx.actions.write(script, "#!/bin/sh\nexec {} \"$@\"\n".format(" ".join(words)), is_executable = True)
    own = ctx.runfiles([word for word in command if type(word) == "File"] + files)
    return DefaultInfo(executable = script, runfiles = own.merge(runfiles) if runfiles else own)
