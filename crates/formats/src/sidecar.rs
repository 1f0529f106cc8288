//! The `.target`, `.options` and `.kernels` files beside a module, as cuda-oxide writes them.

use std::collections::BTreeSet;

use oxide_artifacts::COMPILE_OPTIONS_TARGET_MARKER as MARKER;
pub use oxide_artifacts::{ArtifactCompileOptions as Options, ArtifactDebugPolicy as DebugInfo};

use crate::arch::Arch;
use crate::text::strip_bom;

const KERNELS_HEADER: &str = "cuda-oxide expected-kernels v1";

/// What the sidecars of one module say. Each is `None` where there is no such file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sidecars {
    /// The only arch that the module may be finalized for.
    pub arch: Option<Arch>,
    /// What the remaining steps must obey.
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

/// The options for cukiln's two switches.
pub fn options(fma: bool, line_info: bool) -> Options {
    let debug = if line_info { DebugInfo::LineTables } else { DebugInfo::None };
    Options::new().with_fma_contraction(fma).with_debug_policy(debug)
}

/// The options that obey both: no fusing if either forbids it, and the fuller debug info.
pub fn strictest(a: Options, b: Options) -> Options {
    let debug = match (a.debug_policy(), b.debug_policy()) {
        (DebugInfo::None, other) | (_, other @ DebugInfo::Full) | (other, _) => other,
    };
    let fma = a.fma_contraction_enabled() && b.fma_contraction_enabled();
    Options::new().with_fma_contraction(fma).with_debug_policy(debug)
}

/// Parses a `.target` file: its arch, and whether it has the marker that a compiler writes.
pub fn parse_target(bytes: &[u8]) -> Result<(Arch, bool), String> {
    let (arch, marked) = match &lines(bytes)?[..] {
        [arch] => (arch.parse(), false),
        [arch, marker] if marker == MARKER => (arch.parse::<Arch>(), true),
        _ => return Err(format!("expected an arch, then nothing or `{MARKER}`")),
    };
    Ok((arch.map_err(|error| error.to_string())?, marked))
}

/// Parses an `.options` file.
pub fn parse_options(bytes: &[u8]) -> Result<Options, String> {
    Options::from_sidecar_text(&(lines(bytes)?.join("\n") + "\n")).map_err(|_| {
        "expected `cuda-oxide-compile-options-v1` and `fma-contraction=on` or `off`, \
         or `-v2` and a third line `debug=line-tables` or `debug=full`"
            .to_owned()
    })
}

/// Parses a `.kernels` file.
pub fn parse_kernels(bytes: &[u8]) -> Result<BTreeSet<String>, String> {
    let mut lines = lines(bytes)?.into_iter();
    if lines.next().is_none_or(|header| header != KERNELS_HEADER) {
        return Err(format!("its first line must be `{KERNELS_HEADER}`"));
    }
    let check = |name: String| {
        if name.contains(|c: char| c.is_whitespace() || c.is_control()) {
            return Err(format!("{name:?} is not one kernel name"));
        }
        Ok(name)
    };
    lines.map(check).collect()
}

/// The trimmed lines that are not blank. Windows PowerShell's `>` writes UTF-16.
fn lines(bytes: &[u8]) -> Result<Vec<String>, String> {
    let text = match bytes.strip_prefix(b"\xff\xfe").map(<[u8]>::as_chunks) {
        Some((units, [])) => char::decode_utf16(units.iter().copied().map(u16::from_le_bytes))
            .map(Result::ok)
            .collect(),
        _ => String::from_utf8(strip_bom(bytes).to_vec()).ok(),
    };
    let text: String = text.ok_or("it is not UTF-8 text")?;
    Ok(text
        .split(['\n', '\r'])
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .map(String::from)
        .collect())
}
