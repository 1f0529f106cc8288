//! A kernel's instructions, in runs that each come from one line of the user's.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;
use std::process::Command;

use cukiln_io::files;
use serde::Serialize;

use crate::sources::Root;
use crate::{Result, tools};

/// Consecutive instructions, and the labels among them.
#[derive(Serialize)]
pub(super) struct Run {
    /// The innermost line that is neither the standard library's nor cukiln's, if there is one.
    pub(super) line: Option<Line>,
    /// That line's text, if its file was found.
    pub(super) source: Option<String>,
    pub(super) code: Vec<String>,
}

#[derive(Clone, PartialEq, Serialize)]
pub(super) struct Line {
    pub(super) file: String,
    pub(super) number: usize,
}

impl Line {
    fn is_users(&self) -> bool {
        // Cargo's builds have the second form, where cukiln is a dependency.
        let is_cukilns = |(folder, _): (&str, _)| {
            let version = folder.strip_prefix("cukiln-");
            folder.ends_with("crates/cukiln")
                || version.is_some_and(|it| it.starts_with(|it: char| it.is_ascii_digit()))
        };
        let is_library = self.file.starts_with("/rustc/")
            || self.file.split_once("/src/").is_some_and(is_cukilns);
        self.number > 0 && !is_library
    }
}

fn add(runs: &mut Vec<Run>, line: &Option<Line>, code: &str) {
    match runs.last_mut().filter(|run| run.line == *line) {
        Some(run) => run.code.push(code.to_owned()),
        None => runs.push(Run { line: line.clone(), source: None, code: vec![code.to_owned()] }),
    }
}

pub(super) fn is_instruction(code: &str) -> bool {
    code.ends_with(';')
}

/// The runs of the kernel whose body is at `code` in a module.
pub(super) fn of_ptx(module: &[u8], code: Range<usize>) -> Vec<Run> {
    let text = String::from_utf8_lossy(module);
    let declared =
        text.lines().filter_map(|it| it.trim().strip_prefix(".file")?.trim().split_once(' '));
    let files: HashMap<_, _> =
        declared.filter_map(|(key, it)| Some((key, it.split('"').nth(1)?))).collect();
    // The user's line for each place that a `.loc` has named.
    let mut known = HashMap::new();
    let (body, mut runs, mut line) = (String::from_utf8_lossy(&module[code]), Vec::new(), None);
    for statement in body.lines().map(|it| it.split("//").next().unwrap_or(it).trim()) {
        if let Some(fields) =
            statement.strip_prefix(".loc").filter(|it| it.starts_with(char::is_whitespace))
        {
            let place = fields.split(',').next().unwrap_or(fields).trim();
            let caller = fields.split_once("inlined_at").map(|(_, it)| it.trim());
            let own = || {
                let mut words = place.split_whitespace();
                Some(Line {
                    file: (*files.get(words.next()?)?).to_owned(),
                    number: words.next()?.parse().ok()?,
                })
            };
            line = own().filter(Line::is_users).or_else(|| known.get(caller?).cloned().flatten());
            known.insert(place, line.clone());
        } else if is_instruction(statement) && !statement.starts_with('.')
            || statement.starts_with("$L__BB")
        {
            add(&mut runs, &line, &statement.replace(" \t", " "));
        }
    }
    runs
}

/// The runs of the kernel `entry`, and of the functions in its section.
pub(super) fn of_cubin(cubin: &[u8], entry: &str) -> Result<Vec<Run>> {
    let (nvdisasm, file) =
        (tools::find("nvdisasm", "cuda-nvdisasm")?, tempfile::NamedTempFile::new()?);
    std::fs::write(&file, cubin)?;
    let output = Command::new(nvdisasm)
        .args(["--print-code", "--print-line-info-inline"])
        .arg(file.path())
        .output()?;
    if !output.status.success() {
        return Err(
            format!("nvdisasm failed: {}", String::from_utf8_lossy(&output.stderr).trim()).into()
        );
    }
    Ok(of_disassembly(&String::from_utf8_lossy(&output.stdout), entry))
}

/// Ahead of an instruction, nvdisasm writes a comment for each frame, from the innermost.
fn of_disassembly(text: &str, entry: &str) -> Vec<Run> {
    let start = format!(".text.{entry}:");
    let section =
        text.lines().skip_while(|it| *it != start).skip(1).take_while(|it| !it.starts_with("//-"));
    let (mut runs, mut line, mut frames) = (Vec::new(), None, Vec::new());
    for statement in section.map(str::trim) {
        if let Some(frame) = statement.strip_prefix("//## File \"") {
            let (file, rest) = frame.split_once("\", line ").unwrap_or_default();
            let number = rest.split(' ').next().and_then(|it| it.parse().ok()).unwrap_or(0);
            frames.push(Line { file: file.to_owned(), number });
        } else if statement.starts_with("/*") || statement.ends_with(':') {
            if !frames.is_empty() {
                line = frames.drain(..).find(Line::is_users);
            }
            // `NOP`s pad the section.
            if !statement.ends_with(" NOP;") {
                add(&mut runs, &line, &Vec::from_iter(statement.split_whitespace()).join(" "));
            }
        }
    }
    runs
}

/// Gives each run the text of its line.
pub(super) fn quote_sources(runs: &mut [Run], roots: &[Root]) {
    let mut texts = HashMap::new();
    for Run { line, source, .. } in runs {
        let Some(Line { file, number }) = line else { continue };
        let read = || files::read_text(roots.iter().find_map(|it| it.find(Path::new(file)))?).ok();
        let text = texts.entry(file.clone()).or_insert_with(read);
        *source = text.as_ref().and_then(|it| Some(it.lines().nth(*number - 1)?.trim().to_owned()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn summary(runs: Vec<Run>) -> Vec<(Option<usize>, usize)> {
        runs.into_iter().map(|run| (run.line.map(|it| it.number), run.code.len())).collect()
    }

    #[test]
    fn inlined_ptx_is_charged_to_the_users_innermost_line() {
        let ptx = b".reg .b32 %r<2>;\nld.param.b32 %r0, [a];\n.loc\t1 7 1\nmov.b32 %r1, 0;\n\
            .loc\t1 3 5, function_name $L1, inlined_at 1 7 1\n.loc\t2 90 1, function_name $L2, inlined_at 1 3 5\n\
            .loc\t3 12 1, function_name $L3, inlined_at 2 90 1\nadd.s32 %r1, %r1, 1;\n$L__BB0_1:\nret; // done\n\
            .file\t1 \"src/a b.rs\"\n.file\t2 \"/rustc/0/library/core/src/x.rs\"\n.file\t3 \"cukiln-0.1.0/src/y.rs\"";
        assert_eq!(summary(of_ptx(ptx, 0..ptx.len())), [(None, 1), (Some(7), 1), (Some(3), 3)]);
    }

    #[test]
    fn inlined_machine_code_is_too() {
        let text = ".text.b:\n/*0000*/ EXIT;\n//----- .text.a\n.text.a:\n\
            //## File \"crates/cukiln/src/y.rs\", line 9 inlined at \"a.rs\", line 4\n//## File \"a.rs\", line 4\n\
            /*0000*/ S2R R0, SR_TID.X;\n/*0010*/ EXIT;\n/*0020*/ NOP;\n//----- .text.c\n/*0000*/ EXIT;";
        assert_eq!(summary(of_disassembly(text, "a")), [(Some(4), 2)]);
    }
}
