# The facts that Nix shares with Bazel and Cargo. That file is TOML as well as Starlark.
builtins.fromTOML (builtins.readFile ../policy/policy.bzl)
