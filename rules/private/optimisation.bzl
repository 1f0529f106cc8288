"""How far each crate of cukiln's tools is optimised.

Bazel builds tools at opt-level 3, which would be most of a first build. The stages spend their time in
LLVM and the assembler, so most crates take longer to optimise than they will ever run.
"""

visibility("//rules/...")

UNOPTIMISED = ["-Copt-level=0", "-Cdebug-assertions=off"]

_LIGHTLY = ["-Copt-level=1", "-Clto=off"]

# Below 2, rustc takes generic code, such as that of a hash table, from the unoptimised crates.
_FULLY = ["-Copt-level=2", "-Clto=off"]

# A stage spends little time in these, or only in generic code of theirs that another crate compiles.
_BRIEF_CRATES = [
    "annotate-snippets",
    "anstyle",
    "autocfg",
    "cc",
    "clap",
    "clap_builder",
    "clap_lex",
    "find-msvc-tools",
    "generic-array",
    "getrandom",
    "hashbrown",
    "heck",
    "indexmap",
    "libc",
    "linux-raw-sys",
    "object",
    "proc-macro2",
    "quote",
    "rustix",
    "serde",
    "serde_core",
    "shlex",
    "strsim",
    "syn",
    "tempfile",
    "typenum",
    "unicode-width",
    "version_check",
]

# As in Cargo.toml's profile: these digest NVIDIA's libraries, which takes minutes unoptimised.
_DIGEST_CRATES = ["blake3", "sha2"]

_MEMBERS = {
    "cukiln-anchor": UNOPTIMISED,
    "cukiln-catalog": UNOPTIMISED,
    "cukiln-cli": UNOPTIMISED,
    "cukiln-codegen": UNOPTIMISED,
    "cukiln-compiler": _FULLY,
    "cukiln-digest": UNOPTIMISED,
    "cukiln-finalize": UNOPTIMISED,
    "cukiln-finalizer": UNOPTIMISED,
    "cukiln-formats": _LIGHTLY,
    "cukiln-io": UNOPTIMISED,
    "cukiln-macros": UNOPTIMISED,
    "cukiln-pack": UNOPTIMISED,
    "cukiln-packaging": _LIGHTLY,
    "cukiln-sidecar": UNOPTIMISED,
    "cukiln-toolkit": UNOPTIMISED,
    "cukiln-wheel": UNOPTIMISED,
    "cukiln-worker": UNOPTIMISED,
}

def _is_tool_impl(ctx):
    # Bazel keeps the option that says so to itself, and rules_rust too goes by this folder's name.
    return [config_common.FeatureFlagInfo(value = str("-exec" in ctx.bin_dir.path))]

is_tool = rule(implementation = _is_tool_impl)

def _in_tools(flags):
    """Users' programs link some of the same crates, and there those follow the user's settings."""
    return select({Label(":in_tools"): flags, "//conditions:default": []})

def third_party_flags(name, is_macro):
    """Returns the flags of a vendored crate."""
    if name in _DIGEST_CRATES:
        return ["-Copt-level=3"]
    return _in_tools(UNOPTIMISED if is_macro or name in _BRIEF_CRATES else _LIGHTLY)

def member_flags(name):
    """Returns the flags of a member of the workspace, by its package's name."""
    return _in_tools(_MEMBERS.get(name, []))
