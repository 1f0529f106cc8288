# The part of `stdenv.mkDerivation` that needs no nixpkgs: search paths for the inputs, but no setup hooks.
{ system, shell }:
{ buildCommand, nativeBuildInputs ? [ ], buildInputs ? [ ], ... }@attributes:
let
  inherit (builtins) concatMap concatStringsSep;
  searchPath = output: folders: packages:
    concatStringsSep ":" (concatMap (package: map (folder: "${package.${output} or package}/${folder}") folders) packages);
  libraries = searchPath "lib" [ "lib" ] buildInputs;
  forLibraries = {
    CPATH = searchPath "dev" [ "include" ] buildInputs;
    LD_RUN_PATH = libraries;
    LIBRARY_PATH = libraries;
    PKG_CONFIG_PATH = searchPath "dev" [ "lib/pkgconfig" "share/pkgconfig" ] buildInputs;
  };
in
derivation ((if buildInputs == [ ] then { } else forLibraries) // { outputs = [ "out" ]; } // attributes // {
  inherit system;
  builder = shell;
  args = [ "-euc" buildCommand ];
  PATH = searchPath "bin" [ "bin" ] nativeBuildInputs;
})
