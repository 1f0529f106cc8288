# Cases for the rules that each build system must carry out in its own language. Like policy.bzl,
# this file is both Starlark and TOML. tests/rules runs the cases on Bazel's rules, cargo-cukiln's
# unit tests on the Rust, and ci/checks/78-nix-archs.py those of archs on the Nix.

# buildifier: disable=module-docstring
ARCH_NAMES = ["sm_75", "sm_90a", "sm_100f", "compute_120", "compute_90a"]

NOT_ARCH_NAMES = ["", "80", "8.6", "sm", "sm_", "sm_8", "sm_080", "sm_+90", "sm_90b", "sm_90af", "sm_9000", "sm_a", "SM_80", "lto_80", "native"]

# A compute capability, and the number in its arch's name.
COMPUTE_CAPABILITIES = [["7.5", 75], ["12.0", 120]]

NOT_COMPUTE_CAPABILITIES = ["75", "7.", ".5", "7.55", "-7.5", "sm_75"]

GPUS = [75, 80, 86, 87, 89, 90, 100, 101, 103, 110, 120, 121]

# An image's arch, and those of GPUS that can run it.
RUNS_ON = [
    ["sm_75", [75]],
    ["sm_80", [80, 86, 89]],
    ["sm_86", [86, 89]],
    ["sm_87", [87]],
    ["sm_90a", [90]],
    ["sm_100a", [100]],
    ["sm_100f", [100, 103]],
    ["sm_101", [101]],
    ["compute_90", [90, 100, 101, 103, 110, 120, 121]],
    ["compute_90a", [90]],
    ["compute_100f", [100, 103]],
    ["compute_120f", [120, 121]],
]

# Groups of archs, and their images as `SOURCE>OUTPUT`, sorted as text.
GROUPS = [
    ["compute_75", ["compute_75>compute_75"]],
    ["compute_80:sm_80;compute_90:sm_90,compute_90", ["compute_80>sm_80", "compute_90>compute_90", "compute_90>sm_90"]],
    [" sm_90a ;\tsm_80, sm_86;\r\n", ["compute_80>sm_80", "compute_80>sm_86", "compute_90a>sm_90a"]],
    ["sm_120;sm_75;sm_89;sm_75", ["compute_120>sm_120", "compute_75>sm_75", "compute_89>sm_89"]],
    ["sm_86,sm_80,compute_90", ["compute_80>sm_80", "compute_80>sm_86", "compute_90>compute_90"]],
    ["compute_80 : sm_90a", ["compute_80>sm_90a"]],
    ["compute_80:sm_87", ["compute_80>sm_87"]],
    ["compute_100f:sm_103,sm_103a", ["compute_100f>sm_103", "compute_100f>sm_103a"]],
    ["sm_100a,sm_100f", ["compute_100f>sm_100a", "compute_100f>sm_100f"]],
]

# Groups that are refused, and words that the message must hold.
REFUSED_GROUPS = [
    [" ; ", "list of archs is empty"],
    ["sm_80,ampere", "is not an arch"],
    ["sm_80,", "is not an arch"],
    [":sm_80", "is not an arch"],
    ["compute_75:compute_80:sm_86", "is not an arch"],
    ["sm_80:sm_86", "must start with a virtual arch, such as compute_80"],
    ["compute_90:sm_80", "PTX for compute_90 cannot become sm_80"],
    ["compute_80:compute_90", "PTX for compute_80 cannot become compute_90"],
    ["compute_90a:sm_100", "PTX for compute_90a cannot become sm_100"],
    ["compute_90a:sm_90", "PTX for compute_90a cannot become sm_90"],
    ["compute_100f:sm_120", "PTX for compute_100f cannot become sm_120"],
    ["compute_80:sm_90;sm_90", "from both compute_80 and compute_90"],
]

# The host pass's flags, and the device pass's without DEVICE_FLAGS, its debug info and its outputs.
DEVICE_PASSES = [
    ["a.rs", "a.rs --cfg=debug_assertions"],
    ["-O -g a.rs", "a.rs"],
    ["-C opt-level=s", ""],
    ["-C opt-level=1 -C debug-assertions", "--cfg=debug_assertions"],
    ["-C debug-assertions=on -C debug-assertions=off", ""],
    ["-C metadata=1 --cfg x -Copt_level=3 --codegen lto -lz --emit=link -Cpanic=abort", "-C metadata=1 --cfg x -C panic=abort"],
    ["--codegen=opt-level=2 --color always --diagnostic-width=80 --json a --crate-type=lib -o b", "--crate-type lib"],
]

# The host pass's flags, and whether they check overflow.
OVERFLOW_CHECKS = [
    ["a.rs", "on"],
    ["-O", "off"],
    ["-O -C debug-assertions", "on"],
    ["-Copt-level=3 -Coverflow_checks", "on"],
    ["-C overflow-checks=on -C overflow-checks=no", "off"],
]

# A crate's id, and the symbol of its anchor.
ANCHOR_SYMBOLS = [
    ["//a-b:c_d", "__cukiln_anchor_2f2f612d623a635f64"],
    [" Z\\~", "__cukiln_anchor_205a5c7e"],
]
