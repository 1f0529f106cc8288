# shellcheck shell=sh disable=SC2154
anchor() {
  # A bundle of C++, PTX or IR alone has none.
  ids=$instances/${1##*/}.json
  [ -f "$ids" ] || ids=
  cukiln-anchor --bundle "$1/$BUNDLE_FILE" --manifest "$1/$MANIFEST_FILE" \
    ${ids:+"--instances=$ids"} --archive "$2/$ANCHOR_FILE"
}
for_each_crate "$bundles" anchor
