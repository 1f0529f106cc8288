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

/// Each variable that rustc read, with its value if it had one.
pub fn variables(text: &str) -> impl Iterator<Item = (&str, Option<String>)> {
    let unescaped = |value: &str| {
        let parts = value.split("\\\\").map(|part| part.replace("\\n", "\n").replace("\\r", "\r"));
        Vec::from_iter(parts).join("\\")
    };
    let lines = text.lines().filter_map(|line| line.strip_prefix("# env-dep:"));
    lines.map(move |line| {
        line.split_once('=').map_or((line, None), |(name, value)| (name, Some(unescaped(value))))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn variables_are_read_back() {
        let text = with_variable("a.d: a.rs\n# env-dep:A", "B", "\\n=\n");
        assert_eq!(
            Vec::from_iter(variables(&text)),
            [("A", None), ("B", Some("\\n=\n".to_owned()))]
        );
    }

    #[test]
    fn edits_keep_rustcs_format() {
        let text = "a.d: a.rs\n\na.rs:\n\n# env-dep:A=1\n# env-dep:AB\n";
        let text = with_variable(&with_file(&without_variable(text, "A"), "/x y/z"), "C", "a\\b");
        assert_eq!(text, "a.d: a.rs /x\\ y/z\n\na.rs:\n\n# env-dep:AB\n\n# env-dep:C=a\\\\b\n");
    }
}
