# The toolchain of the lock file, with no nixpkgs. `tools/nix` puts its downloads in the store.
{ cuda ? null }:
let
  inherit (builtins) fromJSON readFile;
  system = "x86_64-linux";
  lock = fromJSON (readFile ../../../tools/bootstrap/toolchains.lock.json);
  pin = lock.cuda.toolkits.${if cuda == null then lock.cuda.default else cuda};

  # A fixed-output derivation whose builder does not exist, so Nix can only find it in the store.
  stored = name: outputHashMode: outputHash: derivation {
    inherit name system outputHash outputHashMode;
    outputHashAlgo = "sha256";
    builder = "/this/comes/from/cukiln/tools/nix";
  };
  download = sha256: stored "cukiln-download" "flat" sha256;
  downloads = map (package: download package.sha256);

  busybox = stored "cukiln-busybox" "recursive" (builtins.head (builtins.split "\n" (readFile ./busybox.sha256)));
  unpack = name: script: attributes: derivation (attributes // {
    inherit name system;
    builder = "${busybox}/bin/busybox";
    args = [ "sh" "-eu" script ];
  });
  seed = unpack "cukiln-seed" ./seed.sh { inherit busybox; debs = downloads lock.debian.groups.nix-seed; };
  withSeed = name: script: attributes: unpack name script (attributes // { PATH = "${seed}/bin"; });
  host = withSeed "cukiln-host" ./host.sh { packages = downloads lock.conda.host; outputs = [ "out" "runtime" ]; };
  root = withSeed "cuda-${(builtins.head pin.wheels).version}" ./cuda.sh {
    wheels = downloads pin.wheels;
    files = builtins.attrValues pin.files;
  };
  assembler = withSeed "cukiln-ptxas" ./ptxas.sh { inherit (host) runtime; ptxas = "${root}/${pin.files.ptxas}"; };
in
{
  inherit system;
  shell = "${seed}/bin/sh";
  packages = [ host seed ];
  # Cargo puts rustlib/ first on the library path, and the libLLVM there has no run path to its own libraries.
  env.LD_LIBRARY_PATH = "${host}/lib";
  llvm = "${host}/lib";
  cuda = builtins.mapAttrs (_: file: "${root}/${file}") pin.files // {
    inherit root;
    inherit (pin) archs;
    ptxas = "${assembler}/ptxas";
    ptxasDigest = "${assembler}/sha256";
  };
  archs = (import ../policy.nix).DEFAULT_ARCHS;
  vendor = import ./vendor.nix { inherit download withSeed host; };
  fixup = "";
}
