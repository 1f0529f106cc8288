# shellcheck shell=sh disable=SC2154,SC2086
mkdir -p "$out/bin" "$out/lib" "$out/include"
ls -L "$nvjitlink" "$libdevice" ${ptxas:+"$ptxas"} "$llvm" >/dev/null
ln -s "$nvjitlink" "$libdevice" "$out/lib"
[ -z "$ptxas" ] || ln -s "$ptxas" "$out/bin/ptxas"
# For the development shell, under a name that has no version.
ln -s "$llvm" "$out/lib/libLLVM.so"
for folder in $libraries; do
  find -H "$folder" -name stubs -prune -o \( -name 'libnvrtc*.so.*' -o -name 'libnvvm.so*' \) -exec ln -sf {} "$out/lib" \;
done
for folder in $headers; do
  [ ! -d "$folder" ] || cp -Rsf --no-preserve=mode "$folder/." "$out/include"
done
