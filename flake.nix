{
  description = "A hermetic, reproducible toolchain for Rust GPU kernels";

  # The pinned outputs take only Python and certificates from it, and under `tools/nix` nothing.
  inputs.nixpkgs.url = "github:NixOS/nixpkgs/nixos-unstable";

  outputs = { nixpkgs, ... }:
    let
      system = "x86_64-linux";
      forEach = names: entry: builtins.listToAttrs (map entry names);
      lib = {
        pinned = options: import ./rules/nix (import ./rules/nix/pinned ({ inherit pkgs; } // options));
        fromNixpkgs = options: import ./rules/nix (import ./rules/nix/fromNixpkgs.nix options);
      };

      pinned = lib.pinned { };
      examples = import ./rules/nix/examples.nix pinned;

      lock = builtins.fromJSON (builtins.readFile ./tools/bootstrap/toolchains.lock.json);
      toolkits = forEach (builtins.attrNames lock.cuda.toolkits) (cuda: {
        name = "cuda-${builtins.replaceStrings [ "." ] [ "_" ] cuda}";
        value = (lib.pinned { inherit cuda; }).toolchain.cuda.root;
      });

      pkgs = import nixpkgs { inherit system; config.allowUnfree = true; overlays = [ ]; };
      ofNixpkgs = lib.fromNixpkgs { inherit pkgs; };
    in
    {
      inherit lib;
      packages.${system} = toolkits // examples.programs // { inherit (examples) wheel; inherit (pinned) tools; default = pinned.tools; };
      checks.${system} = examples.checks;
      devShells.${system}.default = pinned.devShell;
      overlays.default = final: _: { cukiln = lib.fromNixpkgs { pkgs = final; }; };
      legacyPackages.${system} = {
        # Apart from `checks`, which must pass on a machine with no GPU.
        gpuChecks = forEach [ "sm_80" "sm_90" ] (arch: { name = arch; value = examples.gpuChecks arch; });
        nixpkgs = (import ./rules/nix/examples.nix ofNixpkgs).programs // { inherit (ofNixpkgs) tools; shell = ofNixpkgs.devShell; };
      };
      templates.default = { path = ./rules/nix/template; description = "Builds a Cargo package that has kernels"; };
    };
}
