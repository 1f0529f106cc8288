"""The targets of the repository that holds the pinned Rust and C toolchains."""

load("@rules_cc//cc:action_names.bzl", "ACTION_NAMES")
load("@rules_cc//cc:cc_toolchain_config_lib.bzl", "feature", "flag_group", "flag_set", "tool_path", "with_feature_set")
load("@rules_cc//cc/common:cc_common.bzl", "cc_common")
load("@rules_cc//cc/toolchains:cc_toolchain.bzl", "cc_toolchain")
load("@rules_rust//rust:toolchain.bzl", "rust_stdlib_filegroup", "rust_toolchain")

_TRIPLE = "x86_64-unknown-linux-gnu"

_COMPILE = [
    ACTION_NAMES.assemble,
    ACTION_NAMES.c_compile,
    ACTION_NAMES.cpp_compile,
    ACTION_NAMES.linkstamp_compile,
    ACTION_NAMES.preprocess_assemble,
]

_LINK = [
    ACTION_NAMES.cpp_link_dynamic_library,
    ACTION_NAMES.cpp_link_executable,
    ACTION_NAMES.cpp_link_nodeps_dynamic_library,
]

def _flags(actions, flags, mode = None):
    return flag_set(
        actions = actions,
        flag_groups = [flag_group(flags = flags)],
        with_features = [with_feature_set(features = [mode])] if mode else [],
    )

def _gcc_config_impl(ctx):
    return cc_common.create_cc_toolchain_config_info(
        ctx = ctx,
        toolchain_identifier = "cukiln-gcc",
        compiler = "gcc",
        target_cpu = "k8",
        target_libc = "glibc-2.28",
        target_system_name = _TRIPLE,
        builtin_sysroot = ctx.label.workspace_root + "/sysroot",
        tool_paths = [
            tool_path(name = name, path = "gcc/bin/" + program)
            for name, program in {
                "ar": "ar",
                "cpp": "gcc",
                "gcc": "gcc",
                "ld": "gcc",
                "nm": "nm",
                "objcopy": "objcopy",
                "objdump": "objdump",
                "strip": "strip",
            }.items()
        ],
        features = [
            feature(name = "dbg"),
            feature(name = "opt"),
            feature(name = "supports_pic", enabled = True),
            feature(name = "hermetic", enabled = True, flag_sets = [
                # GCC must find its parts beside the sandbox's symlink to it, by relative paths.
                _flags(_COMPILE + _LINK, ["-no-canonical-prefixes"]),
                _flags(_COMPILE, ["-fno-canonical-system-headers", "-ffile-prefix-map=/proc/self/cwd=."]),
                _flags(_COMPILE, ["-g"], mode = "dbg"),
                _flags(_COMPILE, ["-O2", "-DNDEBUG", "-ffunction-sections", "-fdata-sections"], mode = "opt"),
                _flags(_LINK, ["-fuse-ld=lld", "-fno-use-linker-plugin", "-Wl,-z,relro,-z,now"]),
                _flags(_LINK, ["-Wl,--gc-sections"], mode = "opt"),
            ]),
            # Linked statically, as a machine with glibc 2.28 has an older libstdc++.
            feature(name = "default_link_libs", enabled = True, flag_sets = [_flags(_LINK, ["-l:libstdc++.a", "-lm"])]),
        ],
    )

_gcc_config = rule(implementation = _gcc_config_impl)

def _gcc():
    native.filegroup(name = "binutils", srcs = native.glob(["gcc/bin/*", "gcc/lib/*.so.*"]))

    # These are inputs of every rustc action, so they leave out the headers and the compilers.
    native.filegroup(name = "linker_files", srcs = native.glob([
        "gcc/*/bin/ld*",
        "gcc/*/lib/*",
        "gcc/bin/gcc",
        "gcc/lib/gcc/*/*/*",
        "gcc/libexec/**/collect2",
        "sysroot/usr/lib/*",
    ]))
    native.filegroup(name = "all_files", srcs = native.glob(["gcc/**", "sysroot/**"]))
    native.filegroup(name = "no_files")
    _gcc_config(name = "gcc_config")
    cc_toolchain(
        name = "cc",
        all_files = ":all_files",
        ar_files = ":binutils",
        as_files = ":all_files",
        compiler_files = ":all_files",
        dwp_files = ":no_files",
        linker_files = ":linker_files",
        objcopy_files = ":binutils",
        strip_files = ":binutils",
        toolchain_config = ":gcc_config",
        visibility = ["//visibility:public"],
    )

def _rust():
    target = "lib/rustlib/" + _TRIPLE
    native.filegroup(name = "rustc_lib", srcs = native.glob(["lib/*.so*"]))
    rust_stdlib_filegroup(name = "rust_std", srcs = native.glob([target + "/lib/*.rlib", target + "/lib/*.rmeta"]))
    rust_toolchain(
        name = "rust",
        binary_ext = "",
        default_edition = "2024",
        dylib_ext = ".so",
        exec_triple = _TRIPLE,
        rust_doc = "bin/rustdoc",
        rust_std = ":rust_std",
        rustc = "bin/rustc",
        rustc_lib = ":rustc_lib",
        staticlib_ext = ".a",
        stdlib_linkflags = ["-ldl", "-lpthread"],
        target_triple = _TRIPLE,
        visibility = ["//visibility:public"],
    )

# buildifier: disable=unnamed-macro
def host_toolchains():
    """Declares the toolchains `cc` and `rust`."""
    _gcc()
    _rust()
