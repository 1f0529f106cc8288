# shellcheck shell=sh disable=SC2154,SC2086
# The crates of a Cargo.lock, as `cargo vendor` lays them out.
mkdir "$out"
printf '%s\n' $crates | while IFS=: read -r folder checksum archive; do
  tar -xzf "$archive" -C "$out"
  printf '{"files":{},"package":"%s"}' "$checksum" >"$out/$folder/.cargo-checksum.json"
done
