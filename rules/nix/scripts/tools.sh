# shellcheck shell=sh disable=SC2154
enter_workspace
# The tools spend their time in LLVM and the assembler. rules/private/optimisation.bzl has the same three exceptions.
CARGO_PROFILE_RELEASE_OPT_LEVEL=1 CARGO_PROFILE_RELEASE_LTO=off cargo build --locked --release \
  --config profile.release.package.cukiln-compiler.opt-level=2 \
  --config profile.release.package.blake3.opt-level=3 --config profile.release.package.sha2.opt-level=3 \
  --package cargo-cukiln --package cukiln-cli --package cukiln-codegen \
  --package cukiln-sidecar --package cukiln-finalize --package cukiln-pack --package cukiln-anchor --package cukiln-wheel
install_programs "$CARGO_TARGET_DIR/release"
