# The lock's downloads and a workspace's crates, as fixed-output derivations. Each fetches itself by
# name through its package's client. Its path does not depend on that, so `tools/nix` can add it instead.
{ system, lock, pkgs, shell, cargoPath }:
let
  inherit (builtins) listToAttrs toJSON;
  # With no builder to describe, nixpkgs is never evaluated, and so never fetched. So `pkgs` is tested last.
  isStored = builtins.getEnv "CUKILN_STORE_IS_FILLED" != "" || pkgs == null;

  fixed = name: outputHashMode: outputHash: fetcher: derivation (
    { inherit name system outputHash outputHashMode; outputHashAlgo = "sha256"; }
    // (if isStored then { builder = "/this/comes/from/cukiln/tools/nix"; } else fetcher)
  );
  download = fixed "cukiln-download" "flat";

  online = builder: command: variables: variables // {
    inherit builder;
    args = [ "-euc" ". ${./online.sh}; ${command}" ];
    certificates = "${pkgs.cacert}/etc/ssl/certs/ca-bundle.crt";
    impureEnvVars = pkgs.lib.fetchers.proxyImpureEnvVars ++ [ "PIP_INDEX_URL" ];
    preferLocalBuild = true;
  };
  python = pkgs.python3.withPackages (modules: [ modules.pip ]);
  # `downloads` are those that it reads, by digest.
  bootstrap = kind: package: downloads:
    online pkgs.stdenv.shell ''${python}/bin/python3 -B ${../../../tools/bootstrap}/nix_input.py "$request" "$out"'' {
      request = toJSON { inherit kind package downloads; };
      # rattler's wheel needs libgcc_s.
      LD_LIBRARY_PATH = "${pkgs.lib.getLib pkgs.stdenv.cc.cc}/lib";
    };
  byDigest = input: packages: listToAttrs (map (package: { name = package.sha256; value = input package; }) packages);
in
rec {
  wheel = package: download package.sha256 (bootstrap "wheel" package { });
  conda = package: download package.sha256 (bootstrap "conda" package (byDigest wheel [ lock.rattler ]));
  seed = fixed "cukiln-seed-files" "recursive" lock.nix-seed-sha256
    (bootstrap "seed" { } (byDigest wheel [ lock.rattler ] // byDigest conda lock.conda.nix-seed));
  crate = lockFile: { name, version, checksum, ... }:
    download checksum (online shell ". ${./crate.sh}" { inherit lockFile version; crate = name; PATH = cargoPath; });
}
