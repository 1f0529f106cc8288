# shellcheck shell=sh disable=SC2154
sidecar() {
  cp "$1$LOWERED_SUFFIX" "$(dirname "$2")"
  cukiln-sidecar --lowered "$1$LOWERED_SUFFIX" --arch "$arch" --module "$2.ptx" --copy-from "$1.ptx"
}
for_each_shard "$lowered" .ptx sidecar
