# shellcheck shell=sh disable=SC2154
mkdir -p "$(dirname "$out/$path")"
ln -s "$file" "$out/$path"
