#!/usr/bin/env bash
# Under Cargo, a macro that walks a HashSet builds, and one that crosses closures or types is refused.
set -euo pipefail

PATH=$(tools/fetch conda host)/bin:$PATH
# `--workspace` selects the features with which the Cargo check has built the crates already.
cargo build --quiet --locked --workspace --bin cargo-cukiln
cukiln() {
  "${CARGO_TARGET_DIR:-target}/debug/cargo-cukiln" cukiln "$@" --quiet -p macro-order-test --arch sm_90
}

MACRO_ORDER_COUNTER=$(mktemp)
export MACRO_ORDER_COUNTER
trap 'rm "$MACRO_ORDER_COUNTER"' EXIT

cukiln run --features from-dependency
for feature in crossed-closures crossed-types crossed-sometimes crossed-in-dependency; do
  if log=$(cukiln build --features "$feature" 2>&1); then
    echo "the build with $feature passed" >&2
    exit 1
  fi
  if [[ $log != *"a procedural macro does not expand the same way"* ]]; then
    echo "$log" >&2
    exit 1
  fi
done
