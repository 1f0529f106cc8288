# shellcheck shell=sh disable=SC2154
enter_workspace
cargo_cukiln_build --emit-shards ../unused
tar -cf "$out" -C .. target
