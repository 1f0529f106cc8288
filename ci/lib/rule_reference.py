"""Renders what Bazel's `starlark_doc_extract` writes as Markdown. Stardoc would need Java rules and Maven."""

import ast
import textwrap
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from harness import require

# Every field is a list, as the text format does not show which ones repeat.
Message = defaultdict[str, list[Any]]

HEAD = """\
<!-- Generated from the rules' doc strings by `UPDATE=1 .ci/run rule-reference`. Do not edit. -->

# Bazel rules

Load these from `@cukiln//rules:defs.bzl`. [bazel.md](bazel.md) shows them in use, and has the flags.
"""


def parse_text_proto(text: str) -> Message:
    """Reads protobuf's text format as Bazel prints it, a field a line. Its library would need the schema."""
    stack: list[Message] = [defaultdict(list)]
    for line in map(str.strip, text.splitlines()):
        if line == "}":
            stack.pop()
        elif line.endswith(" {"):
            stack.append(defaultdict(list))
            stack[-2][line.removesuffix(" {")].append(stack[-1])
        else:
            name, value = line.split(": ", 1)
            stack[-1][name].append(ast.literal_eval("b" + value).decode() if value.startswith('"') else value)
    return stack[0]


def text_of(message: Message, field: str) -> str:
    return "".join(message[field])


def doc_of(message: Message, what: str) -> str:
    doc = text_of(message, "doc_string").strip()
    require(doc, f"{what} has no doc string")
    return doc


def section(name: str, info: Message, attributes: list[Message]) -> Iterator[str]:
    yield f"## {name}\n\n{doc_of(info, name)}\n"
    for attribute in attributes:
        key, default = text_of(attribute, "name"), text_of(attribute, "default_value")
        if key == "kwargs":
            heading = "Other attributes"
        else:
            heading = f"`{key}` ({'required' if attribute['mandatory'] else f'default `{default}`'})"
        yield "- " + textwrap.indent(f"{heading}: {doc_of(attribute, f'`{key}` of {name}')}", "  ").lstrip()
    yield ""


def render(module: Message) -> str:
    """The page for a `ModuleInfo`, with macros and rules alike in the order of their names."""
    entries = {text_of(info, "function_name"): (info, info["parameter"]) for info in module["func_info"]}
    entries |= {text_of(info, "rule_name"): (info, info["attribute"]) for info in module["rule_info"]}
    require(entries, "no rule was extracted")
    lines = [HEAD, "| Rule | Summary |", "|---|---|"]
    for name, (info, _) in sorted(entries.items()):
        lines.append(f"| [`{name}`](#{name}) | {doc_of(info, name).splitlines()[0]} |")
    lines.append("")
    for name, (info, attributes) in sorted(entries.items()):
        lines.extend(section(name, info, attributes))
    return "\n".join(lines)
