# shellcheck shell=sh disable=SC2154
lower() {
  flag=--no-fma
  if [ -n "$fma" ] && [ ! -e "${1%/*}/$NO_FMA_FILE" ]; then flag=; fi
  cukiln-codegen lower --llvm "$llvm" --libdevice "$libdevice" --arch "$arch" ${flag:+"$flag"} \
    --shard "$1$SHARD_BITCODE_SUFFIX" --shard-kernels "$1$SHARD_KERNELS_SUFFIX" \
    --ptx "$2.ptx" --lowered "$2$LOWERED_SUFFIX" --complaints "$2$COMPLAINTS_SUFFIX"
}
for_each_shard "$shards" "$SHARD_BITCODE_SUFFIX" lower
