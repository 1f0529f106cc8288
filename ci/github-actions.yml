# A sample workflow for a repository that uses cukiln. Copy it to .github/workflows/.
name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  # Only what has been merged may write to the cache.
  CACHE_CONFIG: ${{ github.event_name == 'push' && 'cache-write' || 'cache' }}
  CACHE_URL: ${{ vars.BAZEL_CACHE_URL }}
  CACHE_TOKEN: ${{ github.event_name == 'push' && secrets.BAZEL_CACHE_WRITE_TOKEN || secrets.BAZEL_CACHE_READ_TOKEN }}

jobs:
  cpu:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: bazelbuild/setup-bazelisk@v3
      - uses: actions/cache@v4
        with:
          path: ~/.cache/cukiln/downloads
          key: cukiln-${{ hashFiles('MODULE.bazel') }}
      - name: Build, and test on the CPU executor
        run: |
          cache=("--config=$CACHE_CONFIG" "--remote_cache=$CACHE_URL" "--remote_header=authorization=Bearer $CACHE_TOKEN")
          bazel test "${cache[@]}" //...
          bazel build "${cache[@]}" //:gpu_tests
      - uses: actions/upload-artifact@v4
        with:
          name: gpu-tests
          path: bazel-bin/gpu_tests.tar.xz

  # For a repository with cukiln's Nix template. It builds with the real nixpkgs.
  nix:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: cachix/install-nix-action@v31
      - run: nix build --print-build-logs
      - run: nix develop --command cargo cukiln test

  # The GPU host needs only a driver.
  gpu:
    if: github.event_name == 'push'
    needs: cpu
    runs-on: [self-hosted, linux, x64]
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: gpu-tests
      - run: tar -xf gpu_tests.tar.xz && gpu_tests/run --junit junit.xml
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: junit
          path: junit.xml
