#!/usr/bin/env bash
# Formatting and static checks of Starlark, shell, Python, Rust and Nix layout, and the sample workflow.
set -euo pipefail

PATH=$PATH:$(tools/fetch conda lint)/bin
tracked() { git ls-files -z --cached --others --exclude-standard -- "$@"; }
starting_with() { git grep -z -l --untracked -E "^#!/usr/bin/env $1\$" -- ':!*.md' ':!*.py'; }

tracked '*.bzl' '*.bazel' | xargs -0 buildifier -mode=check -lint=warn
starting_with bash | xargs -0 shellcheck --external-sources
mapfile -d '' python < <(tracked '*.py' && starting_with python3)
ruff check --quiet "${python[@]}"
ruff format --quiet --diff "${python[@]}"
mapfile -d '' source < <(printf '%s\0' "${python[@]}" | grep -zv '/tests/test_')
"$(python3 -m venvs mypy)/bin/mypy" --config-file ci/mypy.ini "${source[@]}"
# The expected output of those cases may depend on their layout.
tracked '*.rs' ':!*/cases/*' ':!*/compile_fail/*' | xargs -0 "$(tools/fetch conda host)/bin/rustfmt" --check --edition 2024
nixpkgs_fmt=$(python3 -m cargo_install nixpkgs-fmt 1.3.0)/bin/nixpkgs-fmt
tracked '*.nix' | xargs -0 "$nixpkgs_fmt" --check
actionlint ci/github-actions.yml
