"""One fault for each pass of codegen that rewrites code, and the run that must catch it."""

from dataclasses import dataclass
from pathlib import Path

from harness import edit, require

VARIABLE = "CUKILN_PLANTED_FAULT"
SOURCES = "crates/compiler/src"
RANDOM = "random kernels"


@dataclass(frozen=True)
class Fault:
    """Puts `new` for `old`, which a file has once. In `new`, `PLANTED` is whether this fault is switched on.

    The witness must then give a wrong result: random kernels, `tuning` for the program in
    tests/tuning, or the name of a program in tests/results/src/bin.
    """

    file: str
    old: str
    new: str
    witness: str = RANDOM


def instead(file: str, old: str, wrong: str, witness: str = RANDOM) -> Fault:
    return Fault(file, old, f"(if PLANTED {{ {wrong} }} else {{ {old} }})", witness)


def before(file: str, old: str, wrong: str, witness: str = RANDOM) -> Fault:
    return Fault(file, old, f"if PLANTED {{ {wrong}; }} {old}", witness)


FAULTS = [
    before("lower/legalise/fusion_twins.rs", "let (name, twin) = (", "Label::Always.put_on(function)", "fusion"),
    instead("lower/legalise/contraction.rs", "!Label::Never.is_on(*function)", "true", "fusion"),
    before(
        "lower/legalise/atomic_orderings.rs",
        "access.set_ordering(Ordering::Monotonic);",
        "if access.is(Opcode::AtomicRmw) { access.redirect_uses(access.operand(1)) }",
    ),
    instead("lower/legalise/byval.rs", "module.size_of(ty)", "module.size_of(ty) / 2", "calling_conventions"),
    instead("lower/legalise/entries.rs", "i64::MAX / i64::from(size) + 1", "100"),
    instead(
        "lower/legalise/foreign_calls.rs",
        "(register.to_owned(), self.read(&address, ty))",
        '(register.to_owned(), format!("{ty} 0"))',
        "integers",
    ),
    instead(
        "lower/legalise/intrinsics.rs",
        "intrinsic.definition(&constants)",
        'intrinsic.definition(&constants).replace("sreg.ctaid.x", "sreg.ctaid.y")',
    ),
    instead("lower/legalise/x86_intrinsics/floats.rs", '"fcmp ogt"', '"fcmp ugt"', "x86"),
    instead("lower/legalise/x86_assembly/registers.rs", "*bits != 32", "true", "x86"),
    before(
        "lower/legalise/unroll_hints.rs",
        "call.erase();",
        'let trap = code.module.declare("llvm.trap", code.module.context().procedure_type(&[]));'
        "crate::llvm::Builder::before(call.instruction()).call(trap, &[])",
    ),
    before(
        "lower/optimise/convergence.rs",
        "if is_panic || ",
        'if function.has_attribute("noinline") { function.add_attribute("noreturn") }',
        "calling_conventions",
    ),
    instead(
        "lower/optimise/maths.rs",
        "[remainder.operand(0), remainder.operand(1)]",
        "[remainder.operand(1), remainder.operand(0)]",
    ),
    instead("lower/optimise/meetings.rs", "cfg.may_precede(*other, place)", "false", "collectives"),
    instead("lower/optimise/merge_checks.rs", "later.traps_if != first.traps_if", "later.traps_if == first.traps_if"),
    instead("lower/optimise/widen_copies.rs", "len / piece", "len / piece - 1", "calling_conventions"),
    instead("lower/optimise/kernel_names.rs", "(entry, &*kernel.name)", "(entry, &*kernel.entry)", "panic"),
    Fault("lower/guard/stack.rs", "&helpers()", '&helpers().replace("sle", if PLANTED { "sgt" } else { "sle" })'),
    before(
        "lower/tune/read_only_loads.rs",
        "load.mark_invariant();",
        "load.redirect_uses(code.module.undef(load.ty()).value())",
        "tuning",
    ),
    instead(
        "lower/tune/read_ahead.rs",
        "load_for(Iteration::Next, self.barrier)",
        "load_for(Iteration::Current, self.barrier)",
        "tuning",
    ),
    instead(
        "lower/tune/implied_checks.rs",
        "ranges::is_at_most(own.index, index)",
        "ranges::is_at_most(index, own.index)",
        "tuning",
    ),
    instead(
        "lower/tune/compares.rs",
        "rewriter.hide(compare)",
        'rewriter.replace(compare, 2, "%r = icmp ne i64 %a, %a")',
        "tuning",
    ),
    instead("lower/tune/small_launches.rs", "Predicate::Uge", "Predicate::Ne", "tuning"),
    instead("lower/tune/narrow_indices.rs", "predicate.unsigned()", "predicate.unsigned().swapped()", "tuning"),
    instead("lower/tune/byte_products.rs", "weight << first", "weight", "tuning"),
    instead("lower/tune/choices.rs", "builder.select(condition, arms)", "arms[0]", "tuning"),
    instead("lower/tune/counted_walks.rs", "count.constant as u32", "count.constant as u32 & 0", "tuning"),
    instead(
        "lower/tune/late_extensions.rs",
        "cast.operand(0)",
        "cast.module().integer(cast.operand(0).ty(), 0).value()",
        "tuning",
    ),
    instead("lower/tune/loaded_indices.rs", "self.width.to_string()", "(self.width - 1).to_string()", "tuning"),
    instead(
        "lower/tune/reciprocals.rs",
        "[DIVISION, ending].concat()",
        'DIVISION.replace("uge", "ugt") + ending',
        "tuning",
    ),
    instead(
        "lower/tune/remaining_lengths.rs",
        "step.unwrap_or((cast.operand(0), 0))",
        "(cast.operand(0), 24)",
        "tuning",
    ),
    instead("lower/tune/thread_checks.rs", "known.high", "known.high - 1", "tuning"),
    instead("lower/tune/rejoins.rs", "Predicate::Eq", "Predicate::Ne", "tuning"),
    instead("lower/tune/repeated_sums.rs", "sum.operand(1)", "sum.operand(0)", "tuning"),
    instead("lower/tune/saturating_casts.rs", '"uno"', '"false"', "tuning"),
    instead("lower/tune/roundings.rs", "0.5f32.next_down()", "0.5f32", "tuning"),
    instead("lower/optimise/orderings.rs", "'u'", "'s'", "tuning"),
    instead("lower/optimise/zip_skips.rs", "(jump, n)", "(jump, rest)", "tuning"),
    before(
        "lower/tune/impossible_cases.rs",
        "block.redirect(default, last);",
        "let it = block.terminator(); it.set_operand(0, it.module().integer(it.operand(0).ty(), 0).value())",
        "tuning",
    ),
    before(
        "lower/tune/gathers.rs",
        "bytes += size;",
        "load.set_operand(0, read[0].start)",
        "tuning",
    ),
    instead(
        "lower/tune/loop_checks.rs",
        "count.all_below(rewriter, builder, first, len)",
        "count.all_below(rewriter, builder, first, first[0])",
        "tuning",
    ),
    Fault(
        "lower/tune/remainders.rs",
        "len], NEXT)",
        'len], &NEXT.replace("-1", if PLANTED { "-2" } else { "-1" }))',
        "tuning",
    ),
    instead(
        "lower/tune/batches.rs",
        "self.compute(variable.value(), iterations, body)",
        "self.compute(variable.value(), iterations + 1, body)",
        "tuning",
    ),
    before(
        "lower/work_around/local_atomics.rs",
        "end.set_operand(0, copy.value());",
        "if copy.is(Opcode::AtomicRmw) { copy.set_operand(1, copy.module().integer(copy.ty(), 0).value()) }",
        "tuning",
    ),
    instead("lower/work_around/absolute_values.rs", "bits - 1", "bits - 2", "integers"),
    before(
        "lower/work_around/large_factors.rs",
        "rewriter.hide_from_assembler(",
        "step.set_operand(index, step.module().integer(step.operand(index).ty(), 0).value())",
        "integers",
    ),
    before(
        "lower/work_around/negated_extremes.rs",
        "rewriter.hide_from_assembler(",
        "instruction.set_operand(index, instruction.operand(index).as_instruction().unwrap().operand(1))",
        "integers",
    ),
    before(
        "lower/work_around/unsigned_floats.rs",
        "rewriter.hide_from_assembler(",
        "cast.set_operand(0, cast.module().integer(cast.operand(0).ty(), 0).value())",
        "integers",
    ),
    instead(
        "lower/work_around/boolean_floats.rs",
        'format!("%r = select i1 %a, {ty} 1.0, {ty} 0.0")',
        'format!("%r = select i1 %a, {ty} 0.0, {ty} 1.0")',
        "integers",
    ),
    instead(
        "lower/work_around/undefined_values.rs",
        "constant.with_zero_for_undef()",
        "operand.as_integer().map_or(constant, |_| code.module.integer(operand.ty(), 0))",
        "integers",
    ),
    before(
        "lower/work_around/constant_pointers.rs",
        "Builder::after(pointer).freeze_for_users(pointer);",
        "pointer.redirect_uses(code.module.undef(pointer.ty()).with_zero_for_undef().value())",
        "back_end_faults",
    ),
    instead("lower/work_around/float_bits.rs", 'opaque("%r", bits, "%bits")', 'opaque("%r", bits, "0")', "integers"),
    Fault(
        "lower/work_around/narrow_selects.rs",
        "&body",
        '&body.replace("i32 %b.hidden, i32 %c.hidden", '
        'if PLANTED { "i32 %c.hidden, i32 %b.hidden" } else { "i32 %b.hidden, i32 %c.hidden" })',
    ),
    Fault(
        "lower/work_around/narrow_integers.rs",
        "extend = if operation.is_signed",
        "extend = if operation.is_signed != PLANTED",
    ),
    before(
        "lower/work_around/recursion.rs",
        "let word = ",
        "if !call.ty().is_void() { call.redirect_uses(module.undef(call.ty()).value()) }",
    ),
    instead("lower/work_around/sign_bits.rs", "-1i64 << (bits - 1)", "-1i64 << (bits - 2)", "sign_bits"),
    instead(
        "lower/work_around/signed_parameters.rs",
        "rewriter.hide_parameter(*parameter)",
        "parameter.redirect_uses(value.module().integer(value.ty(), 0).value())",
        "integers",
    ),
    Fault(
        "lower/work_around/ordered_loads.rs",
        ".map(|load| load.address())",
        ".inspect(|it| if PLANTED { it.redirect_uses(it.module().undef(it.ty()).value()) }).map(|load| load.address())",
        "ordered_loads",
    ),
    instead(
        "lower/emit/cyclic_statics.rs",
        "declare_ahead(it).global()",
        'module.add_constant("nothing", module.bytes(&[0; 64])).global()',
        "cyclic_statics",
    ),
    instead(
        "lower/emit/variable_order.rs",
        "old.initializer()",
        "None",
        "cyclic_statics",
    ),
    Fault(
        "lower/optimise/probe_caches.rs",
        "[0; PROBE_BYTES as usize]",
        "std::array::from_fn::<u8, { PROBE_BYTES as usize }, _>(|at| u8::from(at == 0 && PLANTED))",
        "cpu_probes",
    ),
    Fault(
        "lower/guard/format_calls.rs",
        "self.definitions.insert(name, definition);",
        'self.definitions.insert(name, if PLANTED { definition.replace("ret i1", "ret i1 1 ;") } else { definition });',
        "panic_messages",
    ),
    Fault(
        "lower/work_around/nan_selects.rs",
        "&[value]",
        "&[if PLANTED { select.operand(other) } else { value }]",
        "back_end_faults",
    ),
    before(
        "lower/work_around/signed_indices.rs",
        "rewriter.hide(cast);",
        "cast.redirect_uses(rewriter.module.integer(cast.ty(), 0).value())",
        "back_end_faults",
    ),
    before(
        "lower/work_around/wide_shift_counts.rs",
        "rewriter.hide(shift);",
        "shift.redirect_uses(shift.operand(0))",
        "back_end_faults",
    ),
    Fault(
        "lower/tune/long_copies.rs",
        "link_helpers(&text)",
        'link_helpers(&text.replace("%at, 8", if PLANTED { "%at, 16" } else { "%at, 8" }))',
        "copies",
    ),
    # What several passes share.
    instead("analysis/ranges.rs", "largest_without_wrapping(high.value(), DEPTH).is_some()", "true", "tuning"),
    instead("analysis/narrowing.rs", "Interval::U32", "Interval::up_to(1 << 33)", "tuning"),
    instead("lower/rewriter.rs", "32 * word", "31 * word", "calling_conventions"),
    Fault(
        "lower/runtime/wide_casts.rs",
        "definitions.insert(name, text);",
        'definitions.insert(name, if PLANTED { text.replace("%shift64, 127", "%shift64, 126") } else { text });',
    ),
    # These need a new `extract`, so they come last.
    Fault(
        "extract/boundary.rs",
        'module.declare("llvm.trap", ',
        'module.declare(if PLANTED { "llvm.donothing" } else { "llvm.trap" }, ',
    ),
    instead(
        "extract/canonical.rs",
        "is_location(*variable)",
        "variable.is_constant() && module.size_of(variable.value_type()) == 48",
    ),
    instead("extract/memory.rs", "header.size.into()", "1"),
]

# The files in which no fault can show on the simulator, for each reason.
WITHOUT_FAULT = {
    # They find, name, link or check code, and change no instruction that runs.
    *(f"extract/{name}.rs" for name in ["argument_types", "gather", "kernels", "request", "shards", "sources"]),
    *["extract/instance_name.rs", "extract/reach.rs", "extract/twins.rs"],
    *(f"lower/legalise/{name}.rs" for name in ["refusal_markers", "retarget", "static_addresses"]),
    *["lower/check/refusals.rs", "lower/check/resources.rs", "lower/guard/loading.rs", "lower/emit/names.rs"],
    *["lower/check/launches.rs", "lower/runtime/libc.rs", "lower/runtime/libdevice.rs"],
    *["extract/runtime.rs", "extract/trace.rs", "lower/check/constants.rs", "lower/guard/mailboxes.rs"],
    *(f"lower/warn/{name}.rs" for name in ["hot_functions", "local_arrays", "missed_unrolls"]),
    # They decide what is refused, which the codegen cases test.
    *(f"extract/{name}.rs" for name in ["log_levels", "probes", "statics"]),
    *(f"lower/legalise/{name}.rs" for name in ["once", "panic_messages", "probes"]),
    *["lower/optimise/lazy_statics.rs", "lower/optimise/silent_panics.rs", "lower/guard/leftover_markers.rs"],
    # They only set attributes that steer LLVM and the assembler.
    *["lower/legalise/formatting.rs", "lower/optimise/inlining_budget.rs", "lower/guard/registers.rs"],
    *["lower/optimise/aligned_locals.rs", "lower/tune/aligned_shared.rs"],
    # They shape only a debug build, which has a run of the random kernels and a codegen case of its own.
    *(f"lower/optimise/{name}.rs" for name in ["debugged_functions", "kernel_frames", "late_inline_ptx"]),
    "lower/emit/real_frames.rs",
    # They only run LLVM's own passes.
    *["lower/legalise/prune.rs", "lower/optimise/simplify.rs", "lower/optimise/o3.rs"],
    *(f"lower/optimise/{name}.rs" for name in ["byte_loops", "late_locals", "single_latches"]),
    # The simulator lacks the instructions of a sine; `special_functions` tests this on a GPU.
    "lower/optimise/sin_cos.rs",
    *(f"lower/work_around/{name}.rs" for name in ["inline_helpers", "inline_snippets", "scalarise"]),
    # The simulator runs the IR, and ignores its line tables.
    "lower/emit/back_end.rs",
    "lower/emit/number_chains.rs",
    *(f"lower/text/{name}.rs" for name in ["breakpoints", "declarations", "inlined_lines", "line_tables", "traps"]),
}


def plant(checkout: Path) -> None:
    """Puts every fault in a copy of the sources, each behind its file's name in `VARIABLE`."""
    sources = checkout / SOURCES
    files = [*sources.glob("extract/*.rs"), *sources.glob("lower/*/*.rs")]
    passes = {str(path.relative_to(sources)) for path in files if path.name != "mod.rs"}
    unlisted = passes - WITHOUT_FAULT - {fault.file for fault in FAULTS}
    require(not unlisted, f"ci/lib/planted.py has no fault for {', '.join(sorted(unlisted))}")
    edit(sources / "lib.rs", "\nmod analysis;", "\n#![allow(unused_parens)]\nmod analysis;")
    for fault in FAULTS:
        require((sources / fault.file).read_text().count(fault.old) == 1, f"{fault.file} has no one {fault.old!r}")
        switch = f'std::env::var("{VARIABLE}").is_ok_and(|it| it == "{fault.file}")'
        edit(sources / fault.file, fault.old, fault.new.replace("PLANTED", switch))
