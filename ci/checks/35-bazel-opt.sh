#!/usr/bin/env bash
# The crate shapes and the ways of linking again, optimised.
set -euo pipefail

tools/bazel test --noshow_progress --compilation_mode=opt --build_tests_only //examples/shapes/... //tests/linking/...
