//! What all the text formats share.

/// `bytes` without the byte order mark that Windows editors put first.
pub fn strip_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}

/// `text`, with line feeds if its lines end in carriage returns alone. NVIDIA's tools would read it as
/// one line, and so lose all that follows the first comment or `#include`.
pub fn with_line_feeds(text: &[u8]) -> Vec<u8> {
    // IR may be bitcode, which has NULs.
    if text.contains(&b'\n') || text.contains(&0) {
        return text.to_vec();
    }
    text.iter().map(|&byte| if byte == b'\r' { b'\n' } else { byte }).collect()
}
