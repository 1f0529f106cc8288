#!/usr/bin/env bash
# The codegen tests again, with the LLVM before and after the pinned Rust's. Both read its bitcode.
set -euo pipefail

PATH=$(tools/fetch conda host)/bin:$PATH
cases() {
  tools/bazel test --noshow_progress --build_tests_only --test_tag_filters=codegen_case \
    --test_env=CUKILN_LLVM="$1" "${@:2}"
}

if ! grep -q no-such-libLLVM < <(cases /no-such-libLLVM //tests/codegen:tuning 2>/dev/null); then
  echo "error: the cases do not use the libLLVM that they are given" >&2
  exit 1
fi

status=0
for major in 21 23; do
  echo "LLVM $major"
  llvm=$(echo "$(tools/fetch conda "llvm$major")/lib/libLLVM.so.$major."*)
  cases "$llvm" //tests/codegen/... || status=1
  # With the features that the workspace's own tests were built with, so that nothing is compiled.
  CUKILN_LLVM=$llvm cargo test --quiet --locked --workspace --test catalog || status=1
done
exit $status
