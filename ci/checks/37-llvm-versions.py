#!/usr/bin/env python3
"""The codegen tests again, with the LLVM before and the one after the pinned Rust's."""

from pathlib import Path

import conda
import cuda
import store
from harness import ROOT, Workspace, claim, main, with_pinned_rust

HERE = Workspace()


def cases_on(llvm: str | Path, targets: str) -> list[str]:
    """Bazel's arguments that run the codegen cases with another libLLVM."""
    return ["test", "--build_tests_only", "--test_tag_filters=codegen_case", f"--test_env=CUKILN_LLVM={llvm}", targets]


def check() -> None:
    libraries = {major: next(conda.prefix(f"llvm{major}").glob(f"lib/libLLVM.so.{major}.*")) for major in (21, 23)}
    with claim("the cases use the libLLVM that they are given"):
        HERE.refuses(cases_on("/no-such-libLLVM", "//tests/codegen:tuning"), "no-such-libLLVM")
    with claim("they pass with LLVM 23, on the pinned Rust's bitcode"):
        HERE.bazel(*cases_on(libraries[23], "//tests/codegen/..."))
    with claim("they pass with LLVM 21, on the bitcode of its own Rust"):
        [runner] = HERE.files("//tests/codegen:codegen-test")
        toolkit = [f"--{role}={cuda.default_file(role)}" for role in ("libdevice", "nvjitlink", "ptxas")]
        rustc = conda.prefix("llvm21") / "bin/rustc"
        store.run(ROOT / "tests/codegen/with-rust", rustc, runner, *toolkit, cwd=ROOT, env=with_pinned_rust())
    for major, library in libraries.items():
        with claim(f"the catalog holds with LLVM {major}"):
            # `--workspace` selects the features with which the Cargo check has built the crates already.
            test = ["cargo", "test", "--quiet", "--locked", "--workspace", "--test", "catalog"]
            store.run(*test, cwd=ROOT, env=with_pinned_rust() | {"CUKILN_LLVM": str(library)})


if __name__ == "__main__":
    main(check)
