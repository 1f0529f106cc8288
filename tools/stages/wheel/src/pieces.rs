//! Joins the pieces of Python files that `cukiln-python` has left in a library.

use std::collections::BTreeMap;

use object::{Object, ObjectSection};

use crate::Result;
use crate::archive::Files;

const SECTION: &str = "cukiln_wheel";

pub(crate) fn files(library: &[u8]) -> Result<Files> {
    let library = object::File::parse(library)?;
    join(library.section_by_name(SECTION).map_or(Ok(&[][..]), |section| section.data())?)
}

/// In the order of their keys, as the linker's order is its own affair.
fn join(section: &[u8]) -> Result<Files> {
    let mut pieces = BTreeMap::new();
    for piece in str::from_utf8(section)?.split('\0').filter(|piece| !piece.is_empty()) {
        let ["1", file, key, text] = Vec::from_iter(piece.splitn(4, '\n'))[..] else {
            return Err(format!("its section {SECTION} is damaged, or from a later cukiln").into());
        };
        if pieces.insert((file, key), text).is_some() {
            return Err(format!("two of the functions that it exports are named `{key}`").into());
        }
    }
    // A function's key is its name, and the crate's own pieces have none.
    if pieces.keys().all(|(_, key)| key.is_empty()) {
        return Err(
            "it exports no function to Python; mark one with #[cukiln_python::export]".into()
        );
    }
    let mut files = Files::new();
    for ((file, _), text) in pieces {
        files.entry(file.to_owned()).or_default().extend(text.as_bytes());
    }
    Ok(files)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn version_1_is_joined_whatever_its_order_and_padding() {
        let section = b"1\na.pyi\nz\ndef z\n\0\0\x001\nb.py\n\nb\x001\na.pyi\n\nhead\n\x001\na.pyi\nm\ndef m\n\0";
        let expected = [("a.pyi", "head\ndef m\ndef z\n"), ("b.py", "b")];
        assert_eq!(
            join(section).unwrap(),
            expected.map(|(name, text)| (name.into(), text.into())).into()
        );
    }

    #[test]
    fn no_function_a_repeated_name_and_a_later_version_are_refused() {
        let refusal = |section: &[u8]| join(section).unwrap_err().to_string();
        assert!(refusal(b"1\na.pyi\nf\nx\x001\na.pyi\nf\ny\0").contains("named `f`"));
        assert!(refusal(b"1\na.pyi\n\nhead\0").contains("exports no function"));
        assert!(refusal(b"2\na.pyi\nf\nx\0").contains("later cukiln"));
        assert!(refusal(b"1\na.pyi").contains("damaged"));
    }
}
