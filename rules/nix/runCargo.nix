# Runs a script in a Cargo workspace, with only the files that `keep` takes besides Cargo's own.
# Every other Rust file is a stub, so that Cargo still finds each target and an edit to it reruns nothing.
# So is each file with an extension in `stubbed`.
{ toolchain, run, ... }:
script: { src, keep ? (_: true), stubbed ? [ ], ... }@attributes:
let
  inherit (builtins) attrNames concatMap filter match readDir;
  # A name alone cannot tell build output from a source such as `src/target/` or `src/result.rs`.
  isJunk = entries: name:
    name == ".git"
    || (name == "target" && entries ? "Cargo.toml")
    || (entries.${name} == "symlink" && match "result(-.*)?|bazel-.*" name != null);
  walk = prefix:
    let entries = readDir (src + "/${prefix}");
    in concatMap
      (name: if entries.${name} == "directory" then walk "${prefix}${name}/" else [ (prefix + name) ])
      (filter (name: !isJunk entries name) (attrNames entries));
  files = walk "";
  kept = filter (file: match "(.*/)?Cargo\\.(toml|lock)|\\.cargo/config(\\.toml)?" file != null || keep file) files;
  ancestors = file: if file == "." then [ ] else [{ name = builtins.unsafeDiscardStringContext "${toString src}/${file}"; value = null; }] ++ ancestors (dirOf file);
  wanted = builtins.listToAttrs (concatMap ancestors kept);
  lockFile = src + "/Cargo.lock";
in
run script (removeAttrs attributes [ "keep" "stubbed" ] // {
  src = builtins.path { name = "source"; path = src; filter = path: _: wanted ? ${builtins.unsafeDiscardStringContext path}; };
  stubs = builtins.concatStringsSep "" (map (file: "${file}\n") (filter (file: match ".*\\.(${builtins.concatStringsSep "|" ([ "rs" ] ++ stubbed)})" file != null && !keep file) files));
  # A large workspace's list is too long for a variable.
  passAsFile = [ "stubs" ];
  vendor =
    if builtins.pathExists lockFile then toolchain.vendor lockFile
    else throw "cukiln: ${toString src} has no Cargo.lock; run `cargo generate-lockfile`, and in a flake `git add Cargo.lock`";
})
