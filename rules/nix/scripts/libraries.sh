# shellcheck shell=sh disable=SC2154
# One folder that serves as a toolkit, with libLLVM under a name that has no version.
mkdir "$out"
ls -L "$nvjitlink" "$libdevice" ${ptxas:+"$ptxas"} "$llvm" >/dev/null
ln -s "$nvjitlink" "$libdevice" "$out"
[ -z "$ptxas" ] || ln -s "$ptxas" "$out/ptxas"
ln -s "$llvm" "$out/libLLVM.so"
