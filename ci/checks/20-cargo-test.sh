#!/usr/bin/env bash
# Clippy and the tests under Cargo, with the pinned Rust. Some tests need Cargo or a C compiler.
set -euo pipefail

PATH=$(tools/fetch conda host)/bin:$PATH
cargo clippy --quiet --locked --workspace --all-targets -- -D warnings
cargo test --quiet --locked --workspace
CARGO_PROFILE_DEV_PANIC=abort cargo run --locked --quiet -p safety-test --bin panic_abort
