"""How far each crate of cukiln's tools is optimised.

Bazel builds tools at opt-level 3, which would be most of a first build. The stages spend their time in
LLVM and the assembler, so most crates take longer to optimise than they will ever run.
"""

visibility("//rules/...")

UNOPTIMISED = ["-Copt-level=0", "-Cdebug-assertions=off"]

_LIGHTLY = ["-Copt-level=1", "-Clto=off"]

# Below 2, rustc takes generic code, such as that of a hash table, from the unoptimised crates.
_FULLY = ["-Copt-level=2", "-Clto=off"]

# No program of a user's links any of these.
_BRIEF_CRATES = [
    "annotate-snippets",
    "anstyle",
    "autocfg",
    "cc",
    "clap",
    "clap_builder",
    "clap_lex",
    "find-msvc-tools",
    "heck",
    "proc-macro2",
    "quote",
    "shlex",
    "strsim",
    "syn",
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
    "cukiln-macros": UNOPTIMISED,
    "cukiln-pack": UNOPTIMISED,
    "cukiln-packaging": _LIGHTLY,
    "cukiln-sidecar": UNOPTIMISED,
    "cukiln-toolkit": UNOPTIMISED,
    "cukiln-worker": UNOPTIMISED,
}

def third_party_flags(name, is_macro):
    """Returns the flags of a vendored crate."""
    if is_macro or name in _BRIEF_CRATES:
        return UNOPTIMISED
    return ["-Copt-level=3"] if name in _DIGEST_CRATES else []

def member_flags(name):
    """Returns the flags of a member of the workspace, by its package's name."""
    return select({Label(":optimised"): _MEMBERS.get(name, []), "//conditions:default": []})
