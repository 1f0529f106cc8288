# Runs a script that calls `cargo cukiln build`, on top of `dependencies` if they are given.
{ runCargo, tools, ... }:
script: { cargoArgs ? [ ], profile ? "release", lineInfo ? false, debugCrates ? [ ], ... }@attributes:
runCargo script (
  removeAttrs attributes [ "lineInfo" "debugCrates" ]
  // {
    inherit profile;
    tools = [ tools ];
    cargoArgs = builtins.concatStringsSep "\n" (
      cargoArgs ++ (if lineInfo then [ "--line-info" ] else [ ]) ++ map (crate: "--debug-crates=${crate}") debugCrates
    );
  }
    // (if attributes ? dependencies then { builtSources = attributes.dependencies.src; } else { })
)
