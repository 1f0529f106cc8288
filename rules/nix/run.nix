# The base of every derivation: one script from `scripts/`, with the toolchain on PATH and the
# names of the stages' files in variables.
{ toolchain, ... }:
script: { contentAddressed ? false, tools ? [ ], buildInputs ? [ ], nativeBuildInputs ? [ ], env ? { }, ... }@attributes:
let
  variables =
    toolchain.env
    // env
    // removeAttrs attributes [ "contentAddressed" "tools" "buildInputs" "nativeBuildInputs" "env" ]
    // {
      inherit (toolchain) llvm;
      inherit (import ./policy.nix) ANCHOR_FILE BUNDLE_FILE COMPLAINTS_SUFFIX CRATE_ID_FILE INSTANCES_FILE LINK_ARGUMENTS_FILE
        LOWERED_SUFFIX MANIFEST_FILE NO_FMA_FILE RECORD_SUFFIX SHARD_BITCODE_SUFFIX SHARD_KERNELS_SUFFIX;
    }
    // (if contentAddressed then { __contentAddressed = true; outputHashMode = "recursive"; outputHashAlgo = "sha256"; } else { });
  command = ". ${./scripts/common.sh}; . ${script}";
  packages = tools ++ toolchain.packages;
  mkDerivation = toolchain.mkDerivation or (throw "cukiln: this toolchain record has no `mkDerivation`, so it takes no build inputs");
in
if buildInputs == [ ] && nativeBuildInputs == [ ] then
  derivation
    (variables // {
      inherit (toolchain) system;
      builder = toolchain.shell;
      args = [ "-euc" command ];
      PATH = builtins.concatStringsSep ":" (map (package: "${package}/bin") packages);
    })
else
# Only stdenv runs the inputs' setup hooks, and follows what they propagate.
  mkDerivation (variables // {
    inherit buildInputs;
    nativeBuildInputs = nativeBuildInputs ++ packages;
    buildCommand = "${toolchain.shell} -euc '${command}'";
  })
