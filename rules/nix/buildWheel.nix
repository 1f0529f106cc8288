# Turns a Cargo package that exports functions to Python into a folder with its wheel.
{ link, ... }:
{ pyproject ? "pyproject.toml", env ? { }, ... }@attributes:
link ./scripts/wheel.sh { inherit pyproject; } (removeAttrs attributes [ "pyproject" ] // {
  # The stable ABI needs no interpreter, and PyO3 would take its settings from any that it found.
  env = env // { PYO3_NO_PYTHON = "1"; };
})
