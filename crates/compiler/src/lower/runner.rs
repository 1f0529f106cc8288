//! Runs the table of passes, and dumps and times them.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use cukiln_formats::stage::Kernel;
use cukiln_io::files;

use super::check::{launches, resources};
use super::code::Code;
use super::job::Job;
use super::passes::{PASSES, Pass, end_of};
use super::text::{debug_info, line_tables};
use crate::error::Error;
use crate::finding::Finding;
use crate::llvm::Context;

/// The ways to look into a lowering. The default changes and writes nothing.
#[derive(Default)]
pub struct Inspection {
    /// The folder for `before.ll`, `after.ll`, `final.ll` and the dumps of `dump_after`.
    pub dump_ir: Option<PathBuf>,
    /// The passes after which the code is dumped and verified.
    pub dump_after: Vec<String>,
    /// The tuning passes to leave out.
    pub disabled: Vec<String>,
}

pub(crate) struct Runner<'a> {
    inspection: &'a Inspection,
    pub(super) times: Vec<(String, Duration)>,
}

impl<'a> Runner<'a> {
    pub(crate) fn new(inspection: &'a Inspection) -> Self {
        Self { inspection, times: Vec::new() }
    }

    /// Runs the passes up to the end of the `check` phase. The code's findings then also hold the
    /// false `needs_cc` claims of `claimants`.
    pub(crate) fn check<'c>(
        &mut self,
        job: Job<'c>,
        context: &'c Context,
        claimants: &[Kernel],
    ) -> Result<Code<'c>, Error> {
        let mut code = self.timed("reading the shard".to_owned(), || read(job, context))?;
        self.run(&mut code, 0..end_of("check"))?;
        if job.is_debug || !code.findings.is_empty() && job.shard.kernels.line_info {
            let name = "judging without panics' messages".to_owned();
            code.findings = self.timed(name, || judge(job, |_| true))?;
        }
        let name = "verifying needs_cc claims".to_owned();
        code.findings.extend(self.timed(name, || false_claims(job, claimants))?);
        code.findings.iter_mut().for_each(|finding| job.shard.locate(finding));
        Ok(code)
    }

    /// Runs the remaining passes on code that has no findings, and returns the PTX.
    pub(crate) fn finish(&mut self, code: &mut Code<'_>) -> Result<String, Error> {
        self.run(code, end_of("check")..PASSES.len())?;
        Ok(std::mem::take(&mut code.ptx))
    }

    fn run(&mut self, code: &mut Code<'_>, rows: Range<usize>) -> Result<(), Error> {
        for row in rows {
            let pass = &PASSES[row];
            let is_disabled = self.inspection.disabled.iter().any(|name| name == pass.name);
            // Only optimised code shows what a kernel really reaches, or where it is slow.
            let is_for_optimised = pass.is_tuning || ["check", "warn"].contains(&pass.phase);
            if !(pass.is_tuning && is_disabled || is_for_optimised && code.job.is_debug) {
                self.timed(format!("{}/{}", pass.phase, pass.name), || (pass.run)(code))?;
            }
            self.dump(code, row + 1, pass)?;
        }
        Ok(())
    }

    fn timed<T>(&mut self, name: String, step: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = step();
        self.times.push((name, start.elapsed()));
        result
    }

    fn dump(&self, code: &Code<'_>, number: usize, pass: &Pass) -> Result<(), Error> {
        let Some(folder) = &self.inspection.dump_ir else { return Ok(()) };
        let (is_asked, is_ir) =
            (self.inspection.dump_after.iter().any(|name| name == pass.name), code.ptx.is_empty());
        let own_name = format!("{number:03}-{}.{}", pass.name, if is_ir { "ll" } else { "ptx" });
        for name in pass.dump.into_iter().chain(is_asked.then_some(&*own_name)) {
            let text = if is_ir { &code.module.to_text() } else { &code.ptx };
            files::create_dir(folder)?;
            files::write_atomic(folder.join(name), text.as_bytes())?;
        }
        // Only after the dump, so that invalid IR can be read.
        if is_asked && is_ir { code.module.verify() } else { Ok(()) }
    }
}

fn read<'c>(job: Job<'c>, context: &'c Context) -> Result<Code<'c>, Error> {
    let machine = job.machine(0)?;
    let mut module = match job.is_debug {
        true => debug_info::read(job.shard, context)?,
        false => line_tables::read(job.shard, context)?,
    };
    if job.shard.kernels.debug && !job.is_debug {
        // What `extract` does to any other shard.
        module.run("strip-nonlinetable-debuginfo,function(sroa)", None)?;
    }
    Ok(Code::new(job, module, machine))
}

/// Checks each of `kernels` against its `needs_cc`, even if no build targets that arch.
fn false_claims(job: Job<'_>, kernels: &[Kernel]) -> Result<Vec<Finding>, Error> {
    let claims: BTreeSet<_> = kernels.iter().filter_map(|kernel| kernel.needs_cc).collect();
    let mut findings = Vec::new();
    // At the job's own arch, lowering itself is the check.
    for claim in claims.into_iter().filter(|claim| claim.arch() != job.arch.to_real()) {
        let mut claimants = kernels.to_vec();
        claimants.retain(|kernel| kernel.needs_cc == Some(claim));
        let job = Job { kernels: &claimants, claim: Some(claim), libdevice: None, ..job };
        // Optimising is the slow part, and is needed only if something may turn out to be wrong.
        let may_fail = |code: &Code<'_>| {
            !code.suspects.all.is_empty()
                || resources::may_not_fit(&job)
                || launches::is_lacking(&job)
        };
        findings.extend(judge(job, may_fail)?);
    }
    Ok(findings)
}

/// The findings of a job whose code is not wanted, unless `may_fail` rules any out once it is legalised.
fn judge(job: Job<'_>, may_fail: impl Fn(&Code<'_>) -> bool) -> Result<Vec<Finding>, Error> {
    let (context, inspection) = (Context::new(job.llvm), Inspection::default());
    let (mut code, mut runner) = (
        read(Job { reports_panics: false, is_debug: false, ..job }, &context)?,
        Runner::new(&inspection),
    );
    runner.run(&mut code, 0..end_of("legalise"))?;
    if may_fail(&code) {
        runner.run(&mut code, end_of("legalise")..end_of("check"))?;
    }
    Ok(code.findings)
}
