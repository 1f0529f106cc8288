# The crates of a Cargo.lock: those of a registry as pinned inputs, and those of git through Nix.
{ crate, withSeed, host }:
lockFile:
let
  inherit (builtins) concatStringsSep elemAt filter match;
  packages = (builtins.fromTOML (builtins.readFile lockFile)).package;
  gitParts = crate: match "git\\+([^?#]+)\\??([^#]*)#(.*)" (crate.source or "");
  fromGit = crate:
    let
      part = elemAt (gitParts crate);
      tree = builtins.fetchGit { url = part 0; rev = part 2; allRefs = true; submodules = true; };
    in
    "${crate.name} ${crate.version} ${tree} ${part 0} ${part 1}";
in
withSeed "cargo-vendor" ./vendor.sh {
  cargo = "${host}/bin/cargo";
  crates = map (it: "${it.name}-${it.version}:${it.checksum}:${crate lockFile it}") (filter (it: it ? checksum) packages);
  gitCrates = concatStringsSep "\n" (map fromGit (filter (crate: gitParts crate != null) packages));
}
