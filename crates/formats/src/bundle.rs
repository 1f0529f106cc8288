//! Reads the payloads of an `.oxart` bundle, checking each against its manifest.

pub use oxide_artifacts::{
    ARTIFACT_SECTION_NAME as SECTION_NAME, ArtifactBundle as Blob, ArtifactError,
};
use oxide_artifacts::{ArtifactEntryKind, ArtifactPayloadKind, parse_artifact_section};

use crate::digest::blake3_hex;
use crate::manifest::{Image, ImageKind};

/// A bundle that does not hold what its manifest says.
#[derive(Debug, thiserror::Error)]
pub enum BundleError {
    /// The bytes are not in the `.oxart` format.
    #[error("the bundle is unreadable: {0}")]
    Unreadable(#[from] ArtifactError),
    /// No payload has this name.
    #[error("the bundle lacks the image {0} that its manifest lists")]
    Missing(String),
    /// The payload of this name has another digest.
    #[error("the image {0} is damaged: its digest is not the one in the manifest")]
    Digest(String),
}

/// The blobs of a bundle. Each holds the images of one arch, or one deferred module.
pub fn blobs(oxart: &[u8]) -> Result<Vec<Blob<'_>>, BundleError> {
    let blobs = parse_artifact_section(oxart)?;
    // A damaged bundle's records may all point at the same bytes, and a reader that copied each
    // payload would then allocate gigabytes.
    let payloads = blobs.iter().flat_map(|blob| &blob.payloads);
    let entries = blobs.iter().flat_map(|blob| &blob.entries);
    let named = payloads.map(|payload| payload.name.len() + payload.bytes.len());
    if named.chain(entries.map(|entry| entry.symbol.len())).sum::<usize>() > oxart.len() {
        return Err(ArtifactError::Malformed("its records overlap".to_owned()).into());
    }
    Ok(blobs)
}

/// The bytes of an image, once they match its digest.
pub fn payload<'a>(oxart: &'a [u8], image: &Image) -> Result<&'a [u8], BundleError> {
    find(&blobs(oxart)?, &image.payload, &image.digest).map(|(_, bytes)| bytes)
}

/// The payload called `name` and the blob that holds it, once it matches `digest`.
pub fn find<'a, 'b>(
    blobs: &'b [Blob<'a>],
    name: &str,
    digest: &str,
) -> Result<(&'b Blob<'a>, &'a [u8]), BundleError> {
    let (blob, payload) = blobs
        .iter()
        .find_map(|blob| Some((blob, blob.payloads.iter().find(|payload| payload.name == name)?)))
        .ok_or_else(|| BundleError::Missing(name.to_owned()))?;
    check_digest(name, payload.bytes, digest)?;
    Ok((blob, payload.bytes))
}

/// Fails unless `bytes`, the payload called `name`, have the `digest` that the manifest lists.
pub fn check_digest(name: &str, bytes: &[u8], digest: &str) -> Result<(), BundleError> {
    if blake3_hex(bytes) == digest { Ok(()) } else { Err(BundleError::Digest(name.to_owned())) }
}

/// The entries of a blob that are kernels.
pub fn kernel_entries<'a>(blob: &Blob<'a>) -> impl Iterator<Item = &'a str> {
    let kernels = blob.entries.iter().filter(|entry| entry.kind == ArtifactEntryKind::Kernel);
    kernels.map(|entry| entry.symbol)
}

impl From<ImageKind> for ArtifactPayloadKind {
    fn from(kind: ImageKind) -> Self {
        match kind {
            ImageKind::Cubin => Self::Cubin,
            ImageKind::Ptx => Self::Ptx,
            ImageKind::NvvmIr => Self::NvvmIr,
            ImageKind::LtoIr => Self::Ltoir,
        }
    }
}

impl From<ArtifactPayloadKind> for ImageKind {
    fn from(kind: ArtifactPayloadKind) -> Self {
        match kind {
            ArtifactPayloadKind::Cubin => Self::Cubin,
            ArtifactPayloadKind::Ptx => Self::Ptx,
            ArtifactPayloadKind::NvvmIr => Self::NvvmIr,
            ArtifactPayloadKind::Ltoir => Self::LtoIr,
        }
    }
}
