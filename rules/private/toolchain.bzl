"""The CUDA toolchain: the libraries and the assembler that turn IR and PTX into cubins."""

visibility("//rules/...")

TOOLCHAIN_TYPE = Label("//rules:toolchain_type")

def _cuda_toolchain_impl(ctx):
    return [platform_common.ToolchainInfo(
        archs = ctx.attr.archs,
        headers = depset(ctx.files.headers),
        libdevice = ctx.file.libdevice,
        nvjitlink = ctx.file.nvjitlink,
        nvrtc = ctx.file.nvrtc,
        nvrtc_builtins = ctx.file.nvrtc_builtins,
        nvvm = ctx.file.nvvm,
        ptxas = ctx.file.ptxas,
        version = ctx.attr.version,
    )]

def _file(doc, mandatory = True):
    return attr.label(doc = doc, allow_single_file = True, cfg = "exec", mandatory = mandatory)

cuda_toolchain = rule(
    doc = "Describes a CUDA toolkit, for a `toolchain` of the type `@cukiln//rules:toolchain_type`.",
    implementation = _cuda_toolchain_impl,
    attrs = {
        "archs": attr.string_list(doc = "Each `sm_` arch that it assembles.", mandatory = True),
        "headers": attr.label_list(doc = "CUDA's headers, in `include` beside the folder of `nvrtc`.", allow_files = True, cfg = "exec"),
        "libdevice": _file("`libdevice.10.bc`."),
        "nvjitlink": _file("The nvJitLink library."),
        "nvrtc": _file("The NVRTC library."),
        "nvrtc_builtins": _file("The library that NVRTC loads from its own folder."),
        "nvvm": _file("The libNVVM library."),
        "ptxas": _file("The assembler, for modules that need no link. Without it nvJitLink takes those too.", mandatory = False),
        "version": attr.string(doc = "Its release, for messages.", mandatory = True),
    },
)
