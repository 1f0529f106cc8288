#!/usr/bin/env python3
"""Shows that no modules of a crate under crates/ or tools/ import each other in a circle.

Arguments name the folders to look in instead. Seen from outside, a folder of modules is one module.
"""

import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import rust_modules
import store
from harness import ROOT, claim, main, require
from rust_modules import Segments

Graph = dict[Segments, dict[Segments, str]]

TWO = "mod a; mod b;"
USES_B = "use crate::b::B; pub struct A;"
# Crates as their files' text, each with whether it has a circle.
PLANTED: list[tuple[bool, dict[str, str]]] = [
    (True, {"lib": TWO, "a": USES_B, "b": "use super::{a::{self, A as C}}; pub struct B;"}),
    (True, {"lib": TWO, "a": USES_B, "b": "pub struct B; fn f() { m!('\"', crate::a::A); }"}),
    (True, {"lib": TWO, "a": USES_B, "b": "use crate::a; pub struct B(a::A);"}),
    (True, {"lib": TWO + "pub use a::A;", "a": USES_B, "b": "pub struct B(crate::A);"}),
    (True, {"lib": TWO + "pub use a::*;", "a": USES_B, "b": "pub struct B(crate::A);"}),
    (True, {"lib": "mod a; pub use self::a::A; struct E(A);", "a": "pub struct A(super::E);"}),
    (
        True,
        {"lib": TWO, "a/mod": "pub mod x; mod y;", "a/x": "pub fn f() {}", "a/y": USES_B, "b": "use crate::a::x::f;"},
    ),
    (False, {"lib": "mod a; pub use a::A; struct E;", "a": "pub struct A(super::E);"}),
    (False, {"lib": TWO, "a": USES_B, "b": 'pub struct B; // crate::a::A\nconst S: &str = "crate::a::A";'}),
    (False, {"lib": TWO, "a": USES_B, "b": "pub struct B; #[cfg(test)] mod tests { use crate::a::A; }"}),
]


def name(module: Segments) -> str:
    return "::".join(module) or "the crate root"


def read_graph(root_file: Path) -> Graph:
    """Joins siblings, or a parent and its child, each pair with one use that shows why."""
    graph: Graph = defaultdict(dict)
    for user, definer, item in rust_modules.uses(root_file):
        depth = next(depth for depth in range(1, len(user) + 2) if user[:depth] != definer[:depth])
        graph[user[:depth]].setdefault(definer[:depth], f"{name(user)} takes `{item}` from {name(definer)}")
    return dict(graph)


def reachable(graph: Graph, start: Segments) -> set[Segments]:
    found, pending = {start}, [start]
    while pending:
        fresh = graph.get(pending.pop(), {}).keys() - found
        found |= fresh
        pending += fresh
    return found


def uses_in_circles(root_file: Path) -> list[str]:
    graph = read_graph(root_file)
    return [why for user in sorted(graph) for used, why in graph[user].items() if user in reachable(graph, used)]


def check() -> None:
    with claim("planted circles are found, and re-exports, comments and tests make none"):
        for has_circle, files in PLANTED:
            with tempfile.TemporaryDirectory() as folder:
                for stem, text in files.items():
                    file = Path(folder, f"{stem}.rs")
                    file.parent.mkdir(exist_ok=True)
                    file.write_text(text)
                found = uses_in_circles(Path(folder, "lib.rs"))
            require(bool(found) == has_circle, f"found {found} in {files}")

    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard", *(sys.argv[1:] or ["crates", "tools"])]
    paths = [Path(line) for line in store.run(*listing, cwd=ROOT, stdout=subprocess.PIPE).splitlines()]
    roots = [path for path in paths if any(map(path.match, ["src/lib.rs", "src/main.rs", "src/bin/*.rs"]))]
    with claim(f"the modules of {len(roots)} crates import each other in no circle"):
        require(roots, "there is no crate")
        circles = {root: uses_in_circles(ROOT / root) for root in roots}
        report = "".join(f"\n{root}:\n  " + "\n  ".join(found) for root, found in circles.items() if found)
        require(not report, f"each of these uses lies on a circle{report}")


if __name__ == "__main__":
    main(check)
