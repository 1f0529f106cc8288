# shellcheck shell=sh disable=SC2154
# Makes a program of conda-forge's run in the sandbox.
install -D "$program" "$out/bin/$name"
patchelf --set-interpreter "$runtime/lib/ld-linux-x86-64.so.2" --set-rpath "$runtime/lib" "$out/bin/$name"
