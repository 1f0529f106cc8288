#!/usr/bin/env bash
# The codegen tests again, with the LLVM before and the one after the pinned Rust's.
set -euo pipefail

PATH=$(tools/fetch conda host)/bin:$PATH
llvm21=$(tools/fetch conda llvm21)
llvm23=$(tools/fetch conda llvm23)
cuda=$(tools/fetch cuda 13.4)/nvidia/cu13
status=0

cases_on() {
  tools/bazel test --noshow_progress --build_tests_only --test_tag_filters=codegen_case \
    --test_env=CUKILN_LLVM="$1" "$2"
}

if [[ $(cases_on /no-such-libLLVM //tests/codegen:tuning 2>/dev/null) != *no-such-libLLVM* ]]; then
  echo "error: the cases do not use the libLLVM that they are given" >&2
  exit 1
fi

echo "LLVM 23, on the pinned Rust's bitcode"
cases_on "$(echo "$llvm23"/lib/libLLVM.so.23.*)" //tests/codegen/... || status=1

echo "LLVM 21, on the bitcode of its own Rust"
tools/bazel build --noshow_progress //tests/codegen:codegen-test
tests/codegen/with-rust "$llvm21/bin/rustc" bazel-bin/tests/codegen/codegen-test \
  --libdevice "$cuda/nvvm/libdevice/libdevice.10.bc" --nvjitlink "$cuda/lib/libnvJitLink.so.13" \
  --ptxas "$cuda/bin/ptxas" || status=1

for llvm in "$llvm21"/lib/libLLVM.so.21.* "$llvm23"/lib/libLLVM.so.23.*; do
  echo "The catalog, on ${llvm##*/}"
  # `--workspace` gives the features that the Cargo check has built already.
  CUKILN_LLVM=$llvm cargo test --quiet --locked --workspace --test catalog || status=1
done
exit $status
