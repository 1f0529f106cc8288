"""One fault for each pass of codegen that rewrites code, and the run that must catch it."""

from dataclasses import dataclass
from pathlib import Path

from harness import edit, require

VARIABLE = "CUKILN_PLANTED_FAULT"
SOURCES = "crates/compiler/src"
RANDOM = "random kernels"


@dataclass(frozen=True)
class Fault:
    """Puts `new` for `old` in a file. In `new`, `PLANTED` is whether this fault is switched on."""

    file: str
    old: str
    new: str
    witness: str = RANDOM


def instead(file: str, old: str, wrong: str, witness: str = RANDOM) -> Fault:
    return Fault(file, old, f"(if PLANTED {{ {wrong} }} else {{ {old} }})", witness)


def before(file: str, old: str, wrong: str, witness: str = RANDOM) -> Fault:
    return Fault(file, old, f"if PLANTED {{ {wrong}; }} {old}", witness)


FAULTS = [
    before("fusion.rs", "let (name, twin) = (", "function.set_text_attribute(ATTRIBUTE, ALWAYS)", "fusion"),
    before(
        "lower/atomics.rs",
        "operation.set_ordering(Ordering::RELAXED);",
        "if operation.is(Opcode::READ_MODIFY_WRITE) { operation.redirect_uses(operation.operand(1)) }",
    ),
    instead("lower/by_value.rs", "module.size_of(ty)", "module.size_of(ty) / 2", "calling_conventions"),
    instead("lower/checks.rs", "later.traps_if != first.traps_if", "later.traps_if == first.traps_if"),
    instead("lower/compares.rs", "ranges::is_at_most(low, high)", "ranges::is_at_most(high, low)", "tuning"),
    before(
        "lower/cyclic_statics.rs",
        "variable.redirect_uses(declaration);",
        "variable.redirect_uses(variable.ty().undefined())",
        "cyclic_statics",
    ),
    instead("lower/entry.rs", "i64::MAX / i64::from(size) + 1", "100"),
    instead(
        "lower/foreign.rs",
        "(register.to_owned(), self.load(slot, ty))",
        "(register.to_owned(), self.load(slot - 1, ty))",
        "integers",
    ),
    instead(
        "lower/intrinsics.rs",
        "intrinsic.definition(&intrinsic.path)",
        'intrinsic.definition(&intrinsic.path).replace("sreg.ctaid.x", "sreg.ctaid.y")',
    ),
    instead("lower/loads.rs", "len / piece", "len / piece - 1", "calling_conventions"),
    before(
        "lower/local_atomics.rs",
        "end.set_operand(0, copy);",
        "if copy.is(Opcode::READ_MODIFY_WRITE) { copy.set_operand(1, copy.ty().integer(0)) }",
        "tuning",
    ),
    instead(
        "lower/maths.rs",
        "[remainder.operand(0), remainder.operand(1)]",
        "[remainder.operand(1), remainder.operand(0)]",
    ),
    Fault(
        "lower/ordered_loads.rs",
        "loads.map(|load| load.operand(0))",
        "loads.inspect(|it| if PLANTED { it.redirect_uses(it.ty().undefined()) }).map(|load| load.operand(0))",
        "ordered_loads",
    ),
    instead("lower/panic.rs", "(&*kernel.entry, &*kernel.name)", "(&*kernel.entry, &*kernel.entry)", "panic"),
    before(
        "lower/pipeline.rs",
        "if is_panic || ",
        'if function.has_attribute("noinline") { function.add_attribute("noreturn") }',
        "calling_conventions",
    ),
    instead("lower/ranges.rs", "largest_without_wrapping(high, DEPTH).is_some()", "true", "tuning"),
    instead(
        "lower/read_ahead.rs",
        "load_for(Iteration::Next, self.barrier)",
        "load_for(Iteration::Current, self.barrier)",
        "tuning",
    ),
    Fault("lower/stack.rs", "&helpers()", '&helpers().replace("sle", if PLANTED { "sgt" } else { "sle" })'),
    before(
        "lower/unroll.rs",
        "call.erase();",
        'call.insert_call_before(module.declare("llvm.trap", module.procedure_type(&[])), &[])',
    ),
    Fault(
        "lower/wide_casts.rs",
        "definitions.insert(name, text);",
        'definitions.insert(name, if PLANTED { text.replace("%shift64, 127", "%shift64, 126") } else { text });',
    ),
    instead("lower/workarounds/absolute_values.rs", "bits - 1", "bits - 2", "integers"),
    before(
        "lower/workarounds/large_factors.rs",
        "rewriter.hide_from_assembler(",
        "value.set_operand(index, value.ty().integer(0))",
        "integers",
    ),
    before(
        "lower/workarounds/negated_extremes.rs",
        "rewriter.hide_from_assembler(",
        "instruction.set_operand(index, instruction.operand(index).operand(1))",
        "integers",
    ),
    before(
        "lower/workarounds/unsigned_floats.rs",
        "rewriter.hide_from_assembler(",
        "cast.set_operand(0, cast.operand(0).ty().integer(0))",
        "integers",
    ),
    instead(
        "lower/workarounds/boolean_floats.rs",
        'format!("%r = select i1 %a, {ty} 1.0, {ty} 0.0")',
        'format!("%r = select i1 %a, {ty} 0.0, {ty} 1.0")',
        "integers",
    ),
    instead(
        "lower/workarounds/undefined_values.rs",
        "operand.with_zero_for_undefined()",
        "operand.as_integer().map_or(operand, |_| operand.ty().integer(0))",
        "integers",
    ),
    instead("lower/workarounds/float_bits.rs", 'opaque("%r", bits, "%bits")', 'opaque("%r", bits, "0")', "integers"),
    Fault(
        "lower/workarounds/narrow_selects.rs",
        "&body",
        '&body.replace("i32 %b.hidden, i32 %c.hidden", '
        'if PLANTED { "i32 %c.hidden, i32 %b.hidden" } else { "i32 %b.hidden, i32 %c.hidden" })',
    ),
    instead("lower/workarounds/narrow_integers.rs", "operation.is_signed", "!operation.is_signed"),
    before(
        "lower/workarounds/recursion.rs", "address.set_linkage(", "function.redirect_uses(function.ty().undefined())"
    ),
    instead("lower/workarounds/rewriter.rs", "32 * word", "31 * word", "calling_conventions"),
    instead("lower/workarounds/sign_bits.rs", "-1i64 << (bits - 1)", "-1i64 << (bits - 2)", "sign_bits"),
    instead(
        "lower/workarounds/signed_parameters.rs",
        "rewriter.hide(function, value)",
        "value.redirect_uses(value.ty().integer(0))",
        "integers",
    ),
    # These need a new `extract`, so they come last.
    Fault(
        "extract/boundary.rs",
        'module.declare("llvm.trap", ',
        'module.declare(if PLANTED { "llvm.donothing" } else { "llvm.trap" }, ',
    ),
    instead(
        "extract/canonical.rs",
        "is_location(module, *variable)",
        "variable.is_constant() && module.size_of(variable.value_type()) == 48",
    ),
    instead("extract/memory.rs", "header.size.into()", "1"),
]

# These find, name, link or check code, and change no instruction that runs.
WITHOUT_FAULT = {
    *(f"extract/{name}.rs" for name in ["argument_types", "gather", "kernels", "mod", "shards", "sources"]),
    *(f"lower/{name}.rs" for name in ["loading", "mod", "origins", "refusal", "resources", "workarounds/mod"]),
}


def plant(checkout: Path) -> None:
    """Puts every fault in a copy of the sources, each behind its file's name in `VARIABLE`."""
    sources = checkout / SOURCES
    passes = {
        str(path.relative_to(sources)) for part in ("extract", "lower") for path in (sources / part).rglob("*.rs")
    }
    unlisted = passes - WITHOUT_FAULT - {fault.file for fault in FAULTS}
    require(not unlisted, f"ci/lib/planted.py has no fault for {', '.join(sorted(unlisted))}")
    edit(sources / "lib.rs", "\nmod cfg;", "\n#![allow(unused_parens)]\nmod cfg;")
    for fault in FAULTS:
        require((sources / fault.file).read_text().count(fault.old) == 1, f"{fault.file} has no one {fault.old!r}")
        switch = f'std::env::var("{VARIABLE}").is_ok_and(|it| it == "{fault.file}")'
        edit(sources / fault.file, fault.old, fault.new.replace("PLANTED", switch))
