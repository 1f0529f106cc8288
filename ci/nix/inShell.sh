# shellcheck shell=sh disable=SC2154,SC2086,SC2163
# Uses `cargo cukiln` with the development shell's PATH and variables. The sandbox has no network.
enter_workspace
unset CUKILN_LLVM LD_LIBRARY_PATH
export PATH="$shellPath" $shellVariables
# The pinned rustc has libLLVM in its sysroot, so the build below would pass even without CUKILN_LLVM.
test -f "$CUKILN_LLVM"
test -x "$CUKILN_CUDA/bin/ptxas"
mkdir "$out"
CUKILN_DEVICE=cpu cargo cukiln run --release >"$out/cpu"
CUKILN_DEVICE=gpu cargo cukiln run --release 2>"$out/gpu" || true
