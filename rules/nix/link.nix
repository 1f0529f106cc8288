# Builds a Cargo package's device code, and then runs `script`, with `variables`, to link and install it.
{ toolchain, runCukiln, buildDependencies, stages, ... }:
script: variables:
{ name
, src
, keep ? (_: true)
, cargoArgs ? [ ]
, profile ? "release"
, archs ? toolchain.archs
, fma ? true
, fmaCrates ? [ ]
, lineInfo ? false
, panicReports ? true
, debugCrates ? [ ]
, contentAddressed ? false
, buildInputs ? [ ]
, nativeBuildInputs ? [ ]
, env ? { }
, dependencies ? buildDependencies { inherit src cargoArgs profile lineInfo debugCrates buildInputs nativeBuildInputs env; }
}:
let
  common = { inherit src keep cargoArgs profile lineInfo debugCrates buildInputs nativeBuildInputs env dependencies; };
  forExtract = map (crate: "--fma-crates=${crate}") fmaCrates ++ (if panicReports then [ ] else [ "--no-panic-reports" ]);
  package = common // { cargoArgs = cargoArgs ++ forExtract; };
  extracted = runCukiln ./scripts/extract.sh (package // {
    name = "${name}-extract";
    # Instance ids change with any edit and only the anchor stage reads them, so they are an output of their own.
    outputs = [ "out" "instances" ];
    inherit contentAddressed;
  });
  device = stages { inherit name extracted archs fma contentAddressed package; };
in
runCukiln script (common // variables // { inherit name; anchors = device.anchor; })
  // { stages = device // { inherit dependencies; extract = extracted; }; }
