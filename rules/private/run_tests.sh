#!/usr/bin/env bash
# Runs the tests of this archive on this machine's first GPU, and writes JUnit XML.
set -uo pipefail

usage() {
  echo "usage: run [--junit FILE] [--filter REGEX] [--arch sm_NN] [--timeout SECONDS] [-- WRAPPER...]" >&2
  exit 2
}

junit=junit.xml filter=. arch='' timeout=300
while (($#)) && [[ $1 != -- ]]; do
  (($# >= 2)) || usage
  case $1 in
    --junit) junit=$2 ;;
    --filter) filter=$2 ;;
    --arch) arch=$2 ;;
    --timeout) timeout=$2 ;;
    *) usage ;;
  esac
  shift 2
done
wrapper=("${@:2}")

if [[ -z $arch ]]; then
  if ! capability=$(nvidia-smi --id=0 --query-gpu=compute_cap --format=csv,noheader); then
    echo "error: nvidia-smi found no GPU; if there is one, name its arch with --arch" >&2
    exit 1
  fi
  arch=sm_${capability//[^0-9]/}
fi

here=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
passed=0 failed=0 skipped=0

as_xml() {
  iconv -c -f UTF-8 -t UTF-8 | tr -d '\000-\010\013\014\016-\037' |
    sed -e 's/&/\&amp;/g' -e 's/</\&lt;/g' -e 's/>/\&gt;/g' -e 's/"/\&quot;/g'
}

# usage: run_test NAME GPUS COUNT VARIABLE=VALUE... PROGRAM ARGUMENT...
run_test() {
  local name=$1 gpus=$2 variables=("${@:4:$3}") command=("${@:4+$3}")
  local start verdict detail='' status milliseconds
  [[ $name =~ $filter ]] || return 0
  start=$(date +%s%N)
  : >"$scratch/log"
  if [[ -n $gpus && " $gpus " != *" $arch "* ]]; then
    verdict=SKIPPED detail='<skipped message="not built for this GPU"/>' skipped=$((skipped + 1))
  else
    env --chdir="$here/runfiles/_main" RUNFILES_DIR="$here/runfiles" TEST_TMPDIR="$(mktemp -d -p "$scratch")" \
      "${variables[@]}" CUKILN_DEVICE=gpu CUKILN_EXPECT_ARCH="$arch" \
      timeout --kill-after=10 "$timeout" "${wrapper[@]}" "${command[@]}" </dev/null >"$scratch/log" 2>&1
    status=$?
    if ((status == 0)); then
      verdict=PASSED passed=$((passed + 1))
    elif ((status == 77)) && grep -q '^skipped: ' "$scratch/log"; then
      # The host lacks something that the test needs. The status is Automake's; alone, it may be a failure.
      verdict=SKIPPED detail='<skipped message="the test skipped itself"/>' skipped=$((skipped + 1))
      cat "$scratch/log"
    else
      verdict=FAILED detail="<failure message=\"exit status $status\"/>" failed=$((failed + 1))
      cat "$scratch/log"
    fi
  fi
  milliseconds=$((($(date +%s%N) - start) / 1000000))
  printf '%-8s %s\n' "$verdict" "$name"
  printf '<testcase name="%s" time="%d.%03d">%s<system-out>%s</system-out></testcase>\n' \
    "$(as_xml <<<"$name")" $((milliseconds / 1000)) $((milliseconds % 1000)) "$detail" \
    "$(as_xml <"$scratch/log")" >>"$scratch/cases"
}

: >"$scratch/cases"
# shellcheck source=/dev/null
source "$here/tests.sh"
{
  echo '<?xml version="1.0" encoding="UTF-8"?>'
  printf '<testsuites><testsuite name="%s" tests="%d" failures="%d" skipped="%d">\n' \
    "$(as_xml <<<"$arch")" $((passed + failed + skipped)) "$failed" "$skipped"
  cat "$scratch/cases"
  echo '</testsuite></testsuites>'
} >"$junit" || exit 1
echo "$passed passed, $failed failed, $skipped skipped"
((passed > 0 && failed == 0))
