# shellcheck shell=sh disable=SC2154,SC2086
# The crates of a Cargo.lock, as `cargo vendor` lays them out.
mkdir -p "$out/.cargo"
for crate in $crates; do
  IFS=: read -r folder checksum archive <<END
$crate
END
  tar -xzf "$archive" -C "$out"
  printf '{"files":{},"package":"%s"}' "$checksum" >"$out/$folder/.cargo-checksum.json"
done

# Prints the Cargo.toml under $1 of the package $2 at version $3.
find_manifest() {
  find "$1" -name Cargo.toml | sort | while read -r manifest; do
    case $("$cargo" read-manifest --manifest-path "$manifest" 2>/dev/null) in
      "{\"name\":\"$2\",\"version\":\"$3\""*) echo "$manifest" && break ;;
    esac
  done
}

config=$out/.cargo/config.toml
touch "$config"
[ -z "$gitCrates" ] || echo "$gitCrates" | while read -r name version tree url query; do
  manifest=$(find_manifest "$tree" "$name" "$version")
  [ -n "$manifest" ] || { echo "cukiln: $url has no package $name $version" >&2 && exit 1; }
  copy=$out/$name-$version
  cp -RL "${manifest%/*}" "$copy"
  chmod -R u+w "$copy"
  echo '{"files":{},"package":null}' >"$copy/.cargo-checksum.json"
  # The copy still inherits from the workspace that it came from.
  root=$("$cargo" locate-project --workspace --message-format plain --manifest-path "$manifest")
  [ "$root" = "$manifest" ] || sed -i -e '/^workspace *= *"/d' -e "/^\[package\]/a workspace = \"${root%/*}\"" "$copy/Cargo.toml"

  heading="[source.\"$url?$query\"]"
  ! grep -qxF "$heading" "$config" || continue
  printf '%s\ngit = "%s"\nreplace-with = "vendored-sources"\n' "$heading" "$url" >>"$config"
  # Such as `branch=fix%2Fone`.
  [ -z "$query" ] || printf '%s = "%b"\n' "${query%%=*}" "$(echo "${query#*=}" | sed 's/%/\\x/g')" >>"$config"
done
