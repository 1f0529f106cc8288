# shellcheck shell=bash disable=SC2154
# A shell and the basic commands, given the loader that lies among them.
loader=lib/ld-linux-x86-64.so.2
unpatched() {
  "$files/$loader" --library-path "$files/lib" "$files/bin/$1" "${@:2}"
}
unpatched cp -R "$files" "$out"
unpatched chmod -R u+w "$out"
unpatched ln -sf bash "$out/bin/sh"
for program in "$out"/bin/*; do
  if [[ ! -L $program ]] && unpatched patchelf --print-interpreter "$program" &>/dev/null; then
    unpatched patchelf --set-interpreter "$out/$loader" --force-rpath --set-rpath "$out/lib" "$program"
  fi
done
