# The stage programs, `cukiln` and `cargo-cukiln`.
{ toolchain, runCargo, ... }:
runCargo ./scripts/tools.sh {
  name = "cukiln-tools";
  src = ../..;
  keep = file: builtins.match "((crates|tools|tools/stages)/[^/]+/(src|template)/.*|.*toolchains\\.lock\\.json|.*/policy\\.(bzl|toml))" file != null;
  inherit (toolchain) fixup;
}
