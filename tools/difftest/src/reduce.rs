//! Cuts a failing kernel down, in rounds of many candidates that are built and run together.

use fastrand::Rng;

use crate::case::{Case, Edit};
use crate::program::Program;
use crate::result::Result;

/// How many candidates a round has at most.
const ROUND: usize = 80;
/// The most edits that one candidate adds.
const LONGEST_WALK: usize = 6;

/// Smaller variants of a case: those one edit away, and then some that are several.
pub fn candidates(case: &Case) -> Vec<Case> {
    let (program, mut random) = (case.program(), Rng::with_seed(case.seed));
    let steps = |program: &Program| -> Vec<_> {
        let edits = Edit::all(program).into_iter();
        edits.filter_map(|edit| Some((vec![edit], edit.apply(program)?))).collect()
    };
    let mut found = steps(&program);
    // While it reports several values, finding the wrong one gains most.
    let is_slot =
        |(edits, _): &(Vec<Edit>, Program)| matches!(edits[0], Edit::Slot(_) | Edit::Drop(_));
    let several = found.iter().any(is_slot);
    random.shuffle(&mut found);
    found.sort_by_key(|candidate| several && !is_slot(candidate));
    found.truncate(ROUND * 3 / 4);
    for start in 0..(ROUND - found.len()).min(found.len()) {
        let (mut edits, mut walked) = found[start].clone();
        for _ in 0..random.usize(1..LONGEST_WALK) {
            let mut next = Edit::all(&walked);
            random.shuffle(&mut next);
            if let Some((edit, smaller)) =
                next.into_iter().find_map(|it| Some((it, it.apply(&walked)?)))
            {
                edits.push(edit);
                walked = smaller;
            }
        }
        found.push((edits, walked));
    }
    found.sort_by_cached_key(|(_, program)| (program.size(), program.to_string()));
    found.dedup_by_key(|(_, program)| program.to_string());
    let extend = |(edits, _): (Vec<_>, _)| Case {
        seed: case.seed,
        edits: [&case.edits[..], &edits].concat(),
    };
    found.into_iter().map(extend).collect()
}

/// Goes on from the smallest candidate that `failing` returns, until it returns none.
pub fn reduce(
    mut case: Case,
    mut failing: impl FnMut(&[Case]) -> Result<Vec<Case>>,
) -> Result<Case> {
    loop {
        let round = candidates(&case);
        let still = if round.is_empty() { Vec::new() } else { failing(&round)? };
        match still.into_iter().min_by_key(|case| case.program().size()) {
            Some(smaller) => case = smaller,
            None => return Ok(case),
        }
        eprintln!("{:>12} to {case}", "Reduced");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kernel_is_cut_down_to_the_operation_that_fails() {
        let fails = |case: &Case| case.program().to_string().contains("saturating_add(");
        for case in (0..60).map(Case::of).filter(fails).take(3) {
            let oracle =
                |cases: &[Case]| Ok(cases.iter().filter(|it| fails(it)).cloned().collect());
            let reduced = reduce(case, oracle).unwrap();
            let program = reduced.program();
            assert!(fails(&reduced) && program.statements.len() <= 3, "{program}");
            assert_eq!(reduced.to_string().parse(), Ok(reduced));
        }
    }

    #[test]
    fn a_name_that_is_no_case_is_refused() {
        for name in ["", "x", "1.", "1.q2", "1.s99", "1.r99999", "-1"] {
            assert!(name.parse::<Case>().unwrap_err().contains("is no seed"), "{name}");
        }
    }
}
