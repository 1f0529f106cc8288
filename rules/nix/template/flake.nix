{
  inputs.nixpkgs.url = "github:NixOS/nixpkgs/nixos-unstable";
  # Replace this with the address that you took the template from.
  inputs.cukiln.url = "flake:cukiln";

  outputs = { nixpkgs, cukiln, ... }:
    let
      pkgs = import nixpkgs {
        system = "x86_64-linux";
        config = { allowUnfree = true; cudaCapabilities = [ "8.0" "9.0" ]; };
      };
    in
    {
      packages.x86_64-linux.default = (cukiln.lib.fromNixpkgs { inherit pkgs; }).buildPackage {
        name = "app";
        src = ./.;
      };
    };
}
