# shellcheck shell=sh disable=SC2154
enter_workspace
# This also runs `cukiln verify` on each program.
cargo_cukiln_build --link-anchors "$anchors"
case $profile in
  dev | test) profile=debug ;;
  bench) profile=release ;;
esac
install_programs "$CARGO_TARGET_DIR/cukiln/$(rustc --print host-tuple)/$profile"
