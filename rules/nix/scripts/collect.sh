# shellcheck shell=sh disable=SC2154,SC2086
mkdir "$out"
ln -s $results "$out"
