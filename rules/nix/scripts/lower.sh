# shellcheck shell=sh disable=SC2154
lower() {
  flag=$fmaFlag
  ! grep -q '"fma":false' "$(dirname "$1")/crate.json" || flag=--no-fma
  cukiln-codegen lower --llvm "$llvm" --libdevice "$libdevice" --arch "$arch" ${flag:+"$flag"} \
    --shard "$1.bc" --shard-kernels "$1.kernels.json" --ptx "$2.ptx" --lowered "$2.lowered.json"
}
for_each_shard "$shards" .bc lower
