//! Reads a template in Intel's syntax, as rustc hands it to LLVM.

#[derive(Debug, PartialEq)]
pub(super) enum Operand {
    /// The low bits of a register.
    Register(Register, u32),
    Immediate(i128),
    /// The memory that a register points to.
    Memory(Register),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Register {
    /// The one that the compiler picks for the constraint with this number.
    Numbered(usize),
    /// By a name that is the same for each width.
    Named(String),
}

/// What is left between the comments.
pub(super) fn statements(template: &str) -> Vec<String> {
    let (mut code, mut rest) = (String::new(), template);
    while let Some(first) = rest.chars().next() {
        if let Some((_, after)) = rest.strip_prefix("/*").and_then(|it| it.split_once("*/")) {
            code.push(' ');
            rest = after;
        } else if first == '#' || rest.starts_with("//") {
            rest = &rest[rest.find('\n').unwrap_or(rest.len())..];
        } else {
            code.push(first.to_ascii_lowercase());
            rest = &rest[first.len_utf8()..];
        }
    }
    code.split(['\n', ';']).map(str::trim).filter(|it| !it.is_empty()).map(str::to_owned).collect()
}

/// A statement's mnemonic and operands.
pub(super) fn parse(statement: &str) -> Option<(&str, Vec<Operand>)> {
    let Some((mnemonic, operands)) = statement.split_once(char::is_whitespace) else {
        return Some((statement, Vec::new()));
    };
    Some((mnemonic, operands.split(',').map(|it| operand(it.trim())).collect::<Option<_>>()?))
}

fn operand(text: &str) -> Option<Operand> {
    if let Some(address) = text.strip_prefix('[').and_then(|it| it.strip_suffix(']')) {
        let (register, bits) = register(address.trim())?;
        return (bits == 64).then_some(Operand::Memory(register));
    }
    let register = register(text).map(|(register, bits)| Operand::Register(register, bits));
    register.or_else(|| number(text).map(Operand::Immediate))
}

fn number(text: &str) -> Option<i128> {
    let (sign, digits) = text.strip_prefix('-').map_or((1, text), |digits| (-1, digits));
    let magnitude = match digits.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok()?,
        // The assembler reads that as octal.
        None if digits.len() > 1 && digits.starts_with('0') => return None,
        None => digits.parse().ok()?,
    };
    Some(sign * i128::from(magnitude))
}

fn register(text: &str) -> Option<(Register, u32)> {
    let Some(placeholder) = text.strip_prefix("${").and_then(|it| it.strip_suffix('}')) else {
        return named_register(text);
    };
    // rustc gives a modifier to every class but `reg_byte`.
    let (number, modifier) = placeholder.split_once(':').unwrap_or((placeholder, "b"));
    let widths = [("b", 8), ("w", 16), ("k", 32), ("q", 64), ("x", 128)];
    let (_, bits) = widths.into_iter().find(|(it, _)| *it == modifier)?;
    Some((Register::Numbered(number.parse().ok()?), bits))
}

/// `None` for `ah` and its like, which are not the low bits of a register.
pub(super) fn named_register(name: &str) -> Option<(Register, u32)> {
    let legacy =
        [("ax", "al"), ("bx", "bl"), ("cx", "cl"), ("dx", "dl"), ("si", "sil"), ("di", "dil")];
    let legacy = legacy.map(|(word, byte)| {
        [byte.to_owned(), word.to_owned(), format!("e{word}"), format!("r{word}")]
    });
    let added =
        (8..16).map(|number| ["b", "w", "d", ""].map(|suffix| format!("r{number}{suffix}")));
    let general = legacy.into_iter().chain(added).find_map(|names| {
        let position = names.iter().position(|it| it == name)?;
        Some((Register::Named(names[3].clone()), 8 << position))
    });
    general.or_else(|| name.starts_with("xmm").then(|| (Register::Named(name.to_owned()), 128)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_hide_only_what_the_assembler_skips() {
        assert_eq!(statements("/* ${0:q}\n; nop */ # é; nop\n// /* nop"), [""; 0]);
        assert_eq!(statements("# /*\nNOP # */\n/* # */ not eax; ud2"), ["nop", "not eax", "ud2"]);
        assert_eq!(statements("/* nop"), ["/* nop"]);
    }

    #[test]
    fn operands_are_read_exactly_or_not_at_all() {
        let r9 = Operand::Register(Register::Named("r9".to_owned()), 32);
        assert_eq!(parse("and r9d, -0x10"), Some(("and", vec![r9, Operand::Immediate(-16)])));
        for text in ["010", "1 + 1", "ah", "rsp", "${0:h}", "${0:c}", "[${0:q} + 8]", "[eax]", "2f"]
        {
            assert_eq!(operand(text), None, "{text}");
        }
    }
}
