# Both passes of a workspace's dependencies, and of those of its own crates that `keep` takes.
{ runCukiln, ... }:
{ src
, keep ? (_: false)
, cargoArgs ? [ ]
, profile ? "release"
, lineInfo ? false
, buildInputs ? [ ]
, nativeBuildInputs ? [ ]
, env ? { }
}:
runCukiln ./scripts/dependencies.sh {
  name = "cargo-dependencies";
  inherit src keep cargoArgs profile lineInfo buildInputs nativeBuildInputs env;
}
