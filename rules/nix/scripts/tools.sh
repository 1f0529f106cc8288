# shellcheck shell=sh disable=SC2154
enter_workspace
cargo build --locked --release --package cargo-cukiln --package cukiln-cli --package cukiln-codegen \
  --package cukiln-sidecar --package cukiln-finalize --package cukiln-pack --package cukiln-anchor --package cukiln-wheel
install_programs "$CARGO_TARGET_DIR/release"
