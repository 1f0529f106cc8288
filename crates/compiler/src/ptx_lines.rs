//! Reads the line table of a traced shard's PTX.

use cukiln_formats::stage::Place;

/// The user's line that a line of PTX, counted from 1, comes from.
pub fn place_in_ptx(ptx: &str, line: usize) -> Option<Place> {
    let before: Vec<_> = ptx.lines().take(line).collect();
    // A function that has no lines must not take the last of the one above it.
    let is_heading = |line: &str| line.split(' ').take(2).any(|it| it == ".entry" || it == ".func");
    let mut own = before.into_iter().rev().take_while(|it| !is_heading(it));
    let (file, line, column) = own.find_map(|text| {
        let mut numbers =
            directive(text, ".loc")?.split([' ', ',']).map(|it| it.parse::<u32>().ok());
        Some((numbers.next()??, numbers.next()?.filter(|line| *line > 0)?, numbers.next()??))
    })?;
    let name = ptx.lines().find_map(|text| {
        let (number, name) = directive(text, ".file")?.split_once(' ')?;
        (number.parse() == Ok(file)).then(|| name.strip_prefix('"')?.strip_suffix('"'))?
    })?;
    Some(Place { file: unescaped(name), line, column })
}

fn directive<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    line.trim().strip_prefix(name)?.strip_prefix('\t')
}

/// LLVM writes a byte that is not printable ASCII as `\` and three octal digits.
fn unescaped(text: &str) -> String {
    let (mut bytes, mut rest) = (Vec::new(), text.as_bytes());
    loop {
        let (byte, after) = match *rest {
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', ref after @ ..] => {
                ((a & 7) << 6 | (b & 7) << 3 | c & 7, after)
            }
            [b'\\', byte, ref after @ ..] | [byte, ref after @ ..] => (byte, after),
            [] => return String::from_utf8_lossy(&bytes).into_owned(),
        };
        bytes.push(byte);
        rest = after;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_has_the_last_place_of_its_own_function() {
        let ptx = ".visible .entry a\n\t.loc\t2 7 9\n\t.loc\t2 0 0\nbad;\n.func b\nbad;\n\
                   \t.file\t1 \"x.rs\"\n\t.file\t2 \"a \\\"\\303\\251.rs\"\n";
        let expected = Place { file: "a \"é.rs".to_owned(), line: 7, column: 9 };
        assert_eq!([4, 6].map(|line| place_in_ptx(ptx, line)), [Some(expected), None]);
    }
}
