# Runs a program that checks its own result: on the CPU executor, or on a GPU of `arch`.
{ run, ... }:
{ name, program, arch ? null }:
run ./scripts/test.sh ({ inherit name program; } // (
  if arch == null then { CUKILN_DEVICE = "cpu"; }
  else { CUKILN_DEVICE = "gpu"; CUKILN_EXPECT_ARCH = arch; requiredSystemFeatures = [ "cuda" "gpu-${arch}" ]; }
))
