# The facts about the nixpkgs provider that evaluation alone can show.
let
  inherit (builtins) attrNames attrValues tryEval;
  system = "x86_64-linux";
  flake = (import ../../flake.nix).outputs { nixpkgs = ./nixpkgs.nix; };
  ready = flake.legacyPackages.${system}.nixpkgs;
  pkgs = import ./nixpkgs.nix { inherit system; config.allowUnfree = true; };
  other = import ./nixpkgs.nix {
    inherit system;
    config = { allowUnfree = true; cudaCapabilities = [ "8.6" "12.0" ]; cudaForwardCompat = false; };
  };
  archsOf = package: attrNames package.stages.finalize;
in
builtins.deepSeq (map (package: package.drvPath) (attrValues (removeAttrs ready [ "shell" ]))) {
  vecadd = archsOf ready.vecadd;
  device_library = archsOf ready.device_library;
  own_cuda_packages = archsOf ((flake.lib.fromNixpkgs { inherit pkgs; inherit (other) cudaPackages; }).buildPackage { name = "any"; src = ../..; });
  overlay = archsOf ((flake.overlays.default pkgs pkgs).cukiln.buildPackage { name = "any"; src = ../..; });
  shell_has_tools = builtins.elem ready.tools ready.shell.packages;
  takes_old_rust = (tryEval (flake.lib.fromNixpkgs { pkgs = pkgs // { rustc.version = "1.94.1"; }; }).toolchain).success;
}
