"""Repositories that each hold one CUDA toolkit's libraries, assembler and headers."""

load(":fetch.bzl", "call", "fetched_folder", "load_line", "read_lock", "run_script")

visibility("//rules/...")

# Where an installed toolkit keeps each file: its folders, and how its name starts.
_LOCAL_FILES = {
    "libdevice": (["nvvm/libdevice"], "libdevice."),
    "nvjitlink": (["lib64", "lib"], "libnvJitLink.so."),
    "nvrtc": (["lib64", "lib"], "libnvrtc.so."),
    "nvrtc_builtins": (["lib64", "lib"], "libnvrtc-builtins.so."),
    "nvvm": (["nvvm/lib64", "lib"], "libnvvm.so"),
}

# Where NVIDIA's installer and conda put the headers.
_LOCAL_HEADERS = ["include", "targets/x86_64-linux/include"]

def cuda_repository_name(version):
    """Returns the name of a toolkit's repository."""
    return "cukiln_cuda_" + version.replace(".", "_")

def _declare(repository_ctx, root, version, archs, files, headers):
    for file in files.values() + headers:
        repository_ctx.symlink(root.get_child(file).realpath, file)
    repository_ctx.file("BUILD.bazel", "\n".join([
        load_line("//rules:defs.bzl", "cuda_toolchain"),
        call("package", default_visibility = ["//visibility:public"]),
        call("cuda_toolchain", name = "toolchain", version = version, archs = archs, headers = [":headers"], **files),
        call("filegroup", name = "files", srcs = files.values()),
        'filegroup(name = "headers", srcs = glob({}, allow_empty = True))\n'.format([folder + "/**" for folder in headers]),
    ]))

def _pinned_cuda_repository_impl(repository_ctx):
    version = repository_ctx.attr.version
    toolkit = read_lock(repository_ctx)["cuda"]["toolkits"][version]
    repository_ctx.report_progress("Fetching CUDA " + version)
    root = fetched_folder(repository_ctx, "cuda.py", version)
    _declare(repository_ctx, root, version, toolkit["archs"], toolkit["files"], toolkit["headers"])

pinned_cuda_repository = repository_rule(
    implementation = _pinned_cuda_repository_impl,
    attrs = {"version": attr.string(mandatory = True)},
)

def _find(root, folders, start):
    for folder in folders:
        if root.get_child(folder).exists:
            names = [path.basename for path in root.get_child(folder).readdir() if path.basename.startswith(start)]
            if names:
                # The shortest is the name by which the other libraries ask for it.
                return folder + "/" + sorted(names, key = len)[0]
    fail("{} has no {}* in {}. Set CUDA_HOME to a CUDA toolkit, or choose a pinned one with --@cukiln//rules:cuda_version.".format(
        root,
        start,
        " or ".join(folders),
    ))

def _local_cuda_repository_impl(repository_ctx):
    root = repository_ctx.path(repository_ctx.getenv("CUDA_HOME") or "/usr/local/cuda")
    files = {role: _find(root, folders, start) for role, (folders, start) in _LOCAL_FILES.items()}
    repository_ctx.watch(root.get_child("bin/ptxas"))
    if root.get_child("bin/ptxas").exists:
        files["ptxas"] = "bin/ptxas"
    headers = []
    for folder in _LOCAL_HEADERS:
        marker = root.get_child(folder, "cuda_runtime.h")
        repository_ctx.watch(marker)
        if marker.exists and not headers:
            headers.append(folder)
    archs = run_script(repository_ctx, "archs.py", root.get_child(files["nvjitlink"]), quiet = True)
    _declare(repository_ctx, root, files["nvrtc_builtins"].rpartition(".so.")[2], json.decode(archs), files, headers)

local_cuda_repository = repository_rule(
    implementation = _local_cuda_repository_impl,
    local = True,
)
