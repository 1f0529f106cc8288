# The programs in this repository's `examples/`, and their checks, for one library.
{ toolchain, run, buildDependencies, buildPackage, buildWheel, testProgram, ... }:
let
  inherit (builtins) attrValues filter mapAttrs match;
  common = { src = ../..; profile = "dev"; };
  # Each example unpacks the dependencies twice, and debug info would add much to them.
  cargoArgs = [ "--package=cukiln-examples" "--config=profile.dev.debug=false" ];
  isLibrary = file: match "(crates/[^/]+|examples/physics)/src/.*" file != null;
  dependencies = buildDependencies (common // { keep = isLibrary; inherit cargoArgs; });
  # It calls intrinsics of sm_80, and nixpkgs' default capabilities start lower.
  archs.device_library = filter (arch: match ".*_[5-7][0-9]" arch == null) toolchain.archs;
  example = { name, path, ... }: {
    inherit name;
    value = buildPackage (common // {
      inherit name dependencies;
      keep = file: isLibrary file || file == "examples/${path}" || match "examples/common/.*" file != null;
      cargoArgs = cargoArgs ++ [ "--bin=${name}" ];
      archs = archs.${name} or toolchain.archs;
    });
  };
  programs = builtins.listToAttrs (map example (builtins.fromTOML (builtins.readFile ../../examples/Cargo.toml)).bin);
  testsOn = suffix: arch:
    mapAttrs (name: program: testProgram { inherit arch; name = "${name}-${suffix}"; program = "${program}/bin/${name}"; }) programs;
in
{
  inherit programs;
  wheel = buildWheel {
    inherit (common) src;
    name = "fused-kernels";
    keep = file: match "(crates/[^/]+/(src|files)|examples/python)/.*" file != null;
    cargoArgs = [ "--package=fused-kernels" ];
    pyproject = "examples/python/pyproject.toml";
  };
  # The CPU executor cannot model cudarc's calls, so that example is only built.
  checks = testsOn "cpu" null // { inherit (programs) with_cudarc; };
  gpuChecks = arch:
    let tests = testsOn arch arch;
    in run ./scripts/collect.sh { name = "examples-${arch}"; results = attrValues tests; } // tests;
}
