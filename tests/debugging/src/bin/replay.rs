//! Replays transcripts of `cukiln debug`, `profile` and `inspect`: `replay TRANSCRIPT NAME=PATH...`.
//!
//! | Line | Meaning |
//! |---|---|
//! | `$ cukiln debug subject` | Starts a session. A word that is a `NAME` stands for its path. |
//! | `(cuda-gdb) next`, `(gdb) next` | A command for that session's debugger |
//! | `needs VARIABLE` | On the first line: what the environment must have |
//! | `# Why` | A comment |
//! | Any other | Part of a line that the last command prints, after those above. `…` is any text. |
//!
//! `@first` is the number of the line with `// at: first` in `subject.rs`. Of a Markdown file, only the
//! `console` blocks count. If a tool or that variable is missing, the exit status is 77, which an archive's runner takes for a skip.

use std::collections::HashMap;
use std::error::Error;
use std::process::{Command, ExitCode};
use std::{env, fs, io};

const PROMPTS: [&str; 2] = ["(cuda-gdb) ", "(gdb) "];
const SEPARATOR: &str = "<next command>";
const SKIPPED: u8 = 77;

/// A command, and what it must print.
struct Step<'a> {
    command: &'a str,
    expected: Vec<&'a str>,
}

fn with_line_numbers(text: &str) -> String {
    let marked = include_str!("subject.rs").lines().zip(1..);
    let marks = marked.filter_map(|(line, number)| Some((line.split_once(" // at: ")?.1, number)));
    marks.fold(text.to_owned(), |text, (mark, number): (_, u32)| {
        text.replace(&format!("@{mark}"), &number.to_string())
    })
}

fn console_blocks(page: &str) -> String {
    page.split("```console\n").skip(1).filter_map(|rest| rest.split("```").next()).collect()
}

/// Each session starts with its command line.
fn sessions(text: &str) -> Result<Vec<Vec<Step<'_>>>, String> {
    let mut sessions: Vec<Vec<Step<'_>>> = Vec::new();
    for line in text.lines().map(str::trim).filter(|it| !it.is_empty() && !it.starts_with("# ")) {
        let step = |command| Step { command, expected: Vec::new() };
        if let Some(command) = line.strip_prefix("$ ") {
            sessions.push(vec![step(command)]);
            continue;
        }
        let session =
            sessions.last_mut().ok_or_else(|| format!("no session has started before: {line}"))?;
        match PROMPTS.iter().find_map(|prompt| line.strip_prefix(prompt)) {
            Some(command) => session.push(step(command)),
            None => session.last_mut().expect("it has its command line").expected.push(line),
        }
    }
    Ok(sessions)
}

/// Standard output and error together.
fn output_of(session: &[Step<'_>], paths: &HashMap<&str, &str>) -> io::Result<String> {
    let words = session[0].command.split_whitespace();
    let words = Vec::from_iter(words.map(|word| *paths.get(word).unwrap_or(&word)));
    let (reader, writer) = io::pipe()?;
    let mut command = Command::new(words[0]);
    command.arg(words[1]).args((session.len() > 1).then_some("--tool-arg=--batch"));
    for step in &session[1..] {
        command.arg(format!("--tool-arg=--eval-command=echo {SEPARATOR}\\n"));
        command.arg(format!("--tool-arg=--eval-command={}", step.command));
    }
    let mut child = command.args(&words[2..]).stdout(writer.try_clone()?).stderr(writer).spawn()?;
    // It holds the pipe open.
    drop(command);
    let output = io::read_to_string(reader);
    child.wait()?;
    output
}

/// Runs of spaces count as one, as the tools align their columns.
fn has(line: &str, pattern: &str) -> bool {
    let [line, pattern] = [line, pattern].map(|it| Vec::from_iter(it.split_whitespace()).join(" "));
    pattern.split('…').try_fold(&*line, |rest, part| Some(rest.split_once(part)?.1)).is_some()
}

/// Prints the session as it went, and returns how many expected lines were missing.
fn check(session: &[Step<'_>], output: &str) -> usize {
    // Cargo prints the command line, which has the separator too.
    let separator = format!("{SEPARATOR}\n");
    let (mut outputs, mut missing) = (output.split(&separator), 0);
    for Step { command, expected } in session {
        let output = outputs.next().unwrap_or_default();
        println!("> {command}\n{}", output.trim());
        let mut lines = output.lines();
        for pattern in expected {
            let mut rest = lines.clone();
            if rest.any(|line| has(line, pattern)) {
                lines = rest;
            } else {
                println!("MISSING: {pattern}");
                missing += 1;
            }
        }
    }
    missing
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let arguments = Vec::from_iter(env::args().skip(1));
    let (path, pairs) = arguments.split_first().ok_or("usage: replay TRANSCRIPT NAME=PATH...")?;
    let paths = pairs.iter().filter_map(|pair| pair.split_once('=')).collect();
    let text = fs::read_to_string(path)?;
    let text = if path.ends_with(".md") { console_blocks(&text) } else { with_line_numbers(&text) };
    let needs = text.strip_prefix("needs ").and_then(|rest| rest.split_once('\n'));
    if let Some((variable, _)) =
        needs.filter(|(variable, _)| env::var_os(variable.trim()).is_none())
    {
        println!("skipped: this needs {variable}");
        return Ok(ExitCode::from(SKIPPED));
    }
    let (mut expected, mut missing) = (0, 0);
    for session in sessions(needs.map_or(&text, |(_, rest)| rest))? {
        let output = output_of(&session, &paths)?;
        if missing == 0 && output.starts_with("error: ") && output.contains(" on PATH") {
            println!("skipped: {output}");
            return Ok(ExitCode::from(SKIPPED));
        }
        expected += session.iter().map(|step| step.expected.len()).sum::<usize>();
        missing += check(&session, &output);
    }
    println!("{missing} of {expected} expected lines were missing");
    Ok(if missing == 0 && expected > 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
