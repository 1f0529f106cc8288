//! The one table of passes. docs/contributing.md says how to add one.

use super::code::Code;
use super::{check, emit, guard, legalise, optimise, text, tune, warn, work_around};
use crate::error::Error;

/// One step from a shard to PTX.
pub struct Pass {
    /// The name of its file.
    pub name: &'static str,
    /// Whether it only makes code faster, so that it can be turned off.
    pub(super) is_tuning: bool,
    /// The name of its folder.
    pub(super) phase: &'static str,
    /// The passes that must come before it, each with the build error for when it does not.
    needs: &'static [(&'static str, &'static str)],
    /// The file that `--dump-ir` always writes after it.
    pub(super) dump: Option<&'static str>,
    pub(super) run: fn(&mut Code<'_>) -> Result<(), Error>,
}

impl Pass {
    const fn tuning(self) -> Self {
        Self { is_tuning: true, ..self }
    }

    const fn dumps(self, file: &'static str) -> Self {
        Self { dump: Some(file), ..self }
    }
}

/// A row is `name [the passes that it needs before it]`, and runs `phase::name::run`.
macro_rules! passes {
    ($($phase:ident { $($name:ident [$($need:ident),*] $(.$mark:ident($($text:literal)?))*;)* })*) => {
        &[$($(
            Pass {
                name: stringify!($name),
                is_tuning: false,
                phase: stringify!($phase),
                needs: &[$((
                    stringify!($need),
                    concat!(stringify!($name), " needs ", stringify!($need), ", which is not above it"),
                )),*],
                dump: None,
                run: $phase::$name::run,
            }$(.$mark($($text)?))*,
        )*)*]
    };
}

/// Every pass, in the order in which they run.
pub static PASSES: &[Pass] = passes! {
    legalise {
        fusion_twins [];
        retarget [fusion_twins];
        byval [retarget];
        entries [byval];
        panic_messages [];
        prune [entries, panic_messages];
        probes [prune];
        x86_intrinsics [probes];
        x86_assembly [probes];
        once [prune];
        refusal_markers [once, x86_intrinsics, x86_assembly];
        formatting [prune];
        unroll_hints [prune];
        static_addresses [prune];
        foreign_calls [refusal_markers];
        intrinsics [refusal_markers];
        atomic_orderings [fusion_twins, x86_intrinsics];
        contraction [fusion_twins];
    }
    optimise {
        convergence [foreign_calls, intrinsics].dumps("before.ll");
        debugged_functions [convergence];
        simplify [debugged_functions, unroll_hints, contraction];
        lazy_statics [simplify];
        probe_caches [lazy_statics];
        inlining_budget [probe_caches].tuning();
        aligned_locals [simplify].tuning();
        orderings [inlining_budget].tuning();
        single_latches [orderings].tuning();
        byte_loops [single_latches].tuning();
        sin_cos [simplify].tuning();
        maths [byte_loops, probe_caches, sin_cos];
        o3 [maths, atomic_orderings];
        silent_panics [o3];
        late_locals [o3].tuning();
        meetings [o3];
        zip_skips [o3].tuning();
        merge_checks [o3].tuning();
        widen_copies [late_locals].tuning();
        late_inline_ptx [o3];
        kernel_frames [meetings, silent_panics];
        kernel_names [kernel_frames].dumps("after.ll");
    }
    check {
        refusals [refusal_markers, o3];
        resources [meetings];
        constants [o3];
        launches [o3];
    }
    guard {
        leftover_markers [refusals];
        format_calls [leftover_markers];
        mailboxes [format_calls];
        registers [format_calls];
        stack [format_calls];
        loading [mailboxes, stack];
    }
    tune {
        thread_checks [merge_checks].tuning();
        loop_checks [thread_checks].tuning();
    }
    warn {
        hot_functions [formatting, loop_checks];
        local_arrays [hot_functions, late_locals];
        missed_unrolls [hot_functions, unroll_hints];
    }
    tune {
        remainders [loop_checks].tuning();
        impossible_cases [loop_checks].tuning();
        roundings [o3].tuning();
        read_only_loads [widen_copies].tuning();
        remaining_lengths [loop_checks].tuning();
        batches [remaining_lengths, read_only_loads].tuning();
        gathers [batches].tuning();
        long_copies [read_only_loads].tuning();
        read_ahead [read_only_loads, meetings].tuning();
        aligned_shared [read_ahead].tuning();
        small_launches [gathers, read_ahead].tuning();
        implied_checks [merge_checks, small_launches].tuning();
        loaded_indices [implied_checks].tuning();
        counted_walks [small_launches].tuning();
        narrow_indices [loaded_indices, counted_walks].tuning();
        repeated_sums [narrow_indices].tuning();
        choices [narrow_indices].tuning();
        rejoins [choices].tuning();
        saturating_casts [narrow_indices].tuning();
        reciprocals [narrow_indices].tuning();
        byte_products [narrow_indices].tuning();
        late_extensions [narrow_indices].tuning();
        compares [rejoins].tuning();
    }
    work_around {
        local_atomics [o3];
        inline_helpers [stack, long_copies, read_ahead, remainders, compares, local_atomics];
        scalarise [inline_helpers];
        undefined_values [scalarise];
        constant_pointers [undefined_values];
        recursion [inline_helpers];
        signed_parameters [scalarise];
        signed_indices [scalarise];
        wide_shift_counts [scalarise];
        nan_selects [scalarise];
        narrow_integers [scalarise];
        narrow_selects [scalarise];
        absolute_values [narrow_integers];
        large_factors [scalarise];
        negated_extremes [scalarise];
        unsigned_floats [scalarise];
        boolean_floats [scalarise];
        float_bits [scalarise];
        sign_bits [scalarise];
        inline_snippets [sign_bits];
        ordered_loads [read_only_loads, inline_snippets];
    }
    emit {
        names [inline_snippets];
        cyclic_statics [names];
        variable_order [cyclic_statics].dumps("final.ll");
        number_chains [inline_snippets];
        real_frames [inline_snippets];
        back_end [number_chains, real_frames, variable_order, static_addresses];
    }
    text {
        traps [back_end].tuning();
        breakpoints [traps].tuning();
        declarations [back_end];
        inlined_lines [number_chains, traps];
    }
};

/// A row that stands ahead of one that it needs, or needs one that does not exist, fails the build.
const _: () = {
    // `==` on strings is not `const`, and the names have only one case.
    const fn is_same(a: &str, b: &str) -> bool {
        a.as_bytes().eq_ignore_ascii_case(b.as_bytes())
    }
    let mut row = 0;
    while row < PASSES.len() {
        let mut needs = PASSES[row].needs;
        while let [(need, error), rest @ ..] = needs {
            let mut earlier = 0;
            while earlier < row && !is_same(PASSES[earlier].name, need) {
                earlier += 1;
            }
            assert!(earlier < row, "{}", *error);
            needs = rest;
        }
        row += 1;
    }
};

/// The names of the passes that can be turned off.
pub fn tuning_passes() -> impl Iterator<Item = &'static str> {
    PASSES.iter().filter(|pass| pass.is_tuning).map(|pass| pass.name)
}

/// How many passes there are up to the end of a phase.
pub(super) fn end_of(phase: &str) -> usize {
    PASSES.iter().rposition(|pass| pass.phase == phase).expect("the table has that phase") + 1
}
