# A shell in which `cargo cukiln` uses this toolchain's LLVM and CUDA, and so downloads neither.
{ toolchain, run, tools, ... }:
let
  libraries = run ./scripts/libraries.sh {
    name = "cukiln-libraries";
    inherit (toolchain.cuda) nvjitlink libdevice;
    ptxas = toolchain.cuda.ptxas or "";
  };
  mkShell = toolchain.mkShell or (throw "cukiln: this toolchain record has no `mkShell`");
in
mkShell {
  packages = [ tools ];
  CUKILN_LLVM = "${libraries}/libLLVM.so";
  CUKILN_CUDA = "${libraries}";
}
