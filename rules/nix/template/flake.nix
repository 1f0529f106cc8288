{
  inputs.nixpkgs.url = "github:NixOS/nixpkgs/nixos-unstable";
  # Replace this with the address that you took the template from.
  inputs.cukiln.url = "flake:cukiln";
  inputs.cukiln.inputs.nixpkgs.follows = "nixpkgs";

  outputs = { nixpkgs, cukiln, ... }:
    let
      system = "x86_64-linux";
      pkgs = import nixpkgs {
        inherit system;
        config = { allowUnfree = true; cudaCapabilities = [ "8.0" "9.0" ]; };
      };
      kiln = cukiln.lib.fromNixpkgs { inherit pkgs; };
    in
    {
      packages.${system}.default = kiln.buildPackage {
        name = "app";
        src = ./.;
      };
      devShells.${system}.default = kiln.devShell;
    };
}
