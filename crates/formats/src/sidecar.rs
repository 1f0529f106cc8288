//! The `.target`, `.options` and `.kernels` files beside a module, as cuda-oxide writes them.

use std::collections::BTreeSet;

use oxide_artifacts::COMPILE_OPTIONS_TARGET_MARKER as MARKER;
pub use oxide_artifacts::{ArtifactCompileOptions as Options, ArtifactDebugPolicy as DebugInfo};

use crate::arch::{self, Arch};
use crate::text::strip_bom;

const KERNELS_HEADER: &str = "cuda-oxide expected-kernels v1";

/// A sidecar that does not follow its format.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ParseError {
    /// It is neither UTF-8 nor UTF-16 with a byte order mark.
    #[error("it is not UTF-8 text")]
    Encoding,
    /// A `.target` has no line, or a line that it should not.
    #[error("expected an arch, then nothing or `{MARKER}`")]
    Target,
    /// The first line of a `.target` is no arch.
    #[error(transparent)]
    Arch(#[from] arch::ParseError),
    /// An `.options` has neither of its two forms.
    #[error(
        "expected `cuda-oxide-compile-options-v1` and `fma-contraction=on` or `off`, \
         or `-v2` and a third line `debug=line-tables` or `debug=full`"
    )]
    Options,
    /// A `.kernels` lacks its header.
    #[error("its first line must be `{KERNELS_HEADER}`")]
    KernelsHeader,
    /// This line of a `.kernels` has a space or a control character.
    #[error("{0:?} is not one kernel name")]
    KernelName(String),
}

/// What the sidecars of one module say. Each is `None` where there is no such file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sidecars {
    /// The only arch that the module may be finalized for.
    pub arch: Option<Arch>,
    /// The FMA and debug-info options that the finalizer must use.
    pub options: Option<Options>,
    /// The kernels that the finished image must define.
    pub kernels: Option<BTreeSet<String>>,
}

/// The text of the `.target` file that a compiler writes.
pub fn target_text(arch: Arch) -> String {
    format!("{arch}\n{MARKER}\n")
}

/// The text of a `.kernels` file.
pub fn kernels_text<'a>(kernels: impl IntoIterator<Item = &'a str>) -> String {
    [KERNELS_HEADER].into_iter().chain(kernels).flat_map(|line| [line, "\n"]).collect()
}

/// The options that cukiln's `fma` and `line_info` settings stand for.
pub fn options(fma: bool, line_info: bool) -> Options {
    let debug = if line_info { DebugInfo::LineTables } else { DebugInfo::None };
    Options::new().with_fma_contraction(fma).with_debug_policy(debug)
}

/// Whether `options` keep line tables, as full debug info also does.
pub fn has_line_info(options: Options) -> bool {
    options.debug_policy() != DebugInfo::None
}

/// Combines two sets of options: no FMA contraction if either forbids it, and the fuller debug info.
pub fn strictest(a: Options, b: Options) -> Options {
    let debug = match (a.debug_policy(), b.debug_policy()) {
        (DebugInfo::None, other) | (_, other @ DebugInfo::Full) | (other, _) => other,
    };
    let fma = a.fma_contraction_enabled() && b.fma_contraction_enabled();
    Options::new().with_fma_contraction(fma).with_debug_policy(debug)
}

/// Parses a `.target` file: its arch, and whether it has the marker that a compiler writes.
pub fn parse_target(bytes: &[u8]) -> Result<(Arch, bool), ParseError> {
    let (arch, marked) = match &lines(bytes)?[..] {
        [arch] => (arch.parse(), false),
        [arch, marker] if marker == MARKER => (arch.parse::<Arch>(), true),
        _ => return Err(ParseError::Target),
    };
    Ok((arch?, marked))
}

/// Parses an `.options` file.
pub fn parse_options(bytes: &[u8]) -> Result<Options, ParseError> {
    let text = lines(bytes)?.join("\n") + "\n";
    Options::from_sidecar_text(&text).map_err(|_| ParseError::Options)
}

/// Parses a `.kernels` file.
pub fn parse_kernels(bytes: &[u8]) -> Result<BTreeSet<String>, ParseError> {
    let mut lines = lines(bytes)?.into_iter();
    if lines.next().is_none_or(|header| header != KERNELS_HEADER) {
        return Err(ParseError::KernelsHeader);
    }
    let check = |name: String| {
        if name.contains(|c: char| c.is_whitespace() || c.is_control()) {
            return Err(ParseError::KernelName(name));
        }
        Ok(name)
    };
    lines.map(check).collect()
}

/// The trimmed lines that are not blank. UTF-16 is accepted because Windows PowerShell's `>` writes
/// it.
fn lines(bytes: &[u8]) -> Result<Vec<String>, ParseError> {
    let text = match bytes.strip_prefix(b"\xff\xfe").map(<[u8]>::as_chunks) {
        Some((units, [])) => char::decode_utf16(units.iter().copied().map(u16::from_le_bytes))
            .map(Result::ok)
            .collect(),
        _ => String::from_utf8(strip_bom(bytes).to_vec()).ok(),
    };
    let text: String = text.ok_or(ParseError::Encoding)?;
    Ok(text
        .split(['\n', '\r'])
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .map(String::from)
        .collect())
}
