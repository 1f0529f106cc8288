"""Tests of the archs syntax."""

load("@bazel_skylib//lib:unittest.bzl", "asserts", "unittest")
load("//rules/private:archs.bzl", "parse_arch", "parse_archs", "runs_on")

def _archs_test_impl(ctx):
    env = unittest.begin(ctx)
    for text, expected in {
        " sm_90a ;\tsm_80, sm_86;\r\n": ["compute_80>sm_80", "compute_80>sm_86", "compute_90a>sm_90a"],
        "compute_100f:sm_103,sm_103a": ["compute_100f>sm_103", "compute_100f>sm_103a"],
        "compute_75": ["compute_75>compute_75"],
        "compute_80:sm_80,sm_86;compute_90:sm_90,compute_90": ["compute_80>sm_80", "compute_80>sm_86", "compute_90>sm_90", "compute_90>compute_90"],
        "compute_80:sm_90a": ["compute_80>sm_90a"],
        "sm_120;sm_75;sm_89;sm_75": ["compute_75>sm_75", "compute_89>sm_89", "compute_120>sm_120"],
        "sm_80,compute_90": ["compute_80>sm_80", "compute_90>compute_90"],
    }.items():
        asserts.equals(env, expected, [image.source.name + ">" + image.output.name for image in parse_archs([text])], text)

    for name in ["", "80", "sm", "sm_", "sm_8", "sm_080", "sm_90b", "sm_a", "SM_80", "lto_80", "native"]:
        asserts.equals(env, None, parse_arch(name), name)

    gpus = [75, 80, 86, 90, 100, 103, 120]
    for name, expected in {
        "compute_100f": [100, 103],
        "compute_90": [90, 100, 103, 120],
        "compute_90a": [90],
        "sm_100a": [100],
        "sm_100f": [100, 103],
        "sm_80": [80, 86],
        "sm_86": [86],
    }.items():
        asserts.equals(env, expected, [gpu for gpu in gpus if runs_on(parse_arch(name), gpu)], name)
    return unittest.end(env)

archs_test = unittest.make(_archs_test_impl)
