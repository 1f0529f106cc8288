# Runs a script that calls `cargo cukiln build`, on top of `dependencies` if they are given.
{ runCargo, tools, ... }:
script: { cargoArgs ? [ ], profile ? "release", lineInfo ? false, ... }@attributes:
runCargo script (
  removeAttrs attributes [ "lineInfo" ]
  // {
    inherit profile;
    tools = [ tools ];
    cargoArgs = builtins.concatStringsSep "\n" (cargoArgs ++ (if lineInfo then [ "--line-info" ] else [ ]));
  }
    // (if attributes ? dependencies then { builtSources = attributes.dependencies.src; } else { })
)
