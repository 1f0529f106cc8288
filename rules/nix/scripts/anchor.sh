# shellcheck shell=sh disable=SC2154
anchor() {
  cukiln-anchor --bundle "$1/$BUNDLE_FILE" --manifest "$1/$MANIFEST_FILE" \
    --instances "$instances/${1##*/}.json" --archive "$2/$ANCHOR_FILE"
}
for_each_crate "$bundles" anchor
