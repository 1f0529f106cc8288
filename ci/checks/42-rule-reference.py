#!/usr/bin/env python3
"""docs/rules.md is what the doc strings of rules/defs.bzl give. With UPDATE=1 this rewrites it."""

import difflib
import os

import rule_reference
from harness import ROOT, Workspace, claim, main, require

PAGE = ROOT / "docs/rules.md"


def check() -> None:
    with claim("the reference of the Bazel rules is current"):
        [extracted] = Workspace().files("//docs:rules.textproto")
        page = rule_reference.render(rule_reference.parse_text_proto(extracted.read_text()))
        if os.environ.get("UPDATE") == "1":
            PAGE.write_text(page)
        changes = "".join(difflib.unified_diff(PAGE.read_text().splitlines(True), page.splitlines(True), n=0))
        require(not changes, f"{changes}docs/rules.md is stale; run `UPDATE=1 .ci/run rule-reference`")


if __name__ == "__main__":
    main(check)
