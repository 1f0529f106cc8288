# Both passes of a workspace's dependencies, and of those of its own crates that `keep` takes.
{ runCukiln, ... }:
{ src
, keep ? (_: false)
, cargoArgs ? [ ]
, profile ? "release"
, lineInfo ? false
, debugCrates ? [ ]
, buildInputs ? [ ]
, nativeBuildInputs ? [ ]
, env ? { }
}:
runCukiln ./scripts/dependencies.sh {
  name = "cargo-dependencies";
  # A package's Cargo.toml may name these, and nothing here compiles them.
  stubbed = (import ./policy.nix).MODULE_EXTENSIONS;
  inherit src keep cargoArgs profile lineInfo debugCrates buildInputs nativeBuildInputs env;
}
