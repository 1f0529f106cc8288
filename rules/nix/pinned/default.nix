# The toolchain of the lock file. `pkgs` serves only to fetch its inputs.
{ cuda ? null, pkgs ? null }:
let
  inherit (builtins) fromJSON readFile;
  system = "x86_64-linux";
  lock = fromJSON (readFile ../../../tools/bootstrap/toolchains.lock.json);
  pin = lock.cuda.toolkits.${if cuda == null then lock.cuda.default else cuda};

  inputs = import ./inputs.nix { inherit system lock pkgs shell; cargoPath = "${host}/bin:${seed}/bin"; };
  # Until this has run, no program names a loader that the sandbox has.
  seed = derivation {
    inherit system;
    name = "cukiln-seed";
    files = inputs.seed;
    builder = "${inputs.seed}/lib/ld-linux-x86-64.so.2";
    args = [ "--library-path" "${inputs.seed}/lib" "${inputs.seed}/bin/bash" "-eu" ./seed.sh ];
  };
  shell = "${seed}/bin/bash";
  withSeed = name: script: attributes: derivation (attributes // {
    inherit name system;
    builder = shell;
    args = [ "-eu" script ];
    PATH = "${seed}/bin";
  });
  host = withSeed "cukiln-host" ./host.sh { packages = map inputs.conda lock.conda.host; outputs = [ "out" "runtime" ]; };
  root = withSeed "cuda-${(builtins.head pin.wheels).version}" ./cuda.sh {
    wheels = map inputs.wheel pin.wheels;
    files = builtins.attrValues pin.files;
    inherit (pin) headers;
  };
  mkDerivation = import ./mkDerivation.nix { inherit system shell; };
  assembler = withSeed "cukiln-ptxas" ./ptxas.sh { inherit (host) runtime; ptxas = "${root}/${pin.files.ptxas}"; };
in
{
  inherit system shell mkDerivation;
  packages = [ host seed ];
  env = { };
  llvm = "${host}/lib";
  cuda = builtins.mapAttrs (_: file: "${root}/${file}") pin.files // {
    inherit root;
    inherit (pin) archs;
    libraries = [ root ];
    headers = map (folder: "${root}/${folder}") pin.headers;
    ptxas = "${assembler}/ptxas";
    ptxasDigest = "${assembler}/sha256";
  };
  archs = (import ../policy.nix).DEFAULT_ARCHS;
  vendor = import ./vendor.nix { inherit (inputs) crate; inherit withSeed host; };
  fixup = "";
  mkShell = { packages, ... }@variables: mkDerivation (removeAttrs variables [ "packages" ] // {
    name = "cukiln-shell";
    nativeBuildInputs = packages ++ [ host ];
    buildCommand = "echo >$out";
  });
}
