//! Spells out each line from `number_chains` as `.loc`s with `inlined_at`, so that a profiler charges
//! inlined code to its callers' lines too.
//!
//! This is a rewrite of text because LLVM 21 and 22 cannot write that attribute.

use std::collections::BTreeMap;

use crate::error::Error;
use crate::llvm::Frame;
use crate::lower::code::Code;

const LABEL: &str = "$L__inlined_name";

/// The files and the functions' names that the `.loc`s refer to, each with its number.
struct Tables<'a> {
    /// By their quoted paths. The back end may have given one two numbers.
    files: Vec<(String, usize)>,
    names: BTreeMap<&'a str, usize>,
}

impl<'a> Tables<'a> {
    fn place(&mut self, frame: &'a Frame) -> String {
        let path = quoted(&frame.path);
        let known = self.files.iter().find(|(it, _)| *it == path).map(|(_, number)| *number);
        let number = known.unwrap_or_else(|| self.files.push_mut((path, self.files.len() + 1)).1);
        format!("{number} {} {}", frame.line, frame.column)
    }

    /// The assembler resolves `inlined_at` by the latest `.loc` of that place, so the callers come first.
    /// Those that `previous` shares need no repeating.
    fn locs(&mut self, chain: &'a [Frame], previous: &[Frame]) -> String {
        let shared = chain.iter().zip(previous).take_while(|(a, b)| a == b).count();
        let loc = |depth: usize| {
            let place = self.place(&chain[depth]);
            let Some(caller) = depth.checked_sub(1) else { return format!("\t.loc\t{place}\n") };
            let next = self.names.len();
            let name = *self.names.entry(&chain[depth].function).or_insert(next);
            format!(
                "\t.loc\t{place}, function_name {LABEL}{name}, inlined_at {}\n",
                self.place(&chain[caller])
            )
        };
        (shared.min(chain.len() - 1)..chain.len()).map(loc).collect()
    }

    fn text(&self) -> String {
        let files = self.files.iter().map(|(path, number)| format!("\t.file\t{number} {path}\n"));
        let names = self.names.iter().map(|(name, number)| {
            let bytes: String = name.bytes().map(|byte| format!("{byte},")).collect();
            format!("{LABEL}{number}:\n.b8 {bytes}0\n")
        });
        let (files, names): (String, String) = (files.collect(), names.collect());
        format!("{files}\t.section\t.debug_str\n\t{{\n{names}\t}}\n")
    }
}

/// PTX is ASCII, and has C's escapes.
fn quoted(path: &str) -> String {
    let spell = |byte: u8| match byte {
        b' '..=b'~' if byte != b'"' && byte != b'\\' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", path.bytes().map(spell).collect::<String>())
}

fn declared_file(text: &str) -> Option<(String, usize)> {
    let (number, path) = text.trim().strip_prefix(".file\t")?.split_once(' ')?;
    Some((path.to_owned(), number.parse().ok()?))
}

fn line_of_loc(text: &str) -> Option<u32> {
    text.trim_start().strip_prefix(".loc\t")?.split_whitespace().nth(1)?.parse().ok()
}

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    if code.inline_chains.is_empty() {
        return Ok(());
    }
    let (declared, rest): (Vec<_>, Vec<_>) =
        code.ptx.split_inclusive('\n').partition(|it| declared_file(it).is_some());
    let mut tables = Tables {
        files: declared.into_iter().filter_map(declared_file).collect(),
        names: BTreeMap::new(),
    };
    let (mut ptx, mut previous) = (String::new(), &[][..]);
    for text in rest {
        match line_of_loc(text).map(|line| (line, code.inline_chains.at_line(line))) {
            Some((_, Some(chain))) => {
                ptx += &tables.locs(chain, std::mem::replace(&mut previous, chain))
            }
            // What the back end itself has made or merged is better charged to the code before it than to none.
            Some((0, None)) => {}
            Some(_) => {
                ptx += text;
                previous = &[];
            }
            None => ptx += text,
        }
    }
    code.ptx = ptx + &tables.text();
    Ok(())
}
