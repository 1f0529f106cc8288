//! The ELF section that lets a program find the manifest and bundle of each of its crates.
//!
//! The linker concatenates one record for each crate. A record is little-endian, and its length is a
//! multiple of 8:
//!
//! | Offset | Field |
//! |---|---|
//! | 0 | `CUKILNMF` |
//! | 8 | `u32` version |
//! | 12 | `u32` length of the record |
//! | 16 | `u32` length of the manifest's JSON |
//! | 20 | `u32` length of the instances' JSON, or 0 |
//! | 24 | `i64` distance from this field to the crate's `.oxart` bytes |
//! | 32 | `u64` length of those bytes, or 0 |
//! | 40 | The manifest, the instances, then zeros |

use crate::json::{self, JsonError};
use crate::manifest::Manifest;
use crate::stage::{Instances, VERSION};

/// The section's name. It is a C identifier, so linkers define `__start_` and `__stop_` symbols for
/// it.
pub const NAME: &str = "cukiln_manifests";

const MAGIC: [u8; 8] = *b"CUKILNMF";
const HEADER_LEN: usize = 40;
/// Where in a record the linker writes the distance to the bundle.
pub const DISTANCE_OFFSET: usize = 24;

/// One crate's entry in the section.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    /// What the bundle holds.
    pub manifest: Manifest,
    /// The ids of its Rust kernels and globals. A bundle of foreign code has none.
    pub instances: Option<Instances>,
    /// Where the crate's `.oxart` bytes start, from the start of the section.
    pub bundle_offset: i64,
    /// The length of those bytes. If it is 0, the offset means nothing.
    pub bundle_len: usize,
}

/// A section that cannot be read or written.
#[derive(Debug, thiserror::Error)]
pub enum SectionError {
    /// The bytes at this offset are not a record.
    #[error("the {NAME} section is damaged at offset {0}")]
    Damaged(usize),
    /// A record is of another version, or its JSON is damaged.
    #[error("cannot read the record at offset {0} of the {NAME} section: {1}")]
    Json(usize, #[source] JsonError),
    /// A record's length would not fit its field.
    #[error("a manifest is limited to 4 GiB")]
    TooLarge,
}

/// Every record in a section. Zero words between records are skipped.
pub fn records(section: &[u8]) -> Result<Vec<Record>, SectionError> {
    let mut records = Vec::new();
    let mut offset = 0;
    while offset < section.len() {
        if section[offset..].starts_with(&[0; 8]) {
            offset += 8;
        } else {
            let (record, len) = read_record(section, offset)?;
            records.push(record);
            offset += len;
        }
    }
    Ok(records)
}

fn read_record(section: &[u8], start: usize) -> Result<(Record, usize), SectionError> {
    let damaged = || SectionError::Damaged(start);
    let in_json = |error| SectionError::Json(start, error);
    let bytes = &section[start..];
    let header: &[u8; HEADER_LEN] =
        bytes.first_chunk().filter(|header| header.starts_with(&MAGIC)).ok_or_else(damaged)?;
    let (words, longs) = (header.as_chunks::<4>().0, header.as_chunks::<8>().0);
    let [version, len, manifest_len, instances_len] =
        [2, 3, 4, 5].map(|index| u32::from_le_bytes(words[index]) as usize);
    if version != VERSION as usize {
        return Err(in_json(JsonError::Version(version as u64)));
    }
    if len != (HEADER_LEN + manifest_len + instances_len).next_multiple_of(8) || len > bytes.len() {
        return Err(damaged());
    }
    let (manifest, rest) = bytes[HEADER_LEN..].split_at(manifest_len);
    let instances = (instances_len > 0).then(|| json::parse(&rest[..instances_len]));
    let record = Record {
        manifest: json::parse(manifest).map_err(in_json)?,
        instances: instances.transpose().map_err(in_json)?,
        bundle_offset: i64::from_le_bytes(longs[3])
            .checked_add_unsigned((start + DISTANCE_OFFSET) as u64)
            .ok_or_else(damaged)?,
        bundle_len: u64::from_le_bytes(longs[4]) as usize,
    };
    Ok((record, len))
}

/// One record, whose distance to the bundle is left for the linker to fill in.
pub fn encode(
    manifest: &Manifest,
    instances: Option<&Instances>,
    bundle_len: usize,
) -> Result<Vec<u8>, SectionError> {
    let manifest = json::to_bytes(manifest);
    let instances = instances.map(json::to_bytes).unwrap_or_default();
    let len = (HEADER_LEN + manifest.len() + instances.len()).next_multiple_of(8);
    let mut record = MAGIC.to_vec();
    for word in [VERSION as usize, len, manifest.len(), instances.len()] {
        record.extend(u32::try_from(word).map_err(|_| SectionError::TooLarge)?.to_le_bytes());
    }
    record.extend(0i64.to_le_bytes());
    record.extend((bundle_len as u64).to_le_bytes());
    record.extend(manifest);
    record.extend(instances);
    record.resize(len, 0);
    Ok(record)
}
