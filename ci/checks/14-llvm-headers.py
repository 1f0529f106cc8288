#!/usr/bin/env python3
"""Holds the compiler's declarations of LLVM's C API to the headers of each LLVM in the lock.

It turns each signature, type and enumerator in `api.rs` into a static assertion in C.
"""

import re
import subprocess
from pathlib import Path

import conda
import store
from harness import ROOT, claim, main, require

API = ROOT / "crates/compiler/src/llvm/api.rs"
HEADERS = "Analysis BitReader BitWriter Comdat Core DebugInfo ErrorHandling IRReader Linker Support TargetMachine"
SCALARS = {
    "c_char": "char",
    "c_int": "int",
    "c_uint": "unsigned",
    "c_ulonglong": "unsigned long long",
    "c_void": "void",
    "u16": "uint16_t",
    "u64": "uint64_t",
    "usize": "size_t",
}
# One mistake of each kind that the check must notice.
MISTAKES = {
    "fn LLVMGetOperand(LLVMValueRef, c_uint)": "fn LLVMGetOperand(LLVMValueRef, usize)",
    "fn LLVMTypeOf(LLVMValueRef) -> LLVMTypeRef": "fn LLVMTypeOf(LLVMValueRef) -> LLVMValueRef",
    "LLVMIntULT = 36": "LLVMIntULT = 37",
    "type LLVMBool = c_int": "type LLVMBool = c_char",
    "fn(LLVMDiagnosticInfoRef, *mut c_void)": "fn(LLVMDiagnosticInfoRef)",
}


def c_type(rust: str) -> str:
    if pointer := re.fullmatch(r"\*(mut|const) (.+)", rust):
        return f"{c_type(pointer[2])} {'const ' if pointer[1] == 'const' else ''}*"
    if function := re.fullmatch(r'(?:extern "[\w-]+" fn)?\((.*)\)(?: -> (.+))?', rust):
        parameters = ", ".join(c_type(parameter) for parameter in function[1].split(", ") if parameter)
        return f"{c_type(function[2] or 'c_void')} (*)({parameters or 'void'})"
    return SCALARS.get(rust, rust)


def assertions(source: str) -> list[str]:
    def block(macro: str) -> str:
        return source.split(f"\n{macro}! {{\n")[1].split("\n}\n")[0]

    def same(c: str, rust: str) -> str:
        return f"__builtin_types_compatible_p({c}, {c_type(rust)})"

    functions = re.findall(r"fn (\w+)(\(.*);", block("functions"))
    require(len(functions) == block("functions").count("fn "), "each signature must stand on one line")
    return [
        *(same(f"__typeof__(&{name})", signature) for name, signature in functions),
        *(same(name, rust) for name, rust in re.findall(r"^type (\w+) = (.+);", source, re.MULTILINE)),
        *(f"sizeof({name}) == sizeof(void *)" for name in re.findall(r"\w+", block("opaque_pointers"))),
        *(f"sizeof({name}) == sizeof(unsigned)" for name in re.findall(r"(\w+) \{", block("enums"))),
        *(f"(unsigned){name} == {value}" for name, value in re.findall(r"(\w+) = (\w+),", block("enums"))),
    ]


def complaints(source: str, prefix: Path) -> str:
    """What the C compiler says of the declarations in `source`; nothing if they are right."""
    includes = [f"#include <llvm-c/{name}.h>" for name in [*HEADERS.split(), "Transforms/PassBuilder"]]
    lines = [*includes, *(f'_Static_assert({condition}, "{condition}");' for condition in assertions(source))]
    compiler = conda.prefix("host") / "bin/x86_64-conda-linux-gnu-gcc"
    command: list[str | Path] = [compiler, "-fsyntax-only", "-w", "-I", prefix / "include", "-xc", "-"]
    result = subprocess.run(command, input="\n".join(lines), capture_output=True, text=True, check=False)
    return (result.stderr or "the compiler failed") if result.returncode else ""


def check() -> None:
    source = API.read_text()
    prefixes = {group: conda.prefix(group) for group in store.read_lock()["conda"] if group.endswith("-headers")}
    require(prefixes, "the lock has no headers")
    for group, prefix in prefixes.items():
        with claim(f"{len(assertions(source))} declarations agree with {group}, and planted mistakes do not"):
            said = complaints(source, prefix)
            require(not said, said)
            for right, wrong in MISTAKES.items():
                require("static assertion failed" in complaints(source.replace(right, wrong), prefix), wrong)


if __name__ == "__main__":
    main(check)
