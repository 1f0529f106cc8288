# The base of every derivation: one script from `scripts/`, with the toolchain on PATH and the
# names of the stages' files in variables.
{ toolchain, ... }:
script: { contentAddressed ? false, tools ? [ ], ... }@attributes:
derivation (
  toolchain.env
  // removeAttrs attributes [ "contentAddressed" "tools" ]
  // {
    inherit (toolchain) system llvm;
    inherit (import ./policy.nix) ANCHOR_FILE BUNDLE_FILE CRATE_ID_FILE INSTANCES_FILE LOWERED_SUFFIX MANIFEST_FILE
      NO_FMA_FILE RECORD_SUFFIX SHARD_BITCODE_SUFFIX SHARD_KERNELS_SUFFIX;
    builder = toolchain.shell;
    args = [ "-euc" ". ${./scripts/common.sh}; . ${script}" ];
    PATH = builtins.concatStringsSep ":" (map (package: "${package}/bin") (tools ++ toolchain.packages));
  }
    // (if contentAddressed then { __contentAddressed = true; outputHashMode = "recursive"; outputHashAlgo = "sha256"; } else { })
)
