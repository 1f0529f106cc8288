# Runs a script in a Cargo workspace, with only the files that `keep` takes besides the manifests.
# Every other Rust file is a stub, so that Cargo still finds each target and an edit to it reruns nothing.
{ toolchain, run, ... }:
script: { src, keep ? (_: true), ... }@attributes:
let
  inherit (builtins) attrNames concatMap filter match readDir;
  isJunk = name: match "target|result.*|bazel-.*|\\.git" name != null;
  walk = prefix:
    let entries = readDir (src + "/${prefix}");
    in concatMap
      (name: if entries.${name} == "directory" then walk "${prefix}${name}/" else [ (prefix + name) ])
      (filter (name: !isJunk name) (attrNames entries));
  files = walk "";
  kept = filter (file: match "(.*/)?Cargo\\.(toml|lock)" file != null || keep file) files;
  ancestors = file: if file == "." then [ ] else [{ name = builtins.unsafeDiscardStringContext "${toString src}/${file}"; value = null; }] ++ ancestors (dirOf file);
  wanted = builtins.listToAttrs (concatMap ancestors kept);
in
run script (removeAttrs attributes [ "keep" ] // {
  src = builtins.path { name = "source"; path = src; filter = path: _: wanted ? ${builtins.unsafeDiscardStringContext path}; };
  stubs = builtins.concatStringsSep "\n" (filter (file: match ".*\\.rs" file != null && !keep file) files);
  vendor = toolchain.vendor (src + "/Cargo.lock");
})
