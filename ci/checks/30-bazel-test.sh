#!/usr/bin/env bash
# The README's two commands, on a PATH with an old Cargo and no micromamba. They build everything,
# and run every test that needs no GPU.
set -euo pipefail

if [[ -n ${CUKILN_QUICK:-} ]]; then
  # What Cargo's tests cannot show: the codegen cases, the rules, and the examples through every stage.
  exec tools/bazel test --noshow_progress --build_tests_only //tests/codegen/... //tests/rules/... //examples:all
fi

bare=$(mktemp -d)
trap 'rm -r "$bare"' EXIT
printf '#!/bin/sh\nexec %q "$@"\n' "$(python3 -c 'import sys; print(sys.executable)')" >"$bare/python3"
chmod +x "$bare/python3"
PATH=$bare:/usr/bin:/bin
PATH=$(tools/fetch conda old-rust)/bin:$PATH
if command -v micromamba || [[ $(cargo metadata --offline --format-version=1 2>&1) != *error* ]]; then
  echo "this PATH has micromamba, or a Cargo that can read the workspace" >&2
  exit 1
fi

# With a warm cache, Bazel would not run this step.
python3 tools/bootstrap/crates.py Cargo.toml >/dev/null
[[ $(tools/bazel run --noshow_progress //examples:vecadd) == *"[4.0, 6.0]"* ]]
tools/bazel test --noshow_progress //...
