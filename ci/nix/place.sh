# shellcheck shell=sh disable=SC2154,SC2086
# $links is pairs of a path in the output and the file that goes there.
set -- $links
while [ $# -gt 0 ]; do
  mkdir -p "$(dirname "$out/$1")"
  ln -s "$2" "$out/$1"
  shift 2
done
