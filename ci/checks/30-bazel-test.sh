#!/usr/bin/env bash
# Builds everything, and runs every test that needs no GPU.
set -euo pipefail

targets=(//...)
if [[ -n ${CUKILN_QUICK:-} ]]; then
  # What Cargo's tests cannot show: the codegen cases, the rules, and the examples through every stage.
  targets=(--build_tests_only //tests/codegen/... //tests/rules/... //examples:all)
fi
tools/bazel test --noshow_progress "${targets[@]}"
