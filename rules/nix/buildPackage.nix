# Turns a Cargo package with kernels into its binaries.
{ toolchain, runCargo, tools, stages, ... }:
{ name
, src
, keep ? (_: true)
, cargoArgs ? [ ]
, profile ? "release"
, archs ? toolchain.archs
, fma ? true
, lineInfo ? false
, contentAddressed ? false
}:
let
  cargo = script: attributes: runCargo script ({
    inherit src keep profile;
    tools = [ tools ];
    cargoArgs = builtins.concatStringsSep "\n" (cargoArgs ++ (if lineInfo then [ "--line-info" ] else [ ]));
  } // attributes);
  dependencies = cargo ./scripts/dependencies.sh { name = "cargo-dependencies"; keep = _: false; };
  extracted = cargo ./scripts/extract.sh {
    name = "${name}-extract";
    # The ids change with any edit, and only the anchor reads them.
    outputs = [ "out" "instances" ];
    inherit dependencies contentAddressed;
  };
  device = stages { inherit name extracted archs fma contentAddressed; };
in
cargo ./scripts/link.sh { inherit name dependencies; inherit (toolchain) fixup; anchors = device.anchor; }
  // { stages = device // { inherit dependencies; extract = extracted; }; }
