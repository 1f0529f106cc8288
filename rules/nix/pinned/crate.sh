# shellcheck shell=sh disable=SC2154
# One crate's archive. `cargo info` downloads it and none of its dependencies.
if ! cargo info --quiet --registry crates-io "$crate@$version" >/dev/null; then
  # Cargo takes a yanked crate only for a package whose lock file has it.
  cargo new --quiet --lib --vcs none cukiln-fetch
  cd cukiln-fetch || exit
  printf '%s = { version = "=%s", default-features = false }\n' "$crate" "$version" >>Cargo.toml
  cat "$lockFile" >Cargo.lock
  cargo fetch --quiet
fi
cp "$CARGO_HOME"/registry/cache/*/"$crate-$version.crate" "$out"
