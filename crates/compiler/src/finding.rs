//! What stops a kernel from running on a GPU, and how that is shown.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use cukiln_formats::limits;
use cukiln_formats::stage::Place;
use cukiln_io::files;
use serde::Serialize;

use crate::symbol;

/// One reason why one kernel cannot be built, or may not behave.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Finding {
    /// The kernel's Rust name.
    pub kernel: String,
    /// What it does, as the end of a sentence that starts with the kernel.
    pub problem: String,
    /// The user's line that leads to it. Only a traced shard tells that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub place: Option<Place>,
    /// The functions from the kernel to the problem.
    pub call_path: Vec<String>,
    /// The crate and version of each of those that is a dependency's. Likewise.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub packages: BTreeMap<String, String>,
    /// What to do about it. It may be empty.
    pub help: String,
}

/// The source line of a finding.
pub struct Excerpt {
    /// The line, without its end.
    pub text: String,
    /// Where it starts in its file, in bytes.
    pub offset: usize,
    /// The bytes of it to underline.
    pub marked: Range<usize>,
}

impl Excerpt {
    /// `None` if the file is not where rustc saw it.
    pub fn at(place: &Place) -> Option<Self> {
        let source =
            String::from_utf8(files::read_within(&place.file, limits::SOURCE).ok()?).ok()?;
        let mut lines = source.split_inclusive('\n');
        let before = lines.by_ref().take((place.line as usize).checked_sub(1)?);
        let offset = before.map(str::len).sum();
        let text = lines.next()?.trim_end().to_owned();
        Some(Self { marked: marked(&text, place.column as usize)?, text, offset })
    }
}

/// Debug info has only where an expression starts, so this marks the path or word there. With no
/// column, as for a function, it marks the line.
fn marked(line: &str, column: usize) -> Option<Range<usize>> {
    let Some(skipped) = column.checked_sub(1) else {
        let head = line.trim_end_matches('{').trim_end();
        return Some(head.len() - head.trim_start().len()..head.len());
    };
    let (start, first) = line.char_indices().nth(skipped)?;
    let rest = line[start + first.len_utf8()..]
        .trim_start_matches(|it: char| it.is_alphanumeric() || "_:!".contains(it));
    Some(start..line.len() - rest.len())
}

impl Finding {
    /// A finding about the kernel as a whole, which has no call path.
    pub fn new(kernel: &str, problem: impl Into<String>, help: &str) -> Self {
        let (kernel, help) = (kernel.to_owned(), help.to_owned());
        let (place, call_path, packages) = Default::default();
        Self { kernel, problem: problem.into(), place, call_path, packages, help }
    }

    /// The sentence that says what is wrong.
    pub fn title(&self) -> String {
        format!("kernel `{}` {}", self.kernel, self.problem)
    }

    /// The call path, a function a line. Of a run of the standard library's, only the first is shown.
    pub fn path(&self) -> Option<String> {
        let (path, mut lines) = (&self.call_path, Vec::new());
        for (index, function) in path.iter().enumerate() {
            let is_inner = index > 0 && index + 1 < path.len();
            if is_inner && symbol::is_library(function) && symbol::is_library(&path[index - 1]) {
                continue;
            }
            let package = self.packages.get(function).map(|it| format!(" ({it})"));
            let lead = if index == 0 { "path:" } else { "   ->" };
            let name = symbol::abbreviated(function);
            lines.push(format!("{lead} {name}{}", package.unwrap_or_default()));
        }
        (!lines.is_empty()).then(|| lines.join("\n"))
    }

    /// The finding in rustc's layout.
    pub fn render(&self, is_error: bool) -> String {
        let level = if is_error { Level::ERROR } else { Level::WARNING };
        let mut group = Group::with_title(level.primary_title(self.title()));
        if let Some(place) = &self.place {
            let (file, line) = (&place.file, place.line as usize);
            group = match Excerpt::at(place) {
                Some(Excerpt { text, marked, .. }) => {
                    let snippet = Snippet::source(text).path(file).line_start(line);
                    group.element(snippet.annotation(AnnotationKind::Primary.span(marked)))
                }
                None => {
                    let column = place.column.max(1) as usize;
                    group.element(Origin::path(file).line(line).char_column(column))
                }
            };
        }
        let help = Some(&self.help).filter(|it| !it.is_empty()).map(|it| Level::HELP.message(it));
        let notes = self.path().map(|path| Level::NOTE.message(path)).into_iter().chain(help);
        Renderer::plain().render(&[group.elements(notes)])
    }
}

/// Every finding of a build, of which there is at least one.
#[derive(Debug)]
pub struct Findings(pub Vec<Finding>);

impl fmt::Display for Findings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.len() {
            1 => write!(f, "1 problem in device code")?,
            count => write!(f, "{count} problems in device code")?,
        }
        self.0.iter().try_for_each(|finding| write!(f, "\n\n{}", finding.render(true)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn underlined(source: &str, line: u32, column: u32) -> Option<(String, usize)> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, source).unwrap();
        let place = Place { file: file.path().to_str().unwrap().to_owned(), line, column };
        let Excerpt { text, offset, marked } = Excerpt::at(&place)?;
        Some((text[marked.clone()].to_owned(), offset + marked.start))
    }

    #[test]
    fn a_line_is_found_however_its_file_was_saved() {
        for source in ["//\n\té = a::b!(1);\n", "//\r\n\té = a::b!(1);\r\n", "//\n\té = a::b!(1);"]
        {
            assert_eq!(
                underlined(source, 2, 6),
                Some(("a::b!".to_owned(), source.find('a').unwrap()))
            );
        }
        assert_eq!(underlined("  fn f() {\r\n", 1, 0), Some(("fn f()".to_owned(), 2)));
    }

    #[test]
    fn a_place_outside_its_file_has_no_excerpt() {
        for (line, column) in [(0, 1), (2, 1), (1, 9)] {
            assert_eq!(underlined("a\n", line, column), None);
        }
    }
}
