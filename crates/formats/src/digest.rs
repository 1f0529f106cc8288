//! The digest that manifests and caches give to cukiln's own content.

/// The BLAKE3 digest of `bytes`, in hex.
pub fn blake3_hex(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_digest_matches_the_published_vector() {
        assert!(blake3_hex(b"").starts_with("af1349b9f5f9a1a6"));
    }
}
