#!/usr/bin/env bash
# usage: echo.sh STATUS FILE WORD
# Stands in for a GPU test: prints what it was given, and exits with STATUS.
set -euo pipefail

printf '%s|' "$CUKILN_DEVICE" "$CUKILN_EXPECT_ARCH" "${GREETING:-}" "$(head -n 1 "$2")" "$3"
printf '\033\377\n'
exit "$1"
