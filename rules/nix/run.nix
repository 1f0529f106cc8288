# The base of every derivation: one script from `scripts/`, with the toolchain on PATH.
{ toolchain, ... }:
script: { contentAddressed ? false, tools ? [ ], ... }@attributes:
derivation (
  toolchain.env
  // removeAttrs attributes [ "contentAddressed" "tools" ]
  // {
    inherit (toolchain) system llvm;
    builder = toolchain.shell;
    args = [ "-euc" ". ${./scripts/common.sh}; . ${script}" ];
    PATH = builtins.concatStringsSep ":" (map (package: "${package}/bin") (tools ++ toolchain.packages));
  }
    // (if contentAddressed then { __contentAddressed = true; outputHashMode = "recursive"; outputHashAlgo = "sha256"; } else { })
)
