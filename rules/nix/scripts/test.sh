# shellcheck shell=sh disable=SC2154
"$program" >"$out"
