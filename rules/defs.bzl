"""cukiln's public rules. docs/rules.md is generated from their doc strings."""

load("//rules/private:cuda_rust.bzl", _cuda_rust_binary = "cuda_rust_binary", _cuda_rust_library = "cuda_rust_library", _cuda_rust_test = "cuda_rust_test")
load("//rules/private:device_sources.bzl", _cuda_bundle = "cuda_bundle", _cuda_device_library = "cuda_device_library")
load("//rules/private:program_test.bzl", _cuda_program_test = "cuda_program_test")
load("//rules/private:test_archive.bzl", _cuda_test_archive = "cuda_test_archive")
load("//rules/private:toolchain.bzl", _cuda_toolchain = "cuda_toolchain")
load("//rules/private:verify.bzl", _cuda_verify = "cuda_verify")
load("//rules/private:wheel.bzl", _cuda_rust_wheel = "cuda_rust_wheel")

cuda_bundle = _cuda_bundle
cuda_device_library = _cuda_device_library
cuda_program_test = _cuda_program_test
cuda_rust_binary = _cuda_rust_binary
cuda_rust_library = _cuda_rust_library
cuda_rust_test = _cuda_rust_test
cuda_rust_wheel = _cuda_rust_wheel
cuda_test_archive = _cuda_test_archive
cuda_toolchain = _cuda_toolchain
cuda_verify = _cuda_verify
