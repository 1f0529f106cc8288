# Turns a Cargo package with kernels into its binaries.
{ toolchain, runCukiln, buildDependencies, stages, ... }:
{ name
, src
, keep ? (_: true)
, cargoArgs ? [ ]
, profile ? "release"
, archs ? toolchain.archs
, fma ? true
, fmaCrates ? [ ]
, lineInfo ? false
, contentAddressed ? false
, buildInputs ? [ ]
, nativeBuildInputs ? [ ]
, env ? { }
, dependencies ? buildDependencies { inherit src cargoArgs profile lineInfo buildInputs nativeBuildInputs env; }
}:
let
  common = { inherit src keep cargoArgs profile lineInfo buildInputs nativeBuildInputs env dependencies; };
  package = common // { cargoArgs = cargoArgs ++ map (crate: "--fma-crates=${crate}") fmaCrates; };
  extracted = runCukiln ./scripts/extract.sh (package // {
    name = "${name}-extract";
    # Instance ids change with any edit and only the anchor stage reads them, so they are an output of their own.
    outputs = [ "out" "instances" ];
    inherit contentAddressed;
  });
  device = stages { inherit name extracted archs fma contentAddressed package; };
in
runCukiln ./scripts/link.sh (common // { inherit name; inherit (toolchain) fixup; anchors = device.anchor; })
  // { stages = device // { inherit dependencies; extract = extracted; }; }
