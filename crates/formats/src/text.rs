//! What all the text formats share.

/// `bytes` without the byte order mark that Windows editors put first.
pub fn strip_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}
