# ci/checks/60-bazel-consumer.py runs these commands and targets, and reads each list from its one line.
matrix:
  # The fetching scripts need Python 3.10 or later.
  platform: ["ubuntu2404"]
  bazel: ["7.x", "8.x", "9.x"]
tasks:
  verify_targets:
    name: Build the library and the command
    platform: ${{ platform }}
    bazel: ${{ bazel }}
    build_targets: ["@cukiln//crates/cukiln", "@cukiln//tools/cli:cukiln"]

bcr_test_module:
  module_path: "ci/consumer"
  matrix:
    platform: ["ubuntu2404"]
    bazel: ["7.x", "8.x", "9.x"]
  tasks:
    run_test_module:
      name: Build kernels, and test them on the CPU executor
      platform: ${{ platform }}
      bazel: ${{ bazel }}
      shell_commands: ["echo \"common --repo_env=RUST_PREFIX=$(../../tools/fetch conda consumer)\" >> .bazelrc"]
      test_targets: ["//..."]
