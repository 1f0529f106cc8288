//! Reads the cubins and PTX in the container that `nvcc -fatbin` writes.
//!
//! NVIDIA does not document it. The numbers here are checked against the real `fatbinary` by the
//! finalizer's tests. All fields are little-endian.
//!
//! | Offset | The container | Each entry |
//! |---|---|---|
//! | 0 | `u32` magic | `u16` kind |
//! | 4 | `u16` version, `u16` length of this header | `u32` length of this header |
//! | 8 | `u64` length of the entries | `u64` length of the padded payload |
//! | 16 | | `u32` length of the compressed payload |
//! | 28 | | `u32` digits of the arch |
//! | 40 | | `u64` flags |
//! | 56 | | `u64` length once decompressed |

use std::io::{self, Read};

use cukiln_plumbing::report::list;
use ruzstd::decoding::StreamingDecoder;

use crate::arch::{Arch, ComputeCapability, Variant};
use crate::limits::{self, FATBIN_IMAGES, Limit};
use crate::manifest::ImageKind;
use crate::ptx;

const MAGIC: [u8; 4] = 0xba55_ed50_u32.to_le_bytes();
const HEADER_LEN: usize = 16;
const ENTRY_HEADER_LEN: usize = 64;

// Kinds of entry.
const PTX: u64 = 1;
const CUBIN: u64 = 2;
const LTO_IR: u64 = 8;
const CONCATENATED: u64 = 0x100;

// Flags of an entry.
const LZ4: u64 = 0x2000;
const ZSTD: u64 = 0x8000;
const SPECIFIC: u64 = 0x10_0000;
const FAMILY: u64 = 0x20_0000;

/// One byte of an LZ4 block adds at most this much to the length of a match.
const LZ4_MAX_RATIO: u64 = 255;

/// A fatbin that cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum FatbinError {
    /// It is another kind of file, or of another version.
    #[error("it is not a fatbin of version 1, as `nvcc -fatbin` writes")]
    NotFatbin,
    /// Its lengths do not add up to that of the file.
    #[error("the fatbin is cut short or damaged")]
    Damaged,
    /// It has too many entries.
    #[error("it has more than {FATBIN_IMAGES} images, which is cukiln's limit")]
    TooManyImages,
    /// An image, or all together, would be too large.
    #[error("once decompressed, {0}")]
    TooLarge(#[from] Limit),
    /// An image does not decompress to the length that it states.
    #[error("cannot decompress its image for {0}: {1}")]
    Compression(Arch, #[source] io::Error),
    /// Either image could hold kernels that the other lacks.
    #[error("it has two images for {0}; build it with one `-gencode` for each")]
    Ambiguous(Arch),
    /// No image suits the arch or the GPU.
    #[error("it has no image for {wanted}; it has {held}\nhelp: add a `-gencode` for {wanted}")]
    NoImage {
        /// The arch that was asked for, or that of the GPU.
        wanted: Arch,
        /// What it holds instead.
        held: String,
    },
}

/// The entries of a fatbin.
#[derive(Clone, Debug)]
pub struct Fatbin<'a> {
    /// Its cubins and PTX.
    pub images: Vec<Image<'a>>,
    /// What else it holds.
    unread: Vec<&'static str>,
}

/// A cubin or PTX that may be compressed.
#[derive(Clone, Copy, Debug)]
pub struct Image<'a> {
    /// `sm_` for a cubin, `compute_` for PTX.
    pub arch: Arch,
    flags: u64,
    stored: &'a [u8],
    len: u64,
}

/// Whether `bytes` start like a fatbin.
pub fn is_fatbin(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC)
}

fn field(header: &[u8], offset: usize, len: usize) -> u64 {
    header[offset..offset + len].iter().rev().fold(0, |value, byte| value << 8 | u64::from(*byte))
}

fn take<'a>(bytes: &mut &'a [u8], len: u64) -> Result<&'a [u8], FatbinError> {
    bytes.split_off(..len as usize).ok_or(FatbinError::Damaged)
}

impl<'a> Fatbin<'a> {
    /// Checks every length against the file and the limits, and decompresses nothing.
    pub fn parse(mut rest: &'a [u8]) -> Result<Self, FatbinError> {
        if !is_fatbin(rest) {
            return Err(FatbinError::NotFatbin);
        }
        let header = take(&mut rest, HEADER_LEN as u64)?;
        if (field(header, 4, 2), field(header, 6, 2)) != (1, HEADER_LEN as u64) {
            return Err(FatbinError::NotFatbin);
        }
        if field(header, 8, 8) != rest.len() as u64 {
            return Err(FatbinError::Damaged);
        }
        let mut fatbin = Self { images: Vec::new(), unread: Vec::new() };
        while !rest.is_empty() {
            if fatbin.images.len() + fatbin.unread.len() == FATBIN_IMAGES {
                return Err(FatbinError::TooManyImages);
            }
            let header = take(&mut rest, ENTRY_HEADER_LEN as u64)?;
            let options_len = field(header, 4, 4).checked_sub(ENTRY_HEADER_LEN as u64);
            take(&mut rest, options_len.ok_or(FatbinError::Damaged)?)?;
            let payload = take(&mut rest, field(header, 8, 8))?;
            match field(header, 0, 2) {
                PTX | CUBIN => fatbin.images.push(Image::parse(header, payload)?),
                LTO_IR => fatbin.unread.push("LTO IR, which cukiln takes only as a .ltoir file"),
                CONCATENATED => {
                    fatbin.unread.push("images joined by `--concat`, which are not read")
                }
                _ => fatbin.unread.push("an entry that is neither a cubin nor PTX"),
            }
        }
        limits::FATBIN.check(fatbin.images.iter().map(|image| image.len).sum())?;
        Ok(fatbin)
    }

    /// The image whose arch has the highest `rank`, of those that have one. An error says that there
    /// is none for `wanted`.
    pub fn best<R: Ord>(
        &self,
        wanted: Arch,
        rank: impl Fn(Arch) -> Option<R>,
    ) -> Result<Image<'a>, FatbinError> {
        let ranked = self.images.iter().filter_map(|image| Some((rank(image.arch)?, *image)));
        let Some((_, best)) = ranked.max_by(|a, b| a.0.cmp(&b.0)) else {
            return Err(FatbinError::NoImage { wanted, held: self.contents() });
        };
        if self.images.iter().filter(|image| image.arch == best.arch).count() > 1 {
            return Err(FatbinError::Ambiguous(best.arch));
        }
        Ok(best)
    }

    /// All that it holds, in words.
    pub fn contents(&self) -> String {
        let mut held: Vec<_> = self.images.iter().map(|image| image.arch.to_string()).collect();
        held.extend(self.unread.iter().map(|what| (*what).to_owned()));
        held.dedup();
        list(held)
    }
}

impl<'a> Image<'a> {
    fn parse(header: &[u8], mut payload: &'a [u8]) -> Result<Self, FatbinError> {
        let flags = field(header, 40, 8);
        let variant = match (flags & SPECIFIC, flags & FAMILY) {
            (0, 0) => Variant::Portable,
            (0, _) => Variant::Family,
            _ => Variant::Specific,
        };
        let cc = ComputeCapability::from_number(field(header, 28, 4) as u32);
        let arch = Arch { cc, variant, is_virtual: field(header, 0, 2) == PTX };
        let (stored, len) = match flags & (LZ4 | ZSTD) {
            0 => (payload, payload.len() as u64),
            _ => (take(&mut payload, field(header, 16, 4))?, field(header, 56, 8)),
        };
        limits::MODULE.check(len)?;
        Ok(Self { arch, flags, stored, len })
    }

    /// The cubin, or the PTX with no NUL at its end.
    pub fn bytes(&self) -> Result<Vec<u8>, FatbinError> {
        let mut bytes = self.decompress().map_err(|it| FatbinError::Compression(self.arch, it))?;
        if ImageKind::of(self.arch) == ImageKind::Ptx {
            bytes.truncate(ptx::trim(&bytes).len());
        }
        Ok(bytes)
    }

    /// Takes memory only for what the payload can really give, and never more than it states.
    fn decompress(&self) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        if self.flags & ZSTD != 0 {
            let decoder = StreamingDecoder::new(self.stored).map_err(io::Error::other)?;
            decoder.take(self.len + 1).read_to_end(&mut bytes)?;
        } else if self.flags & LZ4 != 0 {
            let room = self.len.min(self.stored.len() as u64 * LZ4_MAX_RATIO) as usize;
            bytes.try_reserve_exact(room)?;
            bytes.resize(room, 0);
            let len = lz4_flex::block::decompress_into(self.stored, &mut bytes);
            bytes.truncate(len.map_err(io::Error::other)?);
        } else {
            bytes.extend(self.stored);
        }
        if bytes.len() as u64 != self.len {
            return Err(io::Error::other(format!("it is not {} bytes long, as stated", self.len)));
        }
        Ok(bytes)
    }
}
