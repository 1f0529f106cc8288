//! The names of symbols: rustc's, and the ones that `extract` leaves for `lower`.

use std::collections::HashMap;

/// Follows a local symbol's name when its module is linked lazily.
pub(crate) const LOCAL_SUFFIX: &str = ".cukiln";
/// Before a kernel's entry name: the Rust function that runs one thread of it.
pub(crate) const BODY_PREFIX: &str = "cukiln.body.";
/// Takes a `&Location`, reports it and traps.
pub(crate) const PANIC: &str = "cukiln.panic";
/// The library's function that writes a panic report.
pub(crate) const REPORT_PANIC: &str = "cukiln::library::panic::report";
/// Stands for a GPU memory type that is not the whole of a static of the right kind.
pub(crate) const MISPLACED_MEMORY: &str = "cukiln.misplaced";
/// The library's functions whose calls `lower` rewrites.
pub(crate) const INLINE_PTX: &str = "cukiln::library::foreign::inline_ptx";
pub(crate) const EXTERN_CALL: &str = "cukiln::library::foreign::extern_call";
pub(crate) const UNROLL: &str = "cukiln::library::hint::unroll";

/// What the names of LLVM's block barriers start with.
pub(crate) const BARRIER: &str = "llvm.nvvm.barrier.cta.sync";

/// Tells apart symbols that have one path.
const ORDINAL: &str = " #";

pub(crate) mod address_space {
    pub(crate) const GLOBAL: u32 = 1;
    pub(crate) const SHARED: u32 = 3;
    pub(crate) const CONSTANT: u32 = 4;
}

/// A symbol's Rust path with closure numbers but no crate hash, or a C symbol as it is.
pub(crate) fn demangle(symbol: &str) -> String {
    let symbol = symbol.split_once(LOCAL_SUFFIX).map_or(symbol, |(symbol, _)| symbol);
    format!("{:#}", rustc_demangle::demangle(symbol))
}

/// Splits the numbers off `{closure#2}` and the like. An edit to host code can shift them.
pub(crate) fn split_numbers(path: &str) -> (String, Vec<u64>) {
    let (mut stable, mut numbers) = (String::new(), Vec::new());
    for (index, part) in path.split('#').enumerate() {
        let numbered =
            part.split_once('}').and_then(|(digits, _)| Some((digits.len(), digits.parse().ok()?)));
        match numbered.filter(|_| index > 0) {
            Some((len, number)) => {
                numbers.push(number);
                stable.push_str(&part[len..]);
            }
            None if index > 0 => stable.extend(["#", part]),
            None => stable.push_str(part),
        }
    }
    (stable, numbers)
}

/// A symbol's path as it stays from build to build.
pub(crate) fn stable_path(symbol: &str) -> String {
    split_numbers(&demangle(symbol)).0
}

/// The path in a name that [`UniqueNames`] gave.
pub(crate) fn path_of(name: &str) -> &str {
    name.rsplit_once(ORDINAL).map_or(name, |(path, _)| path)
}

/// The path of the module or type that a function belongs to: `<a::B as c::D>::e` is `a::B`'s.
pub(crate) fn owner(path: &str) -> &str {
    path.trim_start_matches(['<', '&']).trim_start_matches("mut ")
}

/// Numbers the second and later uses of a path.
#[derive(Default)]
pub(crate) struct UniqueNames(HashMap<String, u32>);

impl UniqueNames {
    pub(crate) fn take(&mut self, path: &str) -> String {
        let uses = self.0.entry(path.to_owned()).or_default();
        *uses += 1;
        if *uses == 1 { path.to_owned() } else { format!("{path}{ORDINAL}{uses}") }
    }
}

/// `text` as a quoted name or string in LLVM's text IR.
pub(crate) fn quoted(text: &str) -> String {
    let escaped = text.bytes().map(|byte| match byte {
        b'"' | b'\\' | ..b' ' | 0x7f.. => format!("\\{byte:02X}"),
        _ => char::from(byte).to_string(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn closure_numbers_are_split_off() {
        let (path, numbers) =
            split_numbers("a::map::<'#', a::main::{closure#12}::{shim:vtable#0}>");
        assert_eq!(path, "a::map::<'#', a::main::{closure}::{shim:vtable}>");
        assert_eq!(numbers, [12, 0]);
    }

    #[test]
    fn repeated_paths_are_numbered_and_read_back() {
        let mut names = UniqueNames::default();
        let taken = ["a::f", "a::g", "a::f"].map(|path| names.take(path));
        assert_eq!(taken, ["a::f", "a::g", "a::f #2"]);
        assert_eq!(path_of(&taken[2]), "a::f");
    }

    #[test]
    fn users_text_stays_text_in_ir() {
        assert_eq!(quoted("a\"b\\\né"), r#""a\22b\5C\0A\C3\A9""#);
    }
}
