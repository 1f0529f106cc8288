# shellcheck shell=bash disable=SC2154
# Rust and GCC from conda-forge's packages, running on the glibc of their own sysroot.
set -o pipefail
mkdir "$out"
for package in $packages; do
  unzip -p "$package" 'pkg-*.tar.zst' | zstd -d | tar -x -C "$out"
done
rm -rf "$out/share" "$out/info"
triple=x86_64-conda-linux-gnu
glibc=$out/$triple/sysroot/lib64
loader=$glibc/ld-linux-x86-64.so.2
glibc_libraries='libc.so.6 libdl.so.2 libm.so.6 libpthread.so.0 librt.so.1 libutil.so.1'

# Each program's RPATH names lib/, so links there make it load the sysroot's glibc.
# Cargo looks hosts up with the last three.
for library in $glibc_libraries libnss_dns.so.2 libnss_files.so.2 libresolv.so.2; do
  ln -s "$glibc/$library" "$out/lib"
done
find "$out/bin" "$out/libexec" "$out/lib/rustlib" "$out/$triple/bin" -type f -perm -u+x | while read -r program; do
  if patchelf --print-interpreter "$program" >/dev/null 2>&1; then
    patchelf --set-interpreter "$loader" "$program"
  fi
done
# Its RUNPATH would not serve the libraries that glibc loads for it.
patchelf --force-rpath --set-rpath "$out/lib" "$out/bin/cargo"
# Cargo puts rustlib/ first on the library path, and the libLLVM there has no run path to its own libraries.
patchelf --force-rpath --set-rpath "$out/lib" "$out"/lib/rustlib/*/lib/libLLVM.so.*

# All that a linked program needs, so that the compilers stay out of its closure.
mkdir -p "$runtime/lib"
for library in $glibc_libraries libgcc_s.so.1 libstdc++.so.6 libz.so.1; do
  cp -L "$out/lib/$library" "$runtime/lib"
done
cp -L "$loader" "$runtime/lib"

# GCC's specs files name the folder in which conda built it.
rm -f "$out/lib/gcc/$triple"/*/specs
# An RPATH, unlike a RUNPATH, also serves what a program loads: NVIDIA's libraries and the driver.
wrap() {
  cat >"$out/bin/$1" <<END
#!$PATH/sh
LD_LIBRARY_PATH=$out/lib exec $out/bin/$triple-$2 "\$@" -Wl,--dynamic-linker=$runtime/lib/${loader##*/} \\
  -Wl,--disable-new-dtags,-rpath=$runtime/lib:\${LD_RUN_PATH:+\$LD_RUN_PATH:}/run/opengl-driver/lib:/usr/lib/x86_64-linux-gnu
END
  chmod +x "$out/bin/$1"
}
wrap cc gcc
wrap c++ g++
ln -s "$triple-ar" "$out/bin/ar"
