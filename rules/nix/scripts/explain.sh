# shellcheck shell=sh disable=SC2154,SC2086
# The stages know no source lines. If one complained, a whole build under Cargo shows them.
status=0
find $complained -name "*$COMPLAINTS_SUFFIX" -exec cukiln show-complaints {} + 2>said || status=1
said=$PWD/said
if [ -s "$said" ] && [ -n "${src:-}" ]; then
  enter_workspace
  cargo_cukiln_build --cuda "$toolkit"
  [ "$status" = 1 ] || : >"$said"
fi
cat "$said" >&2
[ "$status" = 0 ]
mkdir "$out"
