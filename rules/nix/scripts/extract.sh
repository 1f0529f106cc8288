# shellcheck shell=sh disable=SC2154
enter_workspace
mkdir "$out" "$instances"
cargo_cukiln_build --emit-shards "$out"
for crate in "$out"/*/; do
  [ -f "$crate/$INSTANCES_FILE" ] || continue
  mv "$crate/$INSTANCES_FILE" "$instances/$(basename "$crate").json"
done
