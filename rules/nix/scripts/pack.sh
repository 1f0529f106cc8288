# shellcheck shell=sh disable=SC2154
pack() {
  id=$(cat "$1/$CRATE_ID_FILE")
  folder=$2
  set --
  for arch in $images; do
    for image in "$arch/${folder##*/}"/*.image; do
      set -- "$@" --image "$image" --record "${image%.image}$RECORD_SUFFIX"
    done
  done
  cukiln-pack --name "$id" --bundle "$folder/$BUNDLE_FILE" --manifest "$folder/$MANIFEST_FILE" "$@"
}
for_each_crate "$shards" pack
