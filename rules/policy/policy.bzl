# What every build system must agree on. Bazel loads this file as Starlark, and cargo-cukiln and Nix
# read it as TOML, so it may hold only comments and `NAME = VALUE` with strings, integers and lists.

# Defaults and limits

# Cubins for sm_80 and sm_90, and PTX for later GPUs.
# buildifier: disable=module-docstring
DEFAULT_ARCHS = [
    "compute_80:sm_80",
    "compute_90:sm_90,compute_90",
]

# Of the switches `fma`, `line_info` and `panic_reports`. The two languages spell booleans differently.
ON_BY_DEFAULT = [
    "fma",
    "panic_reports",
]

MAX_SHARDS = 256

# The device pass, which is the host pass's rustc command with these changes

# Above opt-level 0, rustc's MIR passes copy a barrier into both arms of a branch. Each `-C` option
# here replaces the host pass's option of the same name.
DEVICE_FLAGS = [
    "-Copt-level=0",
    "-Cno-prepopulate-passes",
    "-Ccodegen-units=1",
    "-Csymbol-mangling-version=v0",
    "-Cdebug-assertions=off",
    "-Coverflow-checks=off",
    "--cap-lints=allow",
]

# The `-Cdebuginfo` of a kernel crate. Codegen reads a kernel's argument types from its debug info.
KERNEL_DEBUG_INFO = 2

# A crate among the `debug_crates` has that debug info too, and this last flag if its host pass checks overflow.
OVERFLOW_FLAG = "-Coverflow-checks=on"

# The `-C` options that it drops.
HOST_CODEGEN_OPTIONS = [
    "debuginfo",
    "embed-bitcode",
    "incremental",
    "instrument-coverage",
    "link-arg",
    "link-args",
    "linker",
    "linker-plugin-lto",
    "lto",
    "profile-generate",
    "profile-use",
    "split-debuginfo",
    "strip",
]

# The flags that it drops, each with its value.
HOST_FLAGS = [
    "--cap-lints",
    "--color",
    "--diagnostic-width",
    "--emit",
    "--error-format",
    "--json",
    "--out-dir",
    "-l",
    "-o",
]

# The flags that it drops, and that take no value.
HOST_SWITCHES = ["-O", "-g"]

# The other flags whose values a build system reads or rewrites.
KEPT_FLAGS = [
    "--codegen",
    "--crate-name",
    "--crate-type",
    "--extern",
    "--target",
    "-C",
    "-L",
]

# The variables that cukiln's macros read: the kernel crate's id, and whether this is the device pass.
# The macros and the library repeat them, as `option_env!` takes only a literal; no example runs if they differ.
ANCHOR_VARIABLE = "CUKILN_ANCHOR"
DEVICE_PASS_VARIABLE = "CUKILN_DEVICE_PASS"

# The stages' files

# From extract.
INSTANCES_FILE = "instances.json"
SHARD_BITCODE_SUFFIX = ".bc"
SHARD_KERNELS_SUFFIX = ".kernels.json"

# From lower, beside the PTX.
LOWERED_SUFFIX = ".lowered.json"

# From finalize, beside the image.
RECORD_SUFFIX = ".json"

# From lower and finalize: their errors and warnings, which a later step shows at the user's lines.
COMPLAINTS_SUFFIX = ".complaints.json"

# From pack.
BUNDLE_FILE = "bundle.oxart"
MANIFEST_FILE = "bundle.manifest.json"

# What `cargo cukiln` and Nix's stages hand each other for a kernel crate, besides extract's files:
# its id as text, a file that exists where `lower` needs `--no-fma`, the finalizer's arguments for
# its C++, PTX and IR, and the anchor's archive.
CRATE_ID_FILE = "crate.id"
NO_FMA_FILE = "no-fma"
LINK_ARGUMENTS_FILE = "link.arguments"
ANCHOR_FILE = "anchor.a"

# The extensions by which the finalizer knows a module and its sidecars. They belong to those file
# formats, so a test of cargo-cukiln holds these lists to what the stages read and write.
MODULE_EXTENSIONS = ["cu", "cubin", "fatbin", "ll", "ltoir", "ptx"]
SIDECAR_EXTENSIONS = ["kernels", "options", "target"]
