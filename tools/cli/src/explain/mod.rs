//! Finds the user's lines for what a stage complained of.
//!
//! Shards have no lines, so that moving one rebuilds nothing. Only when a stage has complained does this
//! extract the crate again as traced shards, and take those that were complained of through the same
//! stages.

mod cliffs;
pub mod command;

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use cukiln_compiler::extract::{Request, Shard, extract};
use cukiln_compiler::{Error, Finding, Llvm, lower, place_in_ptx};
use cukiln_finalizer::{Tool, Toolkit, remarks_on};
use cukiln_formats::arch::Arch;
use cukiln_formats::stage::{Cliff, Complaints};

use crate::Result;

/// What one run of a stage said.
pub struct Trouble {
    /// What it worked on; `None` for `extract`.
    pub image: Option<Image>,
    /// Its error and its warnings.
    pub complaints: Complaints,
}

/// One shard on its way to one image.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Image {
    /// The shard's number.
    pub shard: usize,
    /// The arch that it is lowered for.
    pub source: Arch,
    /// The arch that it is assembled for.
    pub arch: Arch,
}

/// An error or a warning to show.
#[derive(PartialEq)]
pub struct Message {
    /// Whether it fails the build.
    pub is_error: bool,
    /// What it says.
    pub body: Body,
}

/// What a [`Message`] says.
#[derive(PartialEq)]
pub enum Body {
    /// It was traced to a kernel.
    Traced(Finding),
    /// The stage's own words, as where it is about the user's C++.
    Plain(String),
}

impl Message {
    /// `error` or `warning`.
    pub fn level(&self) -> &'static str {
        if self.is_error { "error" } else { "warning" }
    }

    /// In rustc's layout.
    pub fn render(&self) -> String {
        match &self.body {
            Body::Traced(finding) => finding.render(self.is_error),
            Body::Plain(text) => format!("{}: {text}", self.level()),
        }
    }
}

/// The inputs and options of the build that had the troubles.
pub struct Build<'a> {
    /// rustc's libLLVM.
    pub llvm: &'a std::path::Path,
    /// What `extract` was asked.
    pub request: Request,
    /// Whether products and sums may fuse.
    pub fma: bool,
    /// `None` if the build goes no further than `extract`.
    pub toolkit: Option<&'a Toolkit>,
}

/// Each complaint once, however many archs repeat it. One that cannot be traced stays as it is.
pub fn explain(build: Build<'_>, troubles: &[Trouble]) -> Vec<Message> {
    if troubles.is_empty() {
        return Vec::new();
    }
    // A failure here would only hide the one that the user needs to see.
    let mut traced = trace(build, troubles).unwrap_or_default().into_iter();
    let all = troubles.iter().flat_map(|Trouble { complaints, .. }| match traced.next() {
        Some((messages, cliffs)) => merge(messages, &Complaints { cliffs, ..complaints.clone() }),
        None => merge(Vec::new(), complaints),
    });
    without_repeats(all.collect())
}

fn without_repeats(all: Vec<Message>) -> Vec<Message> {
    let mut messages = Vec::new();
    for message in all {
        if !messages.contains(&message) {
            messages.push(message);
        }
    }
    messages
}

/// The traced messages that a stage's complaints bear out, and then the complaints that none stands for.
pub(crate) fn merge(mut traced: Vec<Traced>, complaints: &Complaints) -> Vec<Message> {
    let Complaints { error, warnings, cliffs, .. } = complaints;
    traced.retain(|(message, words)| match message.is_error {
        true => error.is_some(),
        false => warnings.iter().chain(error).any(|it| it.contains(words)),
    });
    let warnings = warnings.iter().filter(|it| !traced.iter().any(|(_, words)| it.contains(words)));
    let error = error.iter().filter(|_| !traced.iter().any(|(message, _)| message.is_error));
    let plain = warnings.map(|it| (false, it)).chain(error.map(|it| (true, it)));
    let plain: Vec<_> = plain
        .map(|(is_error, text)| Message { is_error, body: Body::Plain(text.clone()) })
        .collect();
    let cliffs = cliffs
        .iter()
        .map(|it| Message { is_error: it.is_denied, body: Body::Traced(cliffs::finding(it)) });
    traced.into_iter().map(|(message, _)| message).chain(plain).chain(cliffs).collect()
}

/// A message, with words of it that the stage's own complaint has too.
type Traced = (Message, String);

/// What comes of each trouble's image with traced shards: messages, and its cliffs with their lines.
fn trace(build: Build<'_>, troubles: &[Trouble]) -> Result<Vec<(Vec<Traced>, Vec<Cliff>)>> {
    let Build { llvm, request, fma, toolkit } = build;
    let llvm = Llvm::load(llvm)?;
    // The digest only goes into an image's provenance.
    let request = Request { traced: true, llvm_digest: Some(String::new()), ..request };
    let shards = match extract(&llvm, &request) {
        Ok(extracted) => extracted.shards,
        Err(error) => return Ok(vec![(refusals(&error), troubles[0].complaints.cliffs.clone())]),
    };
    let (mut lowered, mut all) = (BTreeMap::new(), Vec::new());
    for trouble in troubles {
        let (Image { shard, source, arch }, toolkit) =
            trouble.image.zip(toolkit).ok_or("`extract` does not fail again")?;
        let (key, shard) = ((shard, source), shards.get(shard).ok_or("there is no such shard")?);
        if let Entry::Vacant(entry) = lowered.entry(key) {
            let (libdevice, inspection) = (toolkit.locate(Tool::Libdevice)?, Default::default());
            let options = lower::Options { arch: source, fma, libdevice, inspection };
            entry.insert(lower::lower(&llvm, shard, &options));
        }
        let Complaints { error, warnings, cliffs, .. } = &trouble.complaints;
        all.push(match &lowered[&key] {
            Ok(output) => {
                let has_remarks = error.is_some() || !warnings.is_empty();
                let remarks = has_remarks.then(|| remarks(toolkit, arch, shard, &output.ptx));
                let cliffs = cliffs::locate(cliffs, toolkit, arch, shard, output);
                (remarks.transpose()?.unwrap_or_default(), cliffs)
            }
            Err(error) => (refusals(error), cliffs.clone()),
        });
    }
    Ok(all)
}

fn refusals(error: &Error) -> Vec<Traced> {
    let Error::Refused(findings) = error else { return Vec::new() };
    let traced = |finding: &Finding| {
        (Message { is_error: true, body: Body::Traced(finding.clone()) }, finding.problem.clone())
    };
    findings.0.iter().map(traced).collect()
}

/// What the assembler says of a traced shard's PTX.
pub(crate) fn remarks(
    toolkit: &Toolkit,
    arch: Arch,
    shard: &Shard,
    ptx: &str,
) -> Result<Vec<Traced>> {
    let remarks = remarks_on(toolkit, arch, ptx, &shard.kernels.kernels)?;
    let traced = remarks.into_iter().map(|remark| {
        let verb = if remark.is_error { "was rejected by" } else { "has a warning from" };
        let problem = format!("{verb} the assembler: {}", remark.message);
        let place = remark.line.and_then(|line| place_in_ptx(ptx, line));
        let help = remark.help.unwrap_or(match place {
            Some(_) if remark.is_error => {
                "check the inline PTX here, and the needs_cc that it declares"
            }
            _ => "",
        });
        let mut finding = Finding { place, ..Finding::new(&remark.kernel, problem, help) };
        shard.locate(&mut finding);
        (Message { is_error: remark.is_error, body: Body::Traced(finding) }, remark.message)
    });
    Ok(traced.collect())
}
