"""Gives nothing to link. rules_rust names two C libraries, which only a link by the C rules would use."""

load("//cc/common:cc_common.bzl", "cc_common")

def _cc_library_impl(_ctx):
    return [cc_common.merge_cc_infos()]

_cc_library = rule(implementation = _cc_library_impl)

def cc_library(name, visibility = None, **_kwargs):
    _cc_library(name = name, visibility = visibility)
