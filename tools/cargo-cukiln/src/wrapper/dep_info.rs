//! Edits the `.d` file from which Cargo learns when to compile a crate again.

/// `text`, with one more input in its first rule, which is the one that Cargo reads.
pub fn with_file(text: &str, path: &str) -> String {
    let (rule, rest) = text.split_once('\n').unwrap_or((text, ""));
    format!("{rule} {}\n{rest}", path.replace(' ', "\\ "))
}

/// `text`, depending on the value of one more environment variable.
pub fn with_variable(text: &str, name: &str, value: &str) -> String {
    let value = value.replace('\\', "\\\\").replace('\n', "\\n").replace('\r', "\\r");
    format!("{text}\n# env-dep:{name}={value}\n")
}

/// `text`, no longer depending on an environment variable.
pub fn without_variable(text: &str, name: &str) -> String {
    let variable = |line: &str| Some(line.strip_prefix("# env-dep:")?.split('=').next()? == name);
    text.lines().filter(|line| variable(line) != Some(true)).flat_map(|line| [line, "\n"]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edits_keep_rustcs_format() {
        let text = "a.d: a.rs\n\na.rs:\n\n# env-dep:A=1\n# env-dep:AB\n";
        let text = with_variable(&with_file(&without_variable(text, "A"), "/x y/z"), "C", "a\\b");
        assert_eq!(text, "a.d: a.rs /x\\ y/z\n\na.rs:\n\n# env-dep:AB\n\n# env-dep:C=a\\\\b\n");
    }
}
