//! Versioned JSON. Every stored object starts with a `version`.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::limits::{self, Limit};
use crate::stage::VERSION;
use crate::text::strip_bom;

/// JSON that this build cannot use.
#[derive(Debug, thiserror::Error)]
pub enum JsonError {
    /// Another release of cukiln wrote it.
    #[error("it has format version {0} and this cukiln reads version {VERSION}; upgrade cukiln")]
    Version(u64),
    /// It is too large.
    #[error(transparent)]
    TooLarge(#[from] Limit),
    /// It is damaged, or another kind of file.
    #[error("malformed JSON: {0}")]
    Malformed(#[from] serde_json::Error),
}

/// Parses an object after checking its `version`.
pub fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, JsonError> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u64,
    }

    limits::JSON.check(bytes.len() as u64)?;
    let bytes = strip_bom(bytes);
    // Programs parse manifests at start-up, so the usual case, with our own version first, skips the
    // separate pass that reads the version.
    if !bytes.starts_with(format!("{{\"version\":{VERSION},").as_bytes()) {
        let Versioned { version } = serde_json::from_slice(bytes)?;
        if version != u64::from(VERSION) {
            return Err(JsonError::Version(version));
        }
    }
    Ok(serde_json::from_slice(bytes)?)
}

/// The compact JSON of one of cukiln's own types.
pub fn to_bytes(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("cukiln's types have only string keys")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stage::ShardKernels;

    #[test]
    fn a_later_version_is_named_whatever_its_shape() {
        let error = parse::<ShardKernels>(br#"{"version":12,"kernels":7}"#).unwrap_err();
        assert!(matches!(error, JsonError::Version(12)), "{error}");
    }

    #[test]
    fn json_saved_on_windows_is_read() {
        let text = "\u{feff}{\r\n \"line_info\": true, \"kernels\": [], \"version\": 1\r\n}\r\n";
        assert!(parse::<ShardKernels>(text.as_bytes()).unwrap().line_info);
    }
}
