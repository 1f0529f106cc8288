"""The macros that compile a crate for the host and for GPUs."""

load("@rules_rust//rust:defs.bzl", "rust_binary", "rust_library", "rust_test")
load("//rules/policy:policy.bzl", "ANCHOR_VARIABLE")
load(":check.bzl", "check")
load(":cuda_crate.bzl", "cuda_binary", "cuda_library")
load(":device_code.bzl", "device_code", "traced_shards")
load(":program_test.bzl", "TEST_ATTRIBUTES", "cuda_program_test")
load(":providers.bzl", "crate_id")

visibility("//rules/...")

_DEVICE_ATTRIBUTES = ["archs", "device_deps", "needs_cc", "shards"]
_SHARED_ATTRIBUTES = ["compatible_with", "exec_compatible_with", "tags", "target_compatible_with", "testonly"]
_PRIVATE = ["//visibility:private"]

def _take(kwargs, names):
    return {name: kwargs.pop(name) for name in names if name in kwargs}

def shared_attributes(kwargs):
    """Returns those of a macro's attributes that all of its targets have."""
    return _take(dict(kwargs), _SHARED_ATTRIBUTES)

def _tagged(attributes, *tags):
    return attributes | {"tags": depset(attributes.get("tags", []) + list(tags)).to_list()}

def _offered(attributes):
    """Tags a target that forwards another's crate, so that Clippy's and rustfmt's aspects do not visit that crate twice."""
    return _tagged(attributes, "no-clippy", "no-rustfmt")

def _declare_device_code(name, kwargs):
    """Declares the stages for the crate `NAME.crate`.

    Returns:
        The attributes for rules_rust, and those that every target of the macro shares.
    """
    if "platform" in kwargs:
        fail("`platform` would change the host pass alone; use --platforms, or a transition on " + name)
    shared = _take(kwargs, _SHARED_ATTRIBUTES)
    helper = _tagged(shared, "manual") | {"visibility": kwargs.get("visibility")}
    stages = _take(kwargs, _DEVICE_ATTRIBUTES) | helper | {"crate": name + ".crate", "crate_id": crate_id(name)}
    device_code(name = name + ".device", **stages)
    traced_shards(name = name + ".traced", **(stages | {"visibility": _PRIVATE}))
    check(name = name + ".check", shards = name + ".traced", **helper)

    rust = kwargs | shared | {"visibility": _PRIVATE}
    rust["rustc_env"] = {"CARGO_PKG_NAME": name} | rust.get("rustc_env", {}) | {ANCHOR_VARIABLE: crate_id(name).replace("$", "$$")}
    rust["rustc_env_files"] = rust.get("rustc_env_files", []) + [Label("//rules/private:hash_seed_env")]
    rust.setdefault("crate_name", name.replace("-", "_").replace("/", "_"))

    # Bazel refuses a label that is listed twice. This alias lets a user list //crates/cukiln too.
    rust["deps"] = rust.get("deps", []) + [Label("//rules/private:runtime")]
    return rust, shared | {"visibility": kwargs.get("visibility")}

def _declare_program(rule, name, rust):
    """Declares a program twice, as it links an anchor that is made from its own device pass.

    `NAME.crate` has no anchor and only gives the device pass its flags. `NAME.linked` is the program.
    """
    rule(name = name + ".crate", **_tagged(rust, "manual"))
    rule(name = name + ".linked", **(rust | {"deps": rust["deps"] + [name + ".device"]}))
    return {"crate": name + ".crate", "device_code": name + ".device", "linked": name + ".linked"}

def cuda_rust_library(name, **kwargs):
    """A `rust_library` whose kernels are finalized once and linked into whatever uses it.

    Use it for a crate that defines a kernel, or instantiates a generic one. It adds the `cukiln`
    crate to `deps`, and also declares `NAME.device` and `NAME.check`.

    Args:
        name: The target's name.
        **kwargs: Those of `rust_library` except `platform`, and these:

            - `archs`: a list of [groups](bazel.md#archs) such as `compute_80:sm_80,sm_86`, in place of the `archs` flag.
            - `device_deps`: `cuda_device_library` targets that define the crate's `#[device]` extern functions.
            - `needs_cc`: the lowest compute capability that the kernels claim, such as `"8.0"` or `"9.0a"`. The build checks it.
            - `shards`: splits the kernels into 1 to 256 parts, each with [its own actions](bazel.md#shards). By default their number follows the kernels'.
    """
    rust, shared = _declare_device_code(name, kwargs)
    rust_library(name = name + ".crate", **rust)
    cuda_library(name = name, crate = name + ".crate", device_code = name + ".device", **_offered(shared))

def cuda_rust_binary(name, **kwargs):
    """A `rust_binary` with kernels, verified after it is linked.

    Args:
        name: The target's name.
        **kwargs: Those of `rust_binary` except `platform`, and those that `cuda_rust_library` adds.
    """
    own = _take(kwargs, ["args", "binary_name"]) | {"data": kwargs.get("data")}
    rust, shared = _declare_device_code(name, kwargs)
    cuda_binary(name = name, **(_declare_program(rust_binary, name, rust) | own | _offered(shared)))

def cuda_rust_test(name, **kwargs):
    """A `rust_test` with kernels: one binary, run on the CPU executor and on each arch.

    Args:
        name: The name of the suite of those tests.
        **kwargs: Those of `rust_test` except `platform`, those that `cuda_rust_library` adds, and `cpu`
            as in `cuda_program_test`.
    """
    test = _take(kwargs, TEST_ATTRIBUTES + ["cpu"]) | {key: kwargs[key] for key in ["archs", "data", "needs_cc"] if key in kwargs}
    rust, shared = _declare_device_code(name, kwargs | {"testonly": True})
    program = _declare_program(rust_test, name, _tagged(rust, "manual"))
    cuda_binary(name = name + ".binary", **(program | _offered(_tagged(shared, "manual"))))
    cuda_program_test(name = name, binary = name + ".binary", **(test | shared))
