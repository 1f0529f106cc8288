# What the template's flake in `folder` gives with the stand-in for nixpkgs. `options` go to `buildPackage`.
folder: options:
let
  inherit (builtins) concatStringsSep;
  pinned = import ../../rules/nix (import ../../rules/nix/pinned { });
  # Takes the pinned provider's tools, which saves CI a second build of them.
  library = arguments: import ../../rules/nix (import ../../rules/nix/fromNixpkgs.nix arguments // { inherit (pinned) tools; });
  cukiln.lib.fromNixpkgs = arguments: library arguments // {
    buildPackage = own: (library arguments).buildPackage (own // options);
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
    inherit (package.stages) dependencies;
    shellPath = concatStringsSep ":" (map (package: "${package}/bin") shell.packages);
    shellVariables = map (name: "${name}=${shell.${name}}") (builtins.attrNames (removeAttrs shell [ "packages" ]));
  };
}
