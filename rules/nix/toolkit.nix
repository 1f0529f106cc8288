# The toolchain's CUDA files, linked into one folder as an installed toolkit has them.
{ toolchain, run, ... }:
run ./scripts/toolkit.sh {
  name = "cukiln-toolkit";
  inherit (toolchain.cuda) nvjitlink libdevice;
  ptxas = toolchain.cuda.ptxas or "";
  libraries = toolchain.cuda.libraries or [ ];
  headers = toolchain.cuda.headers or [ ];
}
