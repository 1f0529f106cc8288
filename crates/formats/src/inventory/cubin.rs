//! Reads a cubin's arch, kernels, parameters and resources.
//!
//! NVIDIA does not document the `.nv.*` sections. The numbers here are checked against the real
//! assembler of each pinned toolkit by the finalizer's tests.

use std::collections::BTreeMap;
use std::str::Utf8Error;

use object::read::elf::{FileHeader, SectionHeader, SectionTable, Sym};
use object::{LittleEndian as LE, elf};

use super::model::{Entry, Inventory, Resources};
use crate::arch::{Arch, ComputeCapability, Variant};

pub(super) type Header = elf::FileHeader64<LE>;

const EM_CUDA: u16 = 190;
const STO_CUDA_ENTRY: u8 = 0x10;
pub(super) const SHT_CUDA_INFO: u32 = 0x7000_0000;

// Attributes of `.nv.info` and `.nv.info.KERNEL`.
const FRAME_SIZE: u8 = 0x11;
const PARAMETER: u8 = 0x17;
const REGISTER_COUNT: u8 = 0x2f;
const LARGE_PARAMETER: u8 = 0x45;
const ANNOTATIONS: u8 = 0x55;
const SPILL_ANNOTATION: u32 = 1;
// An attribute of `.nv.compat`.
const ARCH_SPECIFIC: u8 = 0x09;

/// Bytes that are no sound cubin.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum CubinError {
    /// They are another kind of file.
    #[error("it is not a 64-bit CUDA ELF file")]
    NotCuda,
    /// The ELF structure is damaged.
    #[error(transparent)]
    Elf(#[from] object::read::Error),
    /// A kernel's symbol is not UTF-8.
    #[error(transparent)]
    Name(#[from] Utf8Error),
    /// The symbol table is missing or empty.
    #[error("it has no symbol table")]
    NoSymbols,
    /// Its names and `.nv.info` sections add up to more than the file holds.
    #[error("its tables overlap")]
    Overlap,
    /// `EI_ABIVERSION` is not that of CUDA 12 or 13.
    #[error("it has the unknown CUDA ELF ABI {0}")]
    UnknownAbi(u8),
    /// A section ends within an attribute.
    #[error("an attribute is cut short")]
    TruncatedAttribute,
    /// A parameter's attribute lacks its ordinal or size.
    #[error("a parameter is cut")]
    TruncatedParameter,
}

/// Whether `bytes` start like a cubin.
pub fn is_cubin(bytes: &[u8]) -> bool {
    Header::parse(bytes).is_ok_and(|header| header.e_machine(LE) == EM_CUDA)
}

pub(super) fn inventory(bytes: &[u8]) -> Result<Inventory, CubinError> {
    if !is_cubin(bytes) {
        return Err(CubinError::NotCuda);
    }
    // `e_version` goes unchecked: CUDA 12 stores its release there.
    let header = Header::parse(bytes)?;
    header.program_headers(LE, bytes)?;
    let sections = header.sections(LE, bytes)?;
    let symbols = sections.symbols(LE, bytes, elf::SHT_SYMTAB)?;
    if symbols.is_empty() {
        return Err(CubinError::NoSymbols);
    }
    // Tables may point many times at the same bytes. This keeps what is read, and so what is
    // allocated, within the size of the file.
    let mut unread = bytes.len();
    let mut spend = |len| {
        unread = unread.checked_sub(len).ok_or(CubinError::Overlap)?;
        Ok::<_, CubinError>(())
    };

    // `sizes` is keyed by a symbol's index and an attribute; the others by the index of the kernel's
    // `.text` section.
    let mut sizes = BTreeMap::new();
    let mut kernel_info = BTreeMap::new();
    let mut shared_bytes = BTreeMap::new();
    for section in sections.iter() {
        let name = sections.section_name(LE, section)?;
        let owner = section.sh_info(LE) as usize;
        if name.starts_with(b".nv.shared.") {
            shared_bytes.insert(owner, section.sh_size(LE));
        } else if section.sh_type(LE) == SHT_CUDA_INFO && name.starts_with(b".nv.info.") {
            kernel_info.insert(owner, section.data(LE, bytes)?);
        } else if name == b".nv.info" {
            let data = section.data(LE, bytes)?;
            spend(data.len())?;
            for (attribute, value) in attributes(data)? {
                if let (Some(symbol), Some(number)) = (word(value, 0), word(value, 1)) {
                    sizes.insert((symbol as usize, attribute), number);
                }
            }
        }
    }

    let mut entries = BTreeMap::new();
    for (index, symbol) in symbols.enumerate() {
        if symbol.st_type() != elf::STT_FUNC || symbol.st_other() & STO_CUDA_ENTRY == 0 {
            continue;
        }
        let Some(code_index) = symbols.symbol_section(LE, symbol, index)? else { continue };
        let name = str::from_utf8(symbols.symbol_name(LE, symbol)?)?;
        let info = kernel_info.get(&code_index.0).copied().unwrap_or_default();
        spend(name.len() + info.len())?;
        let info = attributes(info)?;
        let code = sections.section(code_index)?;
        let (start, len) = (code.sh_offset(LE) as usize, code.data(LE, bytes)?.len());
        let size = |attribute| sizes.get(&(index.0, attribute)).copied().unwrap_or(0);
        let resources = Resources {
            registers: size(REGISTER_COUNT),
            shared_bytes: shared_bytes.get(&code_index.0).copied().unwrap_or(0),
            stack_bytes: size(FRAME_SIZE),
            spills: spill_offsets(&info).count() as u32,
        };
        let code = if len == 0 { 0..0 } else { start..start + len };
        let weak = symbol.st_bind() == elf::STB_WEAK;
        let entry =
            Entry { parameters: parameters(&info)?, weak, code, resources: Some(resources) };
        entries.insert(name.to_owned(), entry);
    }
    let relocatable = header.e_type(LE) == elf::ET_REL;
    Ok(Inventory { arch: arch(header, &sections, bytes)?, relocatable, entries })
}

pub(super) fn arch(
    header: &Header,
    sections: &SectionTable<Header>,
    bytes: &[u8],
) -> Result<Arch, CubinError> {
    let flags = header.e_flags(LE);
    // CUDA 12 writes ABI 7 below sm_100. CUDA 13 moved the `a` suffix to `.nv.compat`.
    let (number, mut specific) = match header.e_ident.abi_version {
        7 => (flags & 0xff, flags & 0x800 != 0),
        8 => (flags >> 8 & 0xff, flags & 0x8 != 0),
        other => return Err(CubinError::UnknownAbi(other)),
    };
    if let Some((_, compat)) = sections.section_by_name(LE, b".nv.compat") {
        specific |= attributes(compat.data(LE, bytes)?)?.contains(&(ARCH_SPECIFIC, &[1, 0]));
    }
    let variant = if specific { Variant::Specific } else { Variant::Portable };
    Ok(Arch { variant, ..Arch::real(ComputeCapability::from_number(number)) })
}

/// The number and value of each attribute in a `.nv.info` section. A four-byte head ends in the
/// value itself, or for format 4 (`EIFMT_SVAL`) in the length of the value that follows.
pub(super) fn attributes(mut data: &[u8]) -> Result<Vec<(u8, &[u8])>, CubinError> {
    const CUT: CubinError = CubinError::TruncatedAttribute;
    let mut attributes = Vec::new();
    while !data.is_empty() {
        let head = data.split_off(..4).ok_or(CUT)?;
        let value = match head[0] {
            4 => data.split_off(..u16::from_le_bytes([head[2], head[3]]).into()).ok_or(CUT)?,
            _ => &head[2..],
        };
        attributes.push((head[1], value));
    }
    Ok(attributes)
}

fn word(value: &[u8], index: usize) -> Option<u32> {
    value.as_chunks().0.get(index).copied().map(u32::from_le_bytes)
}

fn parameters(info: &[(u8, &[u8])]) -> Result<Vec<u32>, CubinError> {
    let mut by_ordinal = BTreeMap::new();
    for &(attribute, value) in info {
        if let PARAMETER | LARGE_PARAMETER = attribute {
            let (place, packed) =
                word(value, 1).zip(word(value, 2)).ok_or(CubinError::TruncatedParameter)?;
            let size = if attribute == PARAMETER { packed >> 18 } else { packed & 0xffff };
            by_ordinal.insert(place & 0xffff, size);
        }
    }
    Ok(by_ordinal.into_values().collect())
}

/// Where each instruction that spills or refills a register lies in its kernel's section.
pub(super) fn spill_offsets(info: &[(u8, &[u8])]) -> impl Iterator<Item = u32> {
    let annotations = info.iter().filter(|(attribute, _)| *attribute == ANNOTATIONS);
    let pairs = annotations.flat_map(|(_, value)| value.chunks_exact(8));
    pairs.filter(|pair| word(pair, 0) == Some(SPILL_ANNOTATION)).filter_map(|pair| word(pair, 1))
}
