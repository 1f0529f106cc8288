//! Settings from environment variables.

/// The variable's value without the spaces around it; `None` if that leaves nothing.
pub(crate) fn setting(name: &str) -> Option<String> {
    let value = std::env::var_os(name)?;
    Some(value.to_string_lossy().trim().to_owned()).filter(|value| !value.is_empty())
}
