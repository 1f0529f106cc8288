# shellcheck shell=sh disable=SC2154
install -D "$file" "$out/$path"
