//! The names of symbols: rustc's, and the ones that `extract` leaves for `lower`.

use std::collections::HashMap;

use cukiln_catalog::LIBRARY_PATH;
use cukiln_formats::stage::ORDINAL;

/// Follows a local symbol's name when its module is linked lazily.
pub(crate) const LOCAL_SUFFIX: &str = ".cukiln";
/// Before a kernel's entry name: the Rust function that runs one thread of it.
pub(crate) const BODY_PREFIX: &str = "cukiln.body.";
/// The module of the standard library that implements `Once`.
pub(crate) const ONCE: &str = "std::sys::sync::once::";
/// The module of the library that holds the device runtime.
pub(crate) const RUNTIME: &str = "cukiln::library::runtime::";
/// Its function that formats and reports a panic.
pub(crate) const REPORT_PANIC: &str = "cukiln::library::runtime::panic::report_panic";
/// Its module that prints.
pub(crate) const PRINT: &str = "cukiln::library::runtime::print::";
/// Stands for the running kernel's name until inlining has shown which kernel that is.
pub(crate) const KERNEL_NAME: &str = "cukiln::library::runtime::panic::kernel_name";
/// Takes memory from the device heap.
pub(crate) const MALLOC: &str = "cukiln::library::runtime::heap::malloc";
/// The body of a kernel with `#[heap]` calls it.
pub(crate) const ALLOW_HEAP: &str = "cukiln::library::runtime::heap::allow";
/// The string attribute of each function of a dependency that probes the CPU.
pub(crate) const PROBES_ATTRIBUTE: &str = "cukiln-probes";
/// In a traced shard, the string attribute with the crate and version of a dependency's function.
pub(crate) const PACKAGE_ATTRIBUTE: &str = "cukiln-package";
/// Stands for a GPU memory type that is not the whole of a static of the right kind.
pub(crate) const MISPLACED_MEMORY: &str = "cukiln.misplaced";
/// The library's functions whose calls `lower` rewrites.
pub(crate) const INLINE_PTX: &str = "cukiln::library::foreign::inline_ptx";
pub(crate) const EXTERN_CALL: &str = "cukiln::library::foreign::extern_call";
pub(crate) const UNROLL: &str = "cukiln::library::hint::unroll";

pub(crate) mod address_space {
    pub(crate) const GLOBAL: u32 = 1;
    pub(crate) const SHARED: u32 = 3;
    pub(crate) const CONSTANT: u32 = 4;
}

/// The name of the Rust function that runs one thread of the kernel with this entry.
pub(crate) fn body_of(entry: &str) -> String {
    format!("{BODY_PREFIX}{entry}")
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

/// Whether the function at `path` is the standard library's or cukiln's.
pub(crate) fn is_library(path: &str) -> bool {
    ["core::", "alloc::", "std::", LIBRARY_PATH]
        .iter()
        .any(|prefix| owner(path).starts_with(prefix))
        || !path.starts_with(|first: char| first.is_alphabetic())
            && ["as core::", "as alloc::", "as std::"].iter().any(|part| path.contains(part))
}

/// A path for a message: without its generic arguments, if it would fill more than a line.
pub(crate) fn abbreviated(path: &str) -> String {
    if path.len() <= 80 {
        return path.to_owned();
    }
    let (mut short, mut depth, mut last) = (String::new(), 0, ' ');
    for letter in path.chars() {
        match letter {
            '<' if depth > 0 || last.is_alphanumeric() || last == ':' => depth += 1,
            '>' if depth > 0 && last != '-' => {
                depth -= 1;
                short.truncate(short.trim_end_matches(':').len());
            }
            _ if depth == 0 => short.push(letter),
            _ => {}
        }
        last = letter;
    }
    short
}

/// Whether a v0 symbol names the crate with this name and hash.
pub(crate) fn mentions(symbol: &str, name: &str, id: u64) -> bool {
    let symbol = symbol.split_once(LOCAL_SUFFIX).map_or(symbol, |(symbol, _)| symbol);
    rustc_demangle::demangle(symbol).to_string().contains(&format!("{name}[{id:x}]"))
}

/// A name for another version of a function, with the same path.
pub(crate) fn variant(name: &str, tag: &str) -> String {
    if name.contains(ORDINAL) { format!("{name}.{tag}") } else { format!("{name}{ORDINAL}{tag}") }
}

/// The crate whose source holds the function with this v0 symbol, whichever instantiated it.
///
/// That is the root of the symbol's path. Demangling would drop the path of an `impl`.
pub(crate) fn defining_crate(symbol: &str) -> Option<String> {
    fn skip_disambiguator(text: &str) -> &str {
        text.strip_prefix('s').and_then(|it| it.split_once('_')).map_or(text, |(_, rest)| rest)
    }
    let mut rest = symbol.strip_prefix("_R")?;
    loop {
        rest = match rest.split_at_checked(1)? {
            // A nested name, with its namespace; generic arguments; an `impl`.
            ("N", rest) => rest.get(1..)?,
            ("I", rest) => rest,
            ("M" | "X", rest) => skip_disambiguator(rest),
            // A trait's own method. The type comes first, and only the demangler can skip that.
            ("Y", _) => return crate_of_trait(&demangle(symbol)),
            ("C", rest) => {
                let rest = skip_disambiguator(rest);
                let (len, name) = rest.split_at(rest.find(|it: char| !it.is_ascii_digit())?);
                let name = name.strip_prefix('_').unwrap_or(name);
                return Some(name.get(..len.parse().ok()?)?.to_owned());
            }
            _ => return None,
        };
    }
}

/// Splits a v0 symbol into the function's own path and the crate that instantiated it, if it names one.
pub(crate) fn split_instance(symbol: &str) -> Option<(&str, &str)> {
    let symbol = symbol.split_once(LOCAL_SUFFIX).map_or(symbol, |(symbol, _)| symbol);
    // That crate is a root or a back reference, and no path starts with another whole path.
    let starts = symbol.rmatch_indices(['B', 'C']).filter(|_| symbol.starts_with("_R"));
    let mut halves = starts.take(8).map(|(at, _)| symbol.split_at(at));
    halves.find(|(path, _)| rustc_demangle::try_demangle(path).is_ok())
}

/// The crates that a v0 symbol's path names, types and traits included.
pub(crate) fn crates_in(symbol: &str) -> Vec<String> {
    let symbol = symbol.split_once(LOCAL_SUFFIX).map_or(symbol, |(symbol, _)| symbol);
    // Only a crate's name has a bracket right after it, with its hash.
    let path = rustc_demangle::demangle(symbol).to_string();
    let before = path.match_indices('[').map(|(at, _)| &path[..at]);
    let names =
        before.filter_map(|text| text.rsplit(|it: char| !it.is_alphanumeric() && it != '_').next());
    names.filter(|name| !name.is_empty()).map(String::from).chain(defining_crate(symbol)).collect()
}

/// The `b` of `<a::A as b::B>::f`.
fn crate_of_trait(path: &str) -> Option<String> {
    let path = path.replace("->", "").replace("'<'", "").replace("'>'", "");
    let depth = |text: &str| text.matches('<').count().checked_sub(text.matches('>').count());
    let (at, word) = path.match_indices(" as ").find(|(at, _)| depth(&path[..*at]) == Some(1))?;
    Some(path[at + word.len()..].split_once("::")?.0.to_owned())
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
    fn only_a_long_path_loses_its_generic_arguments() {
        let path = |ty: &str| {
            abbreviated(&format!("<a::Map<{ty}, fn() -> u8> as b::B>::f::<u8>::{{closure}}"))
        };
        assert_eq!(path("T"), "<a::Map<T, fn() -> u8> as b::B>::f::<u8>::{closure}");
        assert_eq!(path(&"<T as U>::V".repeat(9)), "<a::Map as b::B>::f::{closure}");
    }

    #[test]
    fn repeated_paths_are_numbered_and_read_back() {
        let mut names = UniqueNames::default();
        let taken = ["a::f", "a::g", "a::f"].map(|path| names.take(path));
        assert_eq!(taken, ["a::f", "a::g", "a::f #2"]);
        assert_eq!(path_of(&taken[2]), "a::f");
    }

    #[test]
    fn an_instance_is_told_from_the_crate_that_made_it() {
        let path = "_RINvCs1_5exact3dotNtCs3_3BBC1CE";
        for maker in ["Cs2_4user", "Cs2B_5CAB_C", "B2_"] {
            assert_eq!(split_instance(&format!("{path}{maker}.cukiln1.0.2")), Some((path, maker)));
        }
        assert_eq!([path, "_ZN1C1B17h0123456789abcdefE"].map(split_instance), [None, None]);
        assert_eq!(crates_in(path), ["exact", "BBC", "exact"]);
    }

    #[test]
    fn a_symbol_tells_the_crate_that_defines_it() {
        for (symbol, path, expected) in [
            ("_RINvCs1_5exact3dotfECs2_4user", "exact::dot::<f32>", "exact"),
            ("_RNCNvCs1_2__a1f0Cs2_4user", "_a::f::{closure#0}", "_a"),
            ("_RNvXs_Cs1_5exactfNtCs3_4core3Mul3mul", "<f32 as core::Mul>::mul", "exact"),
            ("_RNvYNtCs2_4user1ANtCs1_5exact1T1f", "<user::A as exact::T>::f", "exact"),
            ("_RNvYFEfNtCs1_5exact1T1f", "<fn() -> f32 as exact::T>::f", "exact"),
            (
                "_RNvYNtYfNtCs2_4user1U1ANtCs1_5exact1T1f",
                "<<f32 as user::U>::A as exact::T>::f",
                "exact",
            ),
        ] {
            assert_eq!(demangle(symbol), path);
            assert_eq!(defining_crate(symbol).as_deref(), Some(expected), "{path}");
        }
        assert_eq!(defining_crate("_Rust_named_this"), None);
    }
}
