# shellcheck shell=sh disable=SC2154
# Writes the image $2 of the crate that was extracted to $1. The other arguments are the finalizer's.
finalize() (
  extracted=$1 image=$2
  shift 2
  if [ -f "$extracted/$LINK_ARGUMENTS_FILE" ]; then
    [ -n "$fma" ] && [ ! -e "$extracted/$NO_FMA_FILE" ] || set -- "$@" --no-fma
    for nvrtc in "$toolkit"/lib/libnvrtc.so.*; do break; done
    for nvvm in "$toolkit"/lib/libnvvm.so*; do break; done
    set -- "$@" --nvrtc "$nvrtc" --nvvm "$nvvm" --libdevice "$toolkit/lib/libdevice.10.bc"
    {
      read -r folder
      while IFS= read -r argument; do set -- "$@" "$argument"; done
    } <"$extracted/$LINK_ARGUMENTS_FILE"
    cd "$extracted/$folder" || exit
  fi
  cukiln-finalize --nvjitlink "$nvjitlink" --arch "$arch" \
    ${ptxas:+"--ptxas=$ptxas"} ${ptxasDigest:+"--ptxas-digest=$ptxasDigest"} \
    --output "$image.image" --record "$image$RECORD_SUFFIX" --complaints "$image$COMPLAINTS_SUFFIX" "$@"
)

finalize_shard() {
  finalize "$shards/$(basename "${1%/*}")" "$2" --lowered "$1$LOWERED_SUFFIX" "$1.ptx"
}
for_each_shard "$modules" .ptx finalize_shard

# A bundle with no Rust has no shard.
for crate in "$shards"/*; do
  [ ! -d "$crate" ] || [ -e "$crate/0$SHARD_KERNELS_SUFFIX" ] || finalize "$crate" "$out/${crate##*/}/0"
done
