"""Runs the cases of rules/policy on Bazel's rules. BUILD.bazel has the refusals, which need a target each."""

load("@bazel_skylib//lib:unittest.bzl", "asserts", "unittest")
load("//rules/policy:cases.bzl", "ANCHOR_SYMBOLS", "ARCH_NAMES", "COMPUTE_CAPABILITIES", "DEVICE_PASSES", "GPUS", "GROUPS", "NOT_ARCH_NAMES", "NOT_COMPUTE_CAPABILITIES", "OVERFLOW_CHECKS", "RUNS_ON")
load("//rules/policy:policy.bzl", "DEVICE_FLAGS")
load("//rules/private:anchor.bzl", "anchor_symbol")
load("//rules/private:archs.bzl", "parse_arch", "parse_archs", "parse_compute_capability", "runs_on")
load("//rules/private:rustc_flags.bzl", "checks_overflow", "device_flags")

def _policy_test_impl(ctx):
    env = unittest.begin(ctx)
    for name in ARCH_NAMES + NOT_ARCH_NAMES:
        asserts.equals(env, name in ARCH_NAMES, bool(parse_arch(name)), name)
    for text, number in COMPUTE_CAPABILITIES + [[text, None] for text in NOT_COMPUTE_CAPABILITIES]:
        asserts.equals(env, number, parse_compute_capability(text), text)
    for name, expected in RUNS_ON:
        asserts.equals(env, expected, [gpu for gpu in GPUS if runs_on(parse_arch(name), gpu)], name)
    for text, expected in GROUPS:
        asserts.equals(env, expected, sorted([image.source.name + ">" + image.output.name for image in parse_archs([text])]), text)
    for host, kept in DEVICE_PASSES:
        asserts.equals(env, (kept.split(" ") if kept else []) + DEVICE_FLAGS, device_flags(host.split(" "), {}), host)
    for host, checks in OVERFLOW_CHECKS:
        asserts.equals(env, checks == "on", checks_overflow(host.split(" ")), host)
    for crate_id, symbol in ANCHOR_SYMBOLS:
        asserts.equals(env, symbol, anchor_symbol(crate_id))
    return unittest.end(env)

policy_test = unittest.make(_policy_test_impl)
