# shellcheck shell=sh disable=SC2154
mkdir -p "$out/lib"
ln -s "$llvm" "$out/lib/libLLVM.so.22.1"
