#!/usr/bin/env python3
"""Runs the arch cases of rules/policy on Nix's parser. It builds nothing."""

import json
import subprocess
from typing import Any

import policy
from harness import ROOT, claim, main, require

CASES = policy.read("cases")


def attempt(function: str, argument: object) -> subprocess.CompletedProcess[str]:
    """Evaluates a Nix function, in which the names of archs.nix are in scope."""
    value = f"builtins.fromJSON {json.dumps(json.dumps(argument))}"
    expression = f"with import ./rules/nix/archs.nix; ({function}) ({value})"
    command = [str(ROOT / "tools/nix"), "eval", "--impure", "--json", "--expr", expression]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)


def each(function: str, arguments: list[str]) -> dict[str, Any]:
    result = attempt(f"map ({function})", arguments)
    require(not result.returncode, result.stderr)
    return dict(zip(arguments, json.loads(result.stdout), strict=True))


def check() -> None:
    with claim("Nix takes the same arch names"):
        found = each("name: parseName name != null", CASES["ARCH_NAMES"] + CASES["NOT_ARCH_NAMES"])
        require([name for name in found if found[name]] == CASES["ARCH_NAMES"], f"it gave {found}")
    with claim("its images run on the same GPUs"):
        gpus = " ".join(map(str, CASES["GPUS"]))
        expected = dict(CASES["RUNS_ON"])
        found = each(f"name: builtins.filter (runsOn (parseName name)) [ {gpus} ]", list(expected))
        require(found == expected, f"it gave {found}")
    with claim("its groups give the same images"):
        expected = dict(CASES["GROUPS"])
        for text, images in each("text: parseGroups [ text ]", list(expected)).items():
            pairs = sorted(f"{source}>{output}" for output, source in images.items())
            require(pairs == expected[text], f"{text!r} gave {pairs}")
    with claim("it refuses the same groups, in the same words"):
        for text, words in CASES["REFUSED_GROUPS"]:
            result = attempt("parseGroups", [text])
            # The trace before the message quotes the parser's source, with every message in it.
            message = result.stderr.rpartition("error: ")[2]
            require(result.returncode and words in message, f"{text!r} gave {result.stdout}{result.stderr}")


if __name__ == "__main__":
    main(check)
