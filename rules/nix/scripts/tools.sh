# shellcheck shell=sh disable=SC2154
enter_workspace
# Their time goes to LLVM, NVIDIA's libraries and the digests, which this profile optimises.
CARGO_PROFILE_DEV_DEBUG=false cargo build --locked --package cargo-cukiln --package cukiln-cli --package cukiln-codegen \
  --package cukiln-sidecar --package cukiln-finalize --package cukiln-pack --package cukiln-anchor
install_programs "$CARGO_TARGET_DIR/debug"
