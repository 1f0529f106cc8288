# shellcheck shell=sh disable=SC2154
# ptxas names a loader that the sandbox lacks. A wrapper, unlike patchelf, leaves NVIDIA's file and
# so its digest as Bazel and Cargo record it.
mkdir "$out"
cat >"$out/ptxas" <<END
#!$PATH/sh
exec $runtime/lib/ld-linux-x86-64.so.2 --library-path $runtime/lib $ptxas "\$@"
END
chmod +x "$out/ptxas"
sha256sum "$ptxas" | head -c 64 >"$out/sha256"
