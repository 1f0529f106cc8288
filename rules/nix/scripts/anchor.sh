# shellcheck shell=sh disable=SC2154
anchor() {
  cukiln-anchor --bundle "$1.oxart" --manifest "$1.manifest.json" \
    --instances "$instances/$(basename "$(dirname "$1")").json" --archive "$(dirname "$2")/anchor.a"
}
for_each_shard "$bundles" .oxart anchor
