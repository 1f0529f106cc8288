# Finalizes vecadd with the CUDA files and archs that the nixpkgs provider picks out of a stand-in,
# which lays out the pinned files as `cudaPackages` does. The compiler stays the pinned one.
# The provider must also refuse a Rust that is too old.
root:
let
  pinned = import (root + "/rules/nix") (import (root + "/rules/nix/pinned") { });
  place = name: file: path: pinned.run ./place.sh { inherit name file path; };
  inherit (pinned.toolchain) cuda;
  withRust = version: import (root + "/rules/nix/fromNixpkgs.nix") {
    pkgs.rustc = { inherit version; };
    pkgs.lib.getLib = package: package.lib or package;
    cudaPackages = {
      cudaMajorVersion = "13";
      libnvjitlink.lib = place "libnvjitlink-lib" cuda.nvjitlink "lib/libnvJitLink.so.13";
      cuda_nvcc = place "cuda_nvcc" cuda.libdevice "nvvm/libdevice/libdevice.10.bc";
      flags.arches = [ "sm_86" "compute_86" ];
    };
  };
  provided = withRust "1.95.0";
  mixed = import (root + "/rules/nix") (pinned.toolchain // { inherit (provided) cuda archs; });
in
assert !(builtins.tryEval (withRust "1.94.1")).success;
extracted: (mixed.stages { name = "stand-in"; inherit extracted; inherit (provided) archs; fma = true; contentAddressed = true; }).pack
