"""Tests that a misuse of the rules fails at analysis, with a message that says why."""

load("@bazel_skylib//lib:unittest.bzl", "analysistest", "asserts")
load("//rules:defs.bzl", "cuda_bundle")

def _refusal_test_impl(ctx):
    env = analysistest.begin(ctx)
    asserts.expect_failure(env, ctx.attr.message)
    return analysistest.end(env)

refusal_test = analysistest.make(_refusal_test_impl, attrs = {"message": attr.string()}, expect_failure = True)

def bundle_refusal_test(name, message, srcs = ["fill.cu"], **kwargs):
    """Expects a `cuda_bundle` with these attributes to be refused with `message`."""
    cuda_bundle(name = name + ".bundle", srcs = srcs, tags = ["manual"], **kwargs)
    refusal_test(name = name, message = message, size = "small", target_under_test = name + ".bundle")
