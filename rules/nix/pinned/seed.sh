# shellcheck shell=sh disable=SC2154
# A shell, the basic commands, unzip, zstd and patchelf, from one static program and Debian's packages.
"$busybox/bin/busybox" mkdir -p "$out/bin" "$out/root"
"$busybox/bin/busybox" --install -s "$out/bin"
export PATH="$out/bin"
for deb in $debs; do
  ar p "$deb" data.tar.xz | tar -xJ -C "$out/root"
done
libraries=$out/root/usr/lib/x86_64-linux-gnu
# BusyBox cannot read the zip64 of conda packages.
rm "$out/bin/unzip"
for program in patchelf unzip zstd; do
  printf '#!%s\nexec %s --library-path %s %s "$@"\n' \
    "$out/bin/sh" "$libraries/ld-linux-x86-64.so.2" "$libraries" "$out/root/usr/bin/$program" >"$out/bin/$program"
  chmod +x "$out/bin/$program"
done
