# shellcheck shell=sh disable=SC2154
pack() {
  id=$(sed 's/.*"id":"\([^"]*\)".*/\1/' "$1crate.json")
  folder=$2
  set --
  for arch in $images; do
    for image in "$arch/$(basename "$folder")"/*.image; do
      set -- "$@" --image "$image" --record "${image%.image}.json"
    done
  done
  cukiln-pack --name "$id" --bundle "$folder/bundle.oxart" --manifest "$folder/bundle.manifest.json" "$@"
}
for_each_shard "$shards" crate.json pack
