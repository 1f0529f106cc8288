# Stands in for `import nixpkgs`: the pinned files, under the attributes and paths of the real one.
{ system, config, ... }:
let
  inherit (builtins) elemAt length match replaceStrings;
  pinned = import ../../rules/nix (import ../../rules/nix/pinned { });
  inherit (pinned.toolchain) cuda;
  host = elemAt pinned.toolchain.packages 0;
  seed = elemAt pinned.toolchain.packages 1;
  place = name: links: pinned.run ./place.sh { inherit name; links = builtins.concatMap (path: [ path links.${path} ]) (builtins.attrNames links); };

  capabilities = config.cudaCapabilities or [ "7.5" "8.0" "9.0" ];
  arch = prefix: capability: prefix + replaceStrings [ "." ] [ "" ] capability;
  forward = if config.cudaForwardCompat or true then [ (arch "compute_" (elemAt capabilities (length capabilities - 1))) ] else [ ];
  hasGit = lockFile: builtins.any (crate: match "git\\+.*" (crate.source or "") != null) (builtins.fromTOML (builtins.readFile lockFile)).package;
in
assert config.allowUnfree;
{
  lib.getLib = package: package.lib or package;
  lib.getOutput = output: package: package.${output} or package;
  stdenv = { hostPlatform = { inherit system; }; inherit (pinned.toolchain) shell mkDerivation; cc = host; initialPath = [ seed ]; };
  patchelf = seed;
  python3.withPackages = _: seed;
  cargo = host;
  rustc = host // {
    version = "1.95.0";
    llvm.lib = pinned.run ./llvm.sh { name = "llvm-lib"; };
  };
  rustPlatform.importCargoLock = { lockFile, allowBuiltinFetchGit ? false }:
    assert hasGit lockFile -> allowBuiltinFetchGit;
    pinned.toolchain.vendor lockFile;
  # zlib under the driver's name: a program that finds it lacks CUDA's symbols, and says that the driver is a stub.
  addDriverRunpath.driverLink = place "opengl-driver" { "lib/libcuda.so.1" = "${host}/lib/libz.so.1"; };
  mkShell = attributes: attributes;
  cudaPackages = {
    cudaMajorVersion = "13";
    libnvjitlink.lib = place "libnvjitlink-lib" { "lib/libnvJitLink.so.13" = cuda.nvjitlink; };
    cuda_nvcc = place "cuda_nvcc" {
      "bin/ptxas" = cuda.ptxas;
      "nvvm/lib64/libnvvm.so.4" = cuda.nvvm;
      "nvvm/libdevice/libdevice.10.bc" = cuda.libdevice;
    };
    cuda_nvrtc.lib = place "cuda_nvrtc-lib" { lib = dirOf cuda.nvrtc; };
    # The wheels put all three packages' headers in one folder.
    cuda_cudart = place "cuda_cudart" { include = builtins.head cuda.headers; };
    cuda_crt = place "cuda_crt" { include = builtins.head cuda.headers; };
    cccl = place "cccl" { include = "${builtins.head cuda.headers}/cccl"; };
    flags.arches = map (arch "sm_") capabilities ++ forward;
  };
}
