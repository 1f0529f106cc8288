# The toolchain record of the caller's nixpkgs.
{ pkgs, cudaPackages ? pkgs.cudaPackages }:
let
  inherit (pkgs.lib) getLib getOutput;
  driver = "${pkgs.addDriverRunpath.driverLink}/lib";
  needed = (builtins.fromTOML (builtins.readFile ../../Cargo.toml)).workspace.package.rust-version;
in
if builtins.compareVersions pkgs.rustc.version needed < 0 then
  throw "cukiln: needs Rust ${needed} or later, but this nixpkgs has ${pkgs.rustc.version}; use a newer one, as with `nix flake update nixpkgs`"
else {
  inherit (pkgs.stdenv.hostPlatform) system;
  inherit (pkgs.stdenv) shell mkDerivation;
  packages = [ pkgs.cargo pkgs.rustc pkgs.stdenv.cc pkgs.patchelf ] ++ pkgs.stdenv.initialPath;
  env = { };
  llvm = "${getLib pkgs.rustc.llvm}/lib";
  cuda = {
    nvjitlink = "${getLib cudaPackages.libnvjitlink}/lib/libnvJitLink.so.${cudaPackages.cudaMajorVersion}";
    # From CUDA 13 on, `cuda_nvcc` has libdevice as a copy of the `libnvvm` package's.
    libdevice = "${cudaPackages.cuda_nvcc}/nvvm/libdevice/libdevice.10.bc";
    ptxas = "${cudaPackages.cuda_nvcc}/bin/ptxas";
    libraries = [ "${getLib cudaPackages.cuda_nvrtc}/lib" "${cudaPackages.cuda_nvcc}/nvvm" ];
    headers = map (package: "${getOutput "include" package}/include") [
      cudaPackages.cuda_cudart
      (cudaPackages.cccl or cudaPackages.cuda_cccl)
      (if cudaPackages.cudaMajorVersion == "12" then cudaPackages.cuda_nvcc else cudaPackages.cuda_crt)
    ];
    archs = null;
  };
  # A cubin for each of `cudaCapabilities`, and with `cudaForwardCompat` PTX for the last.
  archs = cudaPackages.flags.arches;
  # Cargo.lock has no hash of a git dependency, such as the one that `cargo cukiln new --git` writes.
  vendor = lockFile: pkgs.rustPlatform.importCargoLock { inherit lockFile; allowBuiltinFetchGit = true; };
  fixup = ''find "$out/bin" -type f -exec patchelf --add-rpath ${driver} {} +'';
  mkShell = attributes: pkgs.mkShell (attributes // {
    # pip is for `--cuda RELEASE` and `cukiln fetch`.
    packages = attributes.packages ++ [ pkgs.cargo pkgs.rustc (pkgs.python3.withPackages (python: [ python.pip ])) ];
    # Programs that Cargo links in the shell get no `fixup`, so they find the driver through this.
    LD_LIBRARY_PATH = driver;
  });
}
