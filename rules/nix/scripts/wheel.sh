# shellcheck shell=sh disable=SC2154
link_with_anchors
set -- "$linked"/*.so
if [ $# != 1 ] || [ ! -f "$1" ]; then
  echo "error: a wheel needs one package with crate-type = [\"cdylib\"]; choose it with cargoArgs" >&2
  exit 1
fi
# The library must use the glibc of the Python that loads it. The first call also erases the old path's text.
patchelf --set-rpath '' "$1"
patchelf --remove-rpath "$1"
cukiln-wheel --pyproject "$pyproject" --library "$1" --output-dir "$out"
