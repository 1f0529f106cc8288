use cukiln_formats::bundle::{self, BundleError};
use cukiln_formats::manifest::{ImageKind, ImageRecord, Manifest};
use cukiln_formats::module::{Language, Module};
use cukiln_formats::sidecar::{self, Sidecars};
use cukiln_formats::stage::Instances;
use cukiln_formats::{anchor_symbol, json, section};
use cukiln_packaging::anchor::{self, AnchorError};
use cukiln_packaging::pack::{PackError, pack};
use object::read::archive::ArchiveFile;
use object::{Object, ObjectSection, ObjectSymbol, SymbolScope};

use crate::stored::{INSTANCES, MANIFEST, OXART, PTX, RECORD};

fn image(change: impl FnOnce(&mut ImageRecord)) -> (Vec<u8>, ImageRecord) {
    let mut record = json::parse(RECORD).unwrap();
    change(&mut record);
    (PTX.to_vec(), record)
}

fn late() -> Module {
    Module {
        path: "late.ll".into(),
        language: Language::Compiled(ImageKind::NvvmIr),
        bytes: include_bytes!("../v1/late.ll").to_vec(),
        sidecars: Sidecars {
            arch: Some(sidecar::parse_target(include_bytes!("../v1/late.target")).unwrap().0),
            options: Some(sidecar::parse_options(include_bytes!("../v1/late.options")).unwrap()),
            kernels: Some(sidecar::parse_kernels(include_bytes!("../v1/late.kernels")).unwrap()),
        },
    }
}

/// Which of our sections the crate's object has, once its anchor is seen to be strong and hidden.
fn sections_of(oxart: &[u8], manifest: &Manifest) -> Vec<&'static str> {
    let bytes = anchor::object(oxart, manifest, None).unwrap();
    let file = object::File::parse(&*bytes).unwrap();
    let symbol = file.symbol_by_name(&anchor_symbol(&manifest.name)).unwrap();
    assert!(symbol.is_definition() && !symbol.is_weak() && symbol.scope() == SymbolScope::Linkage);
    let has =
        |name: &&str| file.section_by_name(name).inspect(|it| assert_eq!(it.align(), 8)).is_some();
    [".oxart", ".oxlink", section::NAME].into_iter().filter(has).collect()
}

#[test]
fn a_bundle_is_packed_as_it_was() {
    let (oxart, manifest) = pack("demo", vec![image(|_| {})], &[late()]).unwrap();
    assert_eq!((&*oxart, &manifest), (OXART, &json::parse(MANIFEST).unwrap()));
    assert_eq!(sections_of(&oxart, &manifest), [".oxart", section::NAME]);
}

#[test]
fn nvidias_reader_sees_one_blob_an_arch_and_one_payload_a_shard() {
    let images = vec![
        image(|record| record.image.arch = "compute_90".parse().unwrap()),
        image(|_| {}),
        image(|record| record.image.entries = vec!["other".to_owned()]),
    ];
    let (oxart, _) = pack("demo", images, &[]).unwrap();
    assert_eq!(oxart.len() % 8, 0);
    let blobs = oxide_artifacts::parse_artifact_section(&oxart).unwrap();
    let shapes: Vec<_> =
        blobs.iter().map(|it| (it.target, it.payloads.len(), it.entries.len())).collect();
    assert_eq!(shapes, [("sm_80", 2, 2), ("sm_90", 1, 1)]);
}

#[test]
fn a_crate_with_no_image_gets_no_payload() {
    let all_omitted =
        |record: &mut ImageRecord| (record.image.entries, record.kernels) = (vec![], vec![]);
    let (oxart, mut manifest) = pack("demo", vec![image(all_omitted)], &[]).unwrap();
    assert_eq!(manifest.omitted[&manifest.archs[0]].len(), 1);
    assert_eq!(sections_of(&oxart, &manifest), [".oxlink", section::NAME]);
    manifest.kernels.clear();
    assert_eq!(sections_of(&oxart, &manifest), [".oxlink"]);
}

#[test]
fn inputs_that_do_not_belong_together_are_refused() {
    let swapped = pack("demo", vec![(b"other".to_vec(), image(|_| {}).1)], &[]);
    assert!(matches!(swapped, Err(PackError::Digest(1, _))));
    let twice = pack("demo", vec![image(|_| {}), image(|_| {})], &[]);
    assert!(matches!(twice, Err(PackError::Duplicate(..))));
    let cuda = Module { language: Language::Cuda, ..late() };
    assert!(matches!(pack("demo", vec![], &[cuda]), Err(PackError::NotDeferrable(_))));
    let mut older = late();
    older.sidecars.arch = Some("sm_80".parse().unwrap());
    assert!(matches!(pack("demo", vec![], &[late(), older]), Err(PackError::MixedArchs(..))));

    let manifest: Manifest = json::parse(MANIFEST).unwrap();
    let mut instances: Instances = json::parse(INSTANCES).unwrap();
    instances.kernels.values_mut().for_each(|entry| entry.push('x'));
    let stale = anchor::object(OXART, &manifest, Some(&instances));
    assert!(matches!(stale, Err(AnchorError::UnknownEntry(_))));
    let empty = anchor::object(b"", &manifest, None);
    assert!(matches!(empty, Err(AnchorError::Bundle(BundleError::Missing(_)))));
}

#[test]
fn a_damaged_image_is_not_handed_out() {
    let manifest: Manifest = json::parse(MANIFEST).unwrap();
    let mut oxart = OXART.to_vec();
    oxart[200] ^= 1;
    assert!(matches!(bundle::payload(&oxart, &manifest.images[0]), Err(BundleError::Digest(_))));
}

#[test]
fn records_that_share_their_bytes_are_refused() {
    let (oxart, _) = pack("d", vec![image(|it| it.image.entries.push("x".into()))], &[]).unwrap();
    bundle::blobs(&oxart).unwrap();
    // Point the last entry's symbol at the PTX payload. Its record follows the header, the names and
    // two other records.
    let (mut shared, entry) = (oxart.clone(), 32 + "dsm_80".len() + 2 * 24);
    let start = oxart.windows(PTX.len()).position(|bytes| bytes == PTX).unwrap() as u32;
    shared[entry + 12..][..4].copy_from_slice(&start.to_le_bytes());
    shared[entry + 16..][..2].copy_from_slice(&(PTX.len() as u16).to_le_bytes());
    assert!(bundle::blobs(&shared).unwrap_err().to_string().contains("overlap"));
}

#[test]
fn an_archives_index_leads_to_its_member() {
    // Lengths of both parities, as members are padded to even offsets.
    for (crate_id, member) in [("a-b", &b"odd"[..]), ("a_bc", b"even")] {
        let bytes = anchor::archive(member, crate_id);
        let archive = ArchiveFile::parse(&*bytes).unwrap();
        let symbol = archive.symbols().unwrap().unwrap().next().unwrap().unwrap();
        assert_eq!(symbol.name(), anchor_symbol(crate_id).as_bytes());
        assert_eq!(archive.member(symbol.offset()).unwrap().data(&*bytes).unwrap(), member);
    }
}
