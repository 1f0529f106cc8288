{
  description = "A hermetic, reproducible toolchain for Rust GPU kernels";

  # Only `legacyPackages` touches it, so the rest needs no network.
  inputs.nixpkgs.url = "github:NixOS/nixpkgs/nixos-unstable";

  outputs = { nixpkgs, ... }:
    let
      system = "x86_64-linux";
      forEach = names: entry: builtins.listToAttrs (map entry names);
      lib = {
        pinned = options: import ./rules/nix (import ./rules/nix/pinned options);
        fromNixpkgs = options: import ./rules/nix (import ./rules/nix/fromNixpkgs.nix options);
      };

      exampleNames = map (program: program.name) (builtins.fromTOML (builtins.readFile ./examples/Cargo.toml)).bin;
      examplesWith = cukiln: forEach exampleNames (name: {
        inherit name;
        value = cukiln.buildPackage {
          inherit name;
          src = ./.;
          keep = file: builtins.match "(crates/[^/]+/src|examples)/.*" file != null;
          profile = "dev";
          cargoArgs = [ "--package=cukiln-examples" "--bin=${name}" ];
        };
      });
      pinned = lib.pinned { };
      examples = examplesWith pinned;
      test = name: arch: pinned.testProgram { inherit name arch; program = "${examples.vecadd}/bin/vecadd"; };

      lock = builtins.fromJSON (builtins.readFile ./rules/toolchains.lock.json);
      toolkits = forEach (builtins.attrNames lock.cuda.toolkits) (cuda: {
        name = "cuda-${builtins.replaceStrings [ "." ] [ "_" ] cuda}";
        value = (lib.pinned { inherit cuda; }).toolchain.cuda.root;
      });

      pkgs = import nixpkgs { inherit system; config.allowUnfree = true; };
      ofNixpkgs = lib.fromNixpkgs { inherit pkgs; };
    in
    {
      inherit lib;
      packages.${system} = toolkits // examples // { inherit (pinned) tools; default = pinned.tools; };
      checks.${system}.vecadd = test "vecadd-cpu" null;
      legacyPackages.${system} = {
        # Apart from `checks`, which must pass on a machine with no GPU.
        gpuChecks = forEach [ "sm_80" "sm_90" ] (arch: { name = arch; value = test "vecadd-${arch}" arch; });
        nixpkgs = examplesWith ofNixpkgs // {
          inherit (ofNixpkgs) tools;
          shell = pkgs.mkShell {
            packages = [ ofNixpkgs.tools pkgs.cargo pkgs.rustc (pkgs.python3.withPackages (python: [ python.pip ])) ];
            CUKILN_LLVM = "${ofNixpkgs.toolchain.llvm}/libLLVM.so";
          };
        };
      };
      templates.default = { path = ./rules/nix/template; description = "Builds a Cargo package that has kernels"; };
    };
}
