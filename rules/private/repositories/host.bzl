"""The repository of the pinned Rust, GCC and glibc 2.28 sysroot."""

load(":fetch.bzl", "call", "fetched_folder", "load_line", "read_lock")

visibility("//rules/...")

_RUST_TARGET = "lib/rustlib/x86_64-unknown-linux-gnu"
_GCC_TARGET = "x86_64-conda-linux-gnu"

def _libraries(prefix, start):
    return ["lib/" + path.basename for path in prefix.get_child("lib").readdir() if path.basename.startswith(start)]

def _llvm_libraries(prefix):
    return _libraries(prefix, "libLLVM.so.") + ["lib/libgcc_s.so.1", "lib/libz.so.1"]

def _link_rust(repository_ctx, prefix):
    for file in _llvm_libraries(prefix) + _libraries(prefix, "librustc_driver") + [
        "bin/rustc",
        "bin/rustdoc",
        _RUST_TARGET + "/lib",
    ]:
        repository_ctx.symlink(prefix.get_child(file), file)

def _link_gcc(repository_ctx, prefix, version):
    """Links file by file, to leave out `specs` and `ld`: conda writes the prefix into both."""
    lib = "lib/gcc/{}/{}/".format(_GCC_TARGET, version)
    libexec = "libexec/gcc/{}/{}/".format(_GCC_TARGET, version)
    same_place = [libexec + name for name in ["cc1", "cc1plus", "collect2"]] + [
        lib + path.basename
        for path in prefix.get_child(lib).readdir()
        if path.basename.startswith(("crt", "include", "libgcc", "libstdc++.a"))
    ]
    links = {file: file for file in same_place}
    for tool in ["ar", "gcc", "nm", "objcopy", "objdump", "strip"]:
        links["bin/" + tool] = "bin/{}-{}".format(_GCC_TARGET, tool)
    for tool, program in {"as": "as", "ld": "ld.bfd", "ld.bfd": "ld.bfd"}.items():
        links["{}/bin/{}".format(_GCC_TARGET, tool)] = "bin/{}-{}".format(_GCC_TARGET, program)
    for folder in ["lib", _GCC_TARGET + "/lib"]:
        links[folder + "/libzstd.so.1"] = "lib/libzstd.so.1"

    # Rust's own lld links several times faster than GNU ld.
    links[_GCC_TARGET + "/bin/ld.lld"] = _RUST_TARGET + "/bin/rust-lld"
    links |= {_GCC_TARGET + "/" + file: file for file in _llvm_libraries(prefix)}
    for link, file in links.items():
        repository_ctx.symlink(prefix.get_child(file), "gcc/" + link)

def _link_sysroot(repository_ctx, prefix):
    sysroot = prefix.get_child(_GCC_TARGET, "sysroot")
    repository_ctx.symlink(sysroot.get_child("usr/include"), "sysroot/usr/include")
    for name in ["ld-linux-x86-64.so.2", "libc.so.6", "libm.so.6", "libmvec.so.1", "libpthread.so.0"]:
        repository_ctx.symlink(sysroot.get_child("lib64", name), "sysroot/usr/lib/" + name)
    for path in sysroot.get_child("usr/lib64").readdir():
        link = "sysroot/usr/lib/" + path.basename
        if path.basename in ["libc.so", "libm.so"]:
            # GNU ld takes a script's absolute paths from the machine when the script is a symlink.
            repository_ctx.file(link, repository_ctx.read(path).replace("/usr/lib64/", "").replace("/lib64/", ""), executable = False)
        elif path.basename.endswith((".o", ".so", "_nonshared.a")):
            repository_ctx.symlink(path, link)

def _host_repository_impl(repository_ctx):
    versions = {package["name"]: package["version"] for package in read_lock(repository_ctx)["conda"]["host"]}
    repository_ctx.report_progress("Fetching Rust {} and GCC {}".format(versions["rust"], versions["gcc_impl_linux-64"]))
    prefix = fetched_folder(repository_ctx, "conda.py", "host")
    _link_rust(repository_ctx, prefix)
    _link_gcc(repository_ctx, prefix, versions["gcc_impl_linux-64"])
    _link_sysroot(repository_ctx, prefix)
    repository_ctx.file("BUILD.bazel", load_line("//rules/private:host_toolchains.bzl", "host_toolchains") + call("host_toolchains"))

host_repository = repository_rule(implementation = _host_repository_impl)
