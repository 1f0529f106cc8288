# Turns a Cargo package that exports functions to Python into a folder with its wheel.
{ buildPackage, ... }:
{ pyproject ? "pyproject.toml", env ? { }, ... }@attributes:
buildPackage (removeAttrs attributes [ "pyproject" ] // {
  # The stable ABI needs no interpreter, and PyO3 would take its settings from any that it found.
  env = env // { PYO3_NO_PYTHON = "1"; };
  wheelOf = pyproject;
})
