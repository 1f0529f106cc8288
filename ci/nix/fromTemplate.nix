# What the template's flake in `folder` gives with the stand-in for nixpkgs. `options` go to `buildPackage`.
folder: options:
let
  inherit (builtins) concatStringsSep;
  pinned = import ../../rules/nix (import ../../rules/nix/pinned { });
  # Takes the pinned provider's tools, which saves CI a second build of them.
  library = arguments: import ../../rules/nix (import ../../rules/nix/fromNixpkgs.nix arguments // { inherit (pinned) tools; });
  pkg-config = pinned.run ./patched.sh {
    name = "pkg-config";
    program = /. + builtins.getEnv "PKG_CONFIG_OF_CONDA";
    inherit (builtins.head pinned.toolchain.packages) runtime;
  };
  inputs = {
    buildInputs = [ (pinned.run ./library.sh { name = "answer"; outputs = [ "out" "dev" ]; }) ];
    nativeBuildInputs = [ pkg-config ];
    env.GREETING = "hello";
  };
  cukiln.lib.fromNixpkgs = arguments: library arguments // {
    buildPackage = own: (library arguments).buildPackage (own // inputs // options);
  };
  outputs = (import (folder + "/flake.nix")).outputs { inherit cukiln; nixpkgs = ./nixpkgs.nix; };
  package = outputs.packages.x86_64-linux.default;
  shell = outputs.devShells.x86_64-linux.default;
in
{
  inherit package;
  inShell = pinned.runCukiln ./inShell.sh {
    name = "in-shell";
    src = folder;
    inherit (inputs) buildInputs env;
    inherit (package.stages) dependencies;
    shellPath = concatStringsSep ":" (map (package: "${package}/bin") (shell.packages ++ [ pkg-config ]));
    shellVariables = map (name: "${name}=${shell.${name}}") (builtins.attrNames (removeAttrs shell [ "packages" ]));
  };
}
