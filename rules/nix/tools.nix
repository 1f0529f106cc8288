# The stage programs, `cukiln` and `cargo-cukiln`.
{ toolchain, runCargo, ... }:
runCargo ./scripts/tools.sh {
  name = "cukiln-tools";
  src = ../..;
  keep = file: builtins.match "((crates|tools|tools/stages)/[^/]+/(src|template)/.*|.*toolchains\\.lock\\.json)" file != null;
  inherit (toolchain) fixup;
}
