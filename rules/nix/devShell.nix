# A shell in which `cargo cukiln` uses this toolchain's LLVM and CUDA, and so downloads neither.
{ toolchain, toolkit, tools, ... }:
let
  mkShell = toolchain.mkShell or (throw "cukiln: this toolchain record has no `mkShell`");
in
mkShell {
  packages = [ tools ];
  CUKILN_LLVM = "${toolkit}/lib/libLLVM.so";
  CUKILN_CUDA = "${toolkit}";
}
