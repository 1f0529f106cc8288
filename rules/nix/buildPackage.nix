# Turns a Cargo package with kernels into its binaries.
{ toolchain, link, ... }:
link ./scripts/programs.sh { inherit (toolchain) fixup; }
