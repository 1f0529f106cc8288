# shellcheck shell=sh disable=SC2154
# A C library in the two outputs that nixpkgs would give it.
mkdir -p "$out/lib" "$dev/lib/pkgconfig"
echo 'int answer(void) { return 42; }' | cc -shared -fPIC -x c -o "$out/lib/libanswer.so" -
printf 'Name: answer\nDescription:\nVersion: 1\nLibs: -L%s/lib -lanswer\n' "$out" >"$dev/lib/pkgconfig/answer.pc"
