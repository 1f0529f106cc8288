//! Names a generic kernel's instance as a C++ template's, which NVIDIA's tools demangle.
//!
//! `app::map<&[f32], app::main::{closure}>` becomes `app::map<ref<slice<f32>>, app::main::closure>`, and
//! `ncu --kernel-name map` selects all instances.

use std::collections::HashMap;

use cukiln_formats::digest::blake3_hex;
use cukiln_formats::entry_name::entry_name;

/// An iterator's type can fill a page. Past this many bytes, a digest stands for the arguments.
const LONGEST: usize = 400;

/// How often each entry was asked for. Two closures of one function have one name, for example.
#[derive(Default)]
pub(super) struct InstanceNames(HashMap<String, u32>);

impl InstanceNames {
    /// The entry for `path` with the generic `arguments`, in angle brackets. If another instance has it,
    /// this one gets a number as a last argument.
    pub(super) fn take(&mut self, path: &str, arguments: &str) -> String {
        let mangled =
            (arguments.len() <= LONGEST).then(|| Reader(arguments).list("<", ">")).flatten();
        let digest = || name(&format!("h{:.16}", blake3_hex(arguments.as_bytes())), None);
        let mangled = mangled.unwrap_or_else(digest);
        let entry = |arguments: &str| format!("_Z{}", name(path, Some(arguments)));
        let uses = *self.0.entry(entry(&mangled)).and_modify(|it| *it += 1).or_insert(1);
        if uses == 1 { entry(&mangled) } else { entry(&format!("{mangled}Li{uses}E")) }
    }
}

/// An Itanium nested name, perhaps of a template with these mangled arguments.
fn name(path: &str, arguments: Option<&str>) -> String {
    let plain = entry_name(path);
    let arguments = arguments.map_or(String::new(), |it| format!("I{it}E"));
    format!("{}{arguments}E", &plain["_Z".len()..plain.len() - "E".len()])
}

/// What is left of a list of types and constants, as `rustc_demangle` writes them. Each method gives `None`
/// for what has no name in C++, such as a function pointer.
struct Reader<'a>(&'a str);

impl Reader<'_> {
    fn eat(&mut self, word: &str) -> bool {
        self.0.strip_prefix(word).inspect(|rest| self.0 = rest.trim_start()).is_some()
    }

    fn list(&mut self, open: &str, close: &str) -> Option<String> {
        self.eat(open).then_some(())?;
        let mut items = String::new();
        while !self.eat(close) {
            items += &self.argument()?;
            self.eat(",");
        }
        Some(items)
    }

    fn argument(&mut self) -> Option<String> {
        const POINTERS: [(&str, &str); 4] =
            [("&mut ", "ref_mut"), ("&", "ref"), ("*const ", "ptr_const"), ("*mut ", "ptr_mut")];
        if let Some((_, word)) = POINTERS.into_iter().find(|(sign, _)| self.eat(sign)) {
            Some(name(word, Some(&self.argument()?)))
        } else if self.eat("()") {
            Some(name("unit", None))
        } else if self.0.starts_with('(') {
            Some(name("tuple", Some(&self.list("(", ")")?)))
        } else if self.eat("[") {
            let element = self.argument()?;
            let len = if self.eat(";") { Some(self.argument()?) } else { None };
            self.eat("]").then_some(())?;
            let word = if len.is_some() { "array" } else { "slice" };
            Some(name(word, Some(&(element + &len.unwrap_or_default()))))
        } else {
            self.path_or_number()
        }
    }

    /// C++ has no place for the generic arguments within `<A as B>::f<T>::{closure}`, so all come last.
    fn path_or_number(&mut self) -> Option<String> {
        let (mut path, mut arguments) = (String::new(), String::new());
        if self.eat("<") {
            arguments = self.argument()?;
            if self.eat("as ") {
                self.argument()?;
            }
            self.eat(">::").then_some(())?;
        }
        loop {
            let end = self.0.find(|it: char| !it.is_alphanumeric() && !"_:{}-".contains(it))?;
            path += &self.0[..end].trim_end_matches(':').replace(['{', '}'], "");
            self.0 = self.0[end..].trim_start();
            if !self.0.starts_with('<') {
                break;
            }
            arguments += &self.list("<", ">")?;
        }
        if path.starts_with(|it: char| it.is_ascii_digit() || it == '-') {
            Some(format!("Li{}E", path.replace('-', "n")))
        } else {
            let is_path = !["", "dyn", "extern", "fn", "for", "unsafe"].contains(&&*path);
            is_path.then(|| name(&path, Some(&*arguments).filter(|it| !it.is_empty())))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each is as binutils' `c++filt` reads it.
    #[test]
    fn rust_types_become_template_arguments() {
        for (arguments, mangled) in [
            // <f32, 16, -1>
            ("<f32, 16, -1>", "N3f32ELi16ELin1E"),
            // <ref<slice<u8>>, array<u8, 2>>
            ("<&[u8], [u8; 2]>", "N3refIN5sliceIN2u8EEEEEN5arrayIN2u8ELi2EEE"),
            // <tuple<unit, b::C<u8>>>
            ("<((), b::C<u8>)>", "N5tupleIN4unitEN1b1CIN2u8EEEEE"),
            // <a::g::closure<u8>>
            ("<a::g<u8>::{closure}>", "N1a1g7closureIN2u8EEE"),
            // <g::closure<a::S>, g::closure<a::S, u8>>
            (
                "<<a::S>::g::{closure}, <a::S as a::T<i8>>::g<u8>::{closure}>",
                "N1g7closureIN1a1SEEEN1g7closureIN1a1SEN2u8EEE",
            ),
        ] {
            assert_eq!(
                InstanceNames::default().take("a::f", arguments),
                format!("_ZN1a1fI{mangled}EE")
            );
        }
    }

    #[test]
    fn no_two_instances_share_an_entry() {
        let long = |last: &str| format!("<{}{last}>", "u8, ".repeat(200));
        let lists = [
            "<a::{closure}>",
            "<a::{closure}>",
            "<a::closure>",
            "<fn(u8)>",
            "<fn(u16)>",
            "<'a'>",
            "<'b'>",
        ];
        let lists = lists.map(String::from).into_iter().chain(["u8", "i8"].map(long));
        let mut names = InstanceNames::default();
        let entries: std::collections::HashSet<_> =
            lists.map(|it| names.take("a::f", &it)).collect();
        assert_eq!(entries.len(), 9);
        assert!(
            entries.contains("_ZN1a1fIN1a7closureELi2EEE")
                && entries.iter().all(|it| it.len() < 40)
        );
    }
}
