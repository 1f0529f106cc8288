#!/usr/bin/env bash
# Builds everything, and runs every test that needs no GPU.
set -euo pipefail

tools/bazel test --noshow_progress //...
