"""Lets repository rules read the lock and run the scripts that fetch from it."""

visibility("//rules/...")

def read_lock(ctx):
    """Returns the lock file's content; Bazel reruns the caller when it changes."""
    return json.decode(ctx.read(Label("//tools/bootstrap:toolchains.lock.json")))

def run_script(repository_ctx, script, *arguments, quiet = False):
    """Runs one of the scripts in `tools/bootstrap`.

    Args:
        repository_ctx: The repository rule's context.
        script: The script's file name.
        *arguments: Its arguments.
        quiet: Whether to hide what it prints, unless it fails.

    Returns:
        Its standard output.
    """
    for variable in ["CUKILN_CACHE", "XDG_CACHE_HOME"]:
        repository_ctx.getenv(variable)
    python = repository_ctx.which("python3")
    if not python:
        fail("cukiln fetches its packages with Python 3.10 or later, and python3 is not on PATH")
    path = repository_ctx.path(Label("//tools/bootstrap:" + script))
    repository_ctx.watch(path)
    result = repository_ctx.execute([python, "-B", path] + list(arguments), quiet = quiet, timeout = 3600)
    if result.return_code:
        fail(result.stderr)
    return result.stdout.strip()

def fetched_folder(repository_ctx, script, argument):
    """Returns the cache folder that a script fills, and fetches again if it is removed.

    Args:
        repository_ctx: The repository rule's context.
        script: The script's file name.
        argument: What to fetch.

    Returns:
        The folder's path.
    """
    folder = repository_ctx.path(run_script(repository_ctx, script, argument))
    repository_ctx.watch(folder.get_child(".complete"))
    return folder

def call(function, **arguments):
    """Returns the source text of a call with keyword arguments."""
    return "{}(\n{})\n".format(function, "".join(["    {} = {},\n".format(key, repr(value)) for key, value in arguments.items()]))

def load_line(label, symbol):
    """Returns the source text that loads `symbol` from a file of cukiln."""
    return "load({}, {})\n".format(repr(str(Label(label))), repr(symbol))
