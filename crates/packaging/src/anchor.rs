//! Writes the ELF object that carries a crate's bundle into a program.

use cukiln_formats::anchor_symbol;
use cukiln_formats::bundle::{self, BundleError};
use cukiln_formats::manifest::Manifest;
use cukiln_formats::section::{self, SectionError};
use cukiln_formats::stage::Instances;
use object::write::{Object, Relocation, SectionId, Symbol, SymbolSection};
use object::{
    Architecture, BinaryFormat, Endianness, FileFlags, RelocationFlags, SectionFlags, SectionKind,
    SymbolFlags, SymbolKind, SymbolScope, elf,
};

const SHF_GNU_RETAIN: u64 = 0x20_0000;
const ANCHOR_ONLY_SECTION: &str = ".oxlink";

/// The host's machine, and its 64-bit PC-relative relocation.
const HOST: (Architecture, u32) = if cfg!(target_arch = "aarch64") {
    (Architecture::Aarch64, elf::R_AARCH64_PREL64)
} else {
    (Architecture::X86_64, elf::R_X86_64_PC64)
};

/// Why the anchor object cannot be made.
#[derive(Debug, thiserror::Error)]
pub enum AnchorError {
    /// The bundle does not match the manifest.
    #[error(transparent)]
    Bundle(#[from] BundleError),
    /// An instance names a kernel that the manifest lacks.
    #[error("the instances name the kernel {0}, which is in none of the shards that were packed")]
    UnknownEntry(String),
    /// The record cannot be written.
    #[error(transparent)]
    Section(#[from] SectionError),
    /// The object cannot be written.
    #[error("cannot write the object: {0}")]
    Object(#[from] object::write::Error),
}

/// The object that defines the anchor of the crate that `manifest` names.
///
/// For a crate with no kernel, the object holds only the anchor symbol.
pub fn object(
    oxart: &[u8],
    manifest: &Manifest,
    instances: Option<&Instances>,
) -> Result<Vec<u8>, AnchorError> {
    check_inputs(oxart, manifest, instances)?;
    let mut object = Object::new(BinaryFormat::Elf, HOST.0, Endianness::Little);
    // GNU ld honours SHF_GNU_RETAIN only in objects of this ABI.
    object.flags = FileFlags::Elf { os_abi: elf::ELFOSABI_GNU, abi_version: 0, e_flags: 0 };
    // Without this note GNU ld makes the program's stack executable.
    object.add_section(Vec::new(), b".note.GNU-stack".to_vec(), SectionKind::Other);

    let home = if oxart.is_empty() {
        add_retained(&mut object, ANCHOR_ONLY_SECTION, vec![0])
    } else {
        add_retained(&mut object, bundle::SECTION_NAME, oxart.to_vec())
    };
    object.add_symbol(Symbol {
        name: anchor_symbol(&manifest.name).into_bytes(),
        value: 0,
        size: 0,
        kind: SymbolKind::Data,
        scope: SymbolScope::Linkage,
        weak: false,
        section: SymbolSection::Section(home),
        flags: SymbolFlags::None,
    });

    if !oxart.is_empty() || !manifest.kernels.is_empty() {
        let record = section::encode(manifest, instances, oxart.len())?;
        let records = add_retained(&mut object, section::NAME, record);
        let relocation = Relocation {
            offset: section::DISTANCE_OFFSET as u64,
            symbol: object.section_symbol(home),
            addend: 0,
            flags: RelocationFlags::Elf { r_type: HOST.1 },
        };
        object.add_relocation(records, relocation)?;
    }
    Ok(object.write()?)
}

/// A static library whose one member is `object`, with an index that names the crate's anchor.
pub fn archive(object: &[u8], crate_id: &str) -> Vec<u8> {
    const MAGIC: &[u8] = b"!<arch>\n";
    const HEADER_LEN: usize = 60;
    let member = |name: &str, data: &[u8]| {
        let header = format!("{name:16}{:<12}{:<6}{:<6}{:<8}{:<10}`\n", 0, 0, 0, 644, data.len());
        [header.as_bytes(), data, &b"\n"[..data.len() % 2]].concat()
    };
    let symbol = anchor_symbol(crate_id) + "\0";
    let offset = MAGIC.len() + HEADER_LEN + (8 + symbol.len()).next_multiple_of(2);
    let index = [&1u32.to_be_bytes(), &(offset as u32).to_be_bytes(), symbol.as_bytes()].concat();
    [MAGIC, &member("/", &index), &member("cukiln.o/", object)].concat()
}

fn check_inputs(
    oxart: &[u8],
    manifest: &Manifest,
    instances: Option<&Instances>,
) -> Result<(), AnchorError> {
    let blobs = bundle::blobs(oxart)?;
    let images = manifest.images.iter().map(|image| (&image.payload, &image.digest));
    let deferred = manifest.deferred.iter().map(|module| (&module.payload, &module.digest));
    for (name, digest) in images.chain(deferred) {
        bundle::find(&blobs, name, digest)?;
    }
    for entry in instances.iter().flat_map(|instances| instances.kernels.values()) {
        if manifest.kernel(entry).is_none() {
            return Err(AnchorError::UnknownEntry(entry.clone()));
        }
    }
    Ok(())
}

/// Adds a read-only section that outlives `--gc-sections`.
///
/// Blobs and records are multiples of 8 long, so at this alignment the linker adds no padding,
/// which `.oxart` readers would take for damage.
fn add_retained(object: &mut Object<'_>, name: &str, data: Vec<u8>) -> SectionId {
    let id = object.add_section(Vec::new(), name.into(), SectionKind::ReadOnlyData);
    let section = object.section_mut(id);
    section.set_data(data, 8);
    section.flags = SectionFlags::Elf { sh_flags: u64::from(elf::SHF_ALLOC) | SHF_GNU_RETAIN };
    id
}
