# shellcheck shell=sh disable=SC2154
# What the scripts share. Nix passes their inputs as variables.

newline='
'
if [ -d "$llvm" ]; then
  for llvm in "$llvm"/libLLVM.so.*; do :; done
fi
# Its run path counts from its own folder, and not from that of a link to it.
llvm=$(readlink -f "$llvm")
export CUKILN_LLVM="$llvm"

# Makes a writable workspace of $src and $stubs, on top of what $dependencies built, and enters it.
enter_workspace() {
  export CARGO_HOME="$PWD/cargo" CARGO_NET_OFFLINE=true CARGO_INCREMENTAL=0 CARGO_TARGET_DIR="$PWD/target"
  mkdir "$CARGO_HOME" .cargo
  [ ! -f "$vendor/.cargo/config.toml" ] || cp "$vendor/.cargo/config.toml" "$CARGO_HOME"
  # Cargo reaches the crates through a link. Their store path would end up in panic messages, and keep
  # every crate's source in the program's closure.
  ln -s "$vendor" vendor
  printf 'source.%s\n' 'crates-io.replace-with = "vendored-sources"' 'vendored-sources.directory = "vendor"' >.cargo/config.toml
  # Unpacked first, so that the sources are newer than what was built from their stubs.
  [ -z "${dependencies:-}" ] || tar -xf "$dependencies"
  cp -R "$src" source
  chmod -R u+w source
  cd source || exit
  while read -r stub; do
    case $stub in */*) [ -d "${stub%/*}" ] || mkdir -p "${stub%/*}" ;; esac
    echo 'fn main() {}' >"$stub"
  done <"$stubsPath"
  [ -z "${builtSources:-}" ] || backdate_files_of "$builtSources"
}

# Cargo goes by times, so a file that equals the one in $1 must look older than what was built.
backdate_files_of() {
  (cd "$1" && find . -type f) | while read -r file; do
    if cmp -s "$1/$file" "$file"; then touch -r "$1/$file" "$file"; fi
  done
}

cargo_cukiln_build() (
  set -f
  IFS=$newline
  # shellcheck disable=SC2086
  cargo cukiln build --locked --profile "$profile" "$@" $cargoArgs
)

# The host pass, which also runs `cukiln verify` on what it links. That is left in the folder $linked.
link_with_anchors() {
  enter_workspace
  cargo_cukiln_build --link-anchors "$anchors"
  case $profile in
    dev | test) profile=debug ;;
    bench) profile=release ;;
  esac
  # shellcheck disable=SC2034
  linked=$CARGO_TARGET_DIR/cukiln/$(rustc --print host-tuple)/$profile
}

# Copies the programs in a folder to $out/bin.
install_programs() {
  mkdir -p "$out/bin"
  find "$1" -maxdepth 1 -type f -perm -u+x -exec cp {} "$out/bin" \;
  eval "$fixup"
}

# Calls the function $2 with each kernel crate's folder in $1, and a new folder for it in $out.
for_each_crate() {
  mkdir -p "$out"
  for crate in "$1"/*; do
    [ -d "$crate" ] || continue
    mkdir "$out/${crate##*/}"
    "$2" "$crate" "$out/${crate##*/}"
  done
}

# Calls the function $3 for each file of a crate's folder in $1 that ends in $2, with that file and
# its place in $out, both without the ending.
for_each_shard() {
  suffix=$2 stage=$3
  for_each_crate "$1" shards_of_crate
}

shards_of_crate() {
  for file in "$1"/*"$suffix"; do
    [ -e "$file" ] || continue
    stem=${file%"$suffix"}
    "$stage" "$stem" "$2/${stem##*/}"
  done
}
