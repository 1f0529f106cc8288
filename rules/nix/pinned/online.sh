# shellcheck shell=sh disable=SC2154
# What a client needs in the builder of a fixed-output derivation. The user's own certificates come first.
[ ! -f "${NIX_SSL_CERT_FILE:-}" ] || certificates=$NIX_SSL_CERT_FILE
export SSL_CERT_FILE="$certificates" PIP_CERT="$certificates" CARGO_HTTP_CAINFO="$certificates"
export HOME="$PWD" CUKILN_CACHE="$PWD/cache" CARGO_HOME="$PWD/cargo"
