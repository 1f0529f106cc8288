#!/usr/bin/env bash
# usage: pack_tests.sh ARCHIVE TOP_FOLDER STRIP [FILE PLACE]...
set -euo pipefail

archive=$1 top=$2 strip=$3
shift 3
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
umask 022

while (($#)); do
  place=$stage/$top/$2
  mkdir -p "${place%/*}"
  cp -RL --no-preserve=mode "$1" "$place"
  if [[ -f $1 && -x $1 ]]; then
    chmod +x "$place"
    # Scripts and cubins are executable too; only host code has this ELF magic and machine.
    if [[ $(od -An -tx1 -N20 -w20 "$1") == " 7f 45 4c 46 "*" 3e 00" ]]; then
      "$strip" "$place"
    fi
  fi
  shift 2
done
# The programs share most of their code, which a dictionary of several programs finds.
tar --create --sort=name --mtime=@0 --owner=0 --group=0 --numeric-owner --directory "$stage" -- "$top" |
  xz --threads=1 --lzma2=preset=1,dict=32MiB >"$archive"
