# The toolchain record of the caller's nixpkgs.
{ pkgs, cudaPackages ? pkgs.cudaPackages }:
let
  inherit (pkgs.lib) getLib;
  needed = (builtins.fromTOML (builtins.readFile ../../Cargo.toml)).workspace.package.rust-version;
in
if builtins.compareVersions pkgs.rustc.version needed < 0 then
  throw "cukiln: needs Rust ${needed} or later, but this nixpkgs has ${pkgs.rustc.version}; use a newer one, as with `nix flake update nixpkgs`"
else {
  inherit (pkgs.stdenv.hostPlatform) system;
  inherit (pkgs.stdenv) shell;
  packages = [ pkgs.cargo pkgs.rustc pkgs.stdenv.cc pkgs.patchelf ] ++ pkgs.stdenv.initialPath;
  env = { };
  llvm = "${getLib pkgs.rustc.llvm}/lib";
  cuda = {
    nvjitlink = "${getLib cudaPackages.libnvjitlink}/lib/libnvJitLink.so.${cudaPackages.cudaMajorVersion}";
    # From CUDA 13 on, this is a copy of `libnvvm`.
    libdevice = "${cudaPackages.cuda_nvcc}/nvvm/libdevice/libdevice.10.bc";
    archs = null;
  };
  # A cubin for each of `cudaCapabilities`, and with `cudaForwardCompat` PTX for the last.
  archs = cudaPackages.flags.arches;
  vendor = lockFile: pkgs.rustPlatform.importCargoLock { inherit lockFile; };
  fixup = ''patchelf --add-rpath ${pkgs.addDriverRunpath.driverLink}/lib "$out"/bin/*'';
}
