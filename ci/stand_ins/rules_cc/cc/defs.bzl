"""What rules_rust loads from here."""

load("//cc/common:cc_info.bzl", _CcInfo = "CcInfo")
load(":cc_library.bzl", _cc_library = "cc_library")

CcInfo = _CcInfo
cc_library = _cc_library
