# shellcheck shell=sh disable=SC2154
finalize() {
  cukiln-finalize --nvjitlink "$nvjitlink" --arch "$arch" --lowered "$1$LOWERED_SUFFIX" \
    ${ptxas:+"--ptxas=$ptxas"} ${ptxasDigest:+"--ptxas-digest=$ptxasDigest"} \
    --output "$2.image" --record "$2$RECORD_SUFFIX" "$1.ptx"
}
for_each_shard "$modules" .ptx finalize
