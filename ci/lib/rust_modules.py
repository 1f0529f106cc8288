"""Reads which files of a Rust crate name items that its other files define.

It follows paths, in macros too, through re-exports to the definition. It does not infer types, so
a call of a method counts only through the names of its type and trait. Test code is left out.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

Segments = tuple[str, ...]

TOKEN = re.compile(
    r"""//[^\n]* | /\*.*?\*/                                      # comments
      | [bc]?r(?P<fence>\#*)".*?"(?P=fence) | "(?:\\.|[^"\\])*"   # strings
      | '(?:\\.[^']*|[^'\\])' | '\w+                              # characters and lifetimes
      | (?P<code>\$?\w+ | :: | \.\. | \S)""",
    re.VERBOSE | re.DOTALL,
)
DEFINERS = {"const", "enum", "fn", "static", "struct", "trait", "type", "union"}
TEST_ONLY = ["#", "[", "cfg", "(", "test", ")", "]"]


@dataclass(eq=False)
class Module:
    """A file, or an inline module, which has its file's `owner`."""

    parent: "Module | None"
    owner: Segments
    children: dict[str, "Module"] = field(default_factory=dict)
    defined: set[str] = field(default_factory=set)
    imports: dict[str, Segments] = field(default_factory=dict)
    globs: list[Segments] = field(default_factory=list)
    # The paths in its own code and in its private `use` lines.
    mentions: set[Segments] = field(default_factory=set)

    def root(self) -> "Module":
        return self.parent.root() if self.parent else self

    def walk(self) -> Iterator["Module"]:
        yield self
        for child in self.children.values():
            yield from child.walk()


@dataclass(frozen=True)
class Target:
    """What a path names: `module` itself, or an item that it defines."""

    module: Module
    is_item: bool


def item_end(tokens: list[str], start: int) -> int:
    """The index after the `;` or `}` that ends the item at `start`."""
    depth = 0
    for index in range(start, len(tokens)):
        depth += (tokens[index] in ("(", "[", "{")) - (tokens[index] in (")", "]", "}"))
        if depth <= 0 and tokens[index] in (";", "}"):
            return index + 1
    return len(tokens)


def use_tree(tokens: list[str]) -> Iterator[tuple[Segments, str]]:
    """Each path that a `use` line imports, with the name that it gets."""
    groups: list[Segments] = [()]
    path: Segments = ()
    alias = None
    for previous, token in zip(["use", *tokens], tokens, strict=False):
        if token == "{":
            groups.append(groups[-1] + path)
            path = ()
        elif token in (",", "}", ";"):
            if path:
                whole = groups[-1] + (() if path == ("self",) else path)
                yield whole, alias or whole[-1]
            path, alias = (), None
            if token == "}":
                groups.pop()
        elif previous == "as":
            alias = token
        elif token not in ("::", "as"):
            path += (token,)


def read_tokens(module: Module, tokens: list[str], folder: Path) -> None:
    """Fills `module`, whose children's files lie in `folder`."""
    index = 0
    while index < len(tokens):
        token, previous, end = tokens[index], tokens[index - 1] if index else "", index + 1
        following = tokens[end] if end < len(tokens) else ""
        if tokens[index : index + len(TEST_ONLY)] == TEST_ONLY:
            end = item_end(tokens, index)
        elif token == "mod" and following.isidentifier():
            end = item_end(tokens, index)
            is_inline = tokens[end - 1] == "}"
            child = module.children[following] = Module(module, module.owner + (() if is_inline else (following,)))
            if is_inline:
                read_tokens(child, tokens[index + 3 : end - 1], folder / following)
            else:
                flat = folder / f"{following}.rs"
                read_file(child, flat if flat.exists() else folder / following / "mod.rs", folder / following)
        elif token == "use" and following != "<":
            end = tokens.index(";", index) + 1
            for path, name in use_tree(tokens[index + 1 : end]):
                if name == "*":
                    module.globs.append(path[:-1])
                elif path != (name,):
                    module.imports[name] = path
                # A `)` ends `pub(crate)` and the like.
                if previous not in ("pub", ")"):
                    module.mentions.add(path)
        elif previous in DEFINERS and token.isidentifier() and following != "::":
            module.defined.add(token)
        elif (token.isidentifier() or token == "$crate") and previous not in (".", "::"):
            while tokens[end : end + 1] == ["::"] and tokens[end + 1].isidentifier():
                end += 2
            # A lone name before a colon is a field or a parameter.
            if following != ":":
                module.mentions.add(tuple(tokens[index:end:2]))
        index = end


def read_file(module: Module, file: Path, folder: Path) -> None:
    read_tokens(module, [match["code"] for match in TOKEN.finditer(file.read_text()) if match["code"]], folder)


def look_up(module: Module, name: str, is_last: bool, seen: frozenset[tuple[Module, str]]) -> Target | None:
    """What `name` means in `module`; `None` for something of another crate."""
    if name in ("crate", "$crate", "self", "super"):
        named = {"self": module, "super": module.parent}.get(name, module.root())
        return Target(named, is_item=False) if named else None
    if (module, name) in seen:
        return None
    # A module and a function or macro may share a name. Only the module can have a path below it.
    if name in module.children and not (is_last and name in module.imports):
        return Target(module.children[name], is_item=False)
    if name in module.imports:
        return resolve(module, module.imports[name], seen | {(module, name)})
    if name in module.defined:
        return Target(module, is_item=True)
    seen |= {(module, name)}
    sources = (resolve(module, glob, seen) for glob in module.globs)
    found = (look_up(source.module, name, is_last, seen) for source in sources if source and not source.is_item)
    return next(filter(None, found), None)


def resolve(module: Module, path: Segments, seen: frozenset[tuple[Module, str]] = frozenset()) -> Target | None:
    target = look_up(module, path[0], len(path) == 1, seen)
    for position, name in enumerate(path[1:], start=2):
        if not target or target.is_item:
            break
        home = target.module
        # What a module neither imports nor visibly defines, one of its macros defines.
        fallback = None if name in home.imports else Target(home, is_item=True)
        target = look_up(home, name, position == len(path), seen) or fallback
    return target


def uses(root_file: Path) -> Iterator[tuple[Segments, Segments, str]]:
    """The path of a file's module, that of another whose item it names, and how it names the item."""
    root = Module(None, ())
    read_file(root, root_file, root_file.parent)
    for module in root.walk():
        for path in sorted(module.mentions):
            target = resolve(module, path)
            if target and target.is_item and target.module.owner != module.owner:
                yield module.owner, target.module.owner, "::".join(path)
