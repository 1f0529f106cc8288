//! What version 1 wrote must stay readable, and be written the same. Never regenerate `v1/`.

use cukiln_formats::manifest::{ImageRecord, Manifest};
use cukiln_formats::section::{self, SectionError};
use cukiln_formats::stage::{Instances, Lowered};
use cukiln_formats::{bundle, json};
use cukiln_packaging::sidecar;

pub const PTX: &[u8] = include_bytes!("../v1/fill.ptx");
pub const LOWERED: &[u8] = include_bytes!("../v1/fill.lowered.json");
pub const RECORD: &[u8] = include_bytes!("../v1/fill.record.json");
pub const INSTANCES: &[u8] = include_bytes!("../v1/demo.instances.json");
pub const MANIFEST: &[u8] = include_bytes!("../v1/demo.manifest.json");
pub const OXART: &[u8] = include_bytes!("../v1/demo.oxart");
const SECTION: &[u8] = include_bytes!("../v1/demo.section");

#[test]
fn json_files_are_written_as_they_were() {
    fn round_trip<T: serde::Serialize + serde::de::DeserializeOwned>(stored: &[u8]) {
        assert_eq!(json::to_bytes(&json::parse::<T>(stored).unwrap()), stored.trim_ascii_end());
    }
    round_trip::<Lowered>(LOWERED);
    round_trip::<ImageRecord>(RECORD);
    round_trip::<Instances>(INSTANCES);
    round_trip::<Manifest>(MANIFEST);
}

#[test]
fn sidecars_are_written_as_they_were() {
    let dir = tempfile::tempdir().unwrap();
    let module = dir.path().join("fill.ptx");
    let arch = "compute_80".parse().unwrap();
    sidecar::write_for(&module, &json::parse(LOWERED).unwrap(), arch).unwrap();
    let written = |extension| std::fs::read_to_string(module.with_extension(extension)).unwrap();
    assert_eq!(written("kernels"), include_str!("../v1/fill.kernels"));
    assert_eq!(written("options"), include_str!("../v1/fill.options"));
    assert_eq!(written("target"), include_str!("../v1/fill.target"));
}

#[test]
fn a_record_leads_to_its_image() {
    let [record] = &section::records(SECTION).unwrap()[..] else { panic!("one record") };
    assert_eq!(record.manifest, json::parse(MANIFEST).unwrap());
    assert_eq!(record.instances, Some(json::parse(INSTANCES).unwrap()));
    assert_eq!(record.bundle_len, OXART.len());
    assert_eq!(bundle::payload(OXART, &record.manifest.images[0]).unwrap(), PTX);
    let encoded = section::encode(&record.manifest, record.instances.as_ref(), OXART.len());
    assert_eq!(encoded.unwrap(), SECTION);
}

#[test]
fn offsets_count_from_the_section_and_zero_words_are_skipped() {
    let mut second = SECTION.to_vec();
    second[24..32].copy_from_slice(&(-4096i64).to_le_bytes());
    let records = section::records(&[&[0; 8], SECTION, &[0; 16], &second, &[0; 8]].concat());
    let offsets: Vec<_> = records.unwrap().iter().map(|record| record.bundle_offset).collect();
    assert_eq!(offsets, [8 + 24, 8 + SECTION.len() as i64 + 16 + 24 - 4096]);
}

#[test]
fn a_record_of_a_later_version_is_refused_as_such() {
    let mut later = SECTION.to_vec();
    later[8] = 2;
    let error = section::records(&later).unwrap_err();
    assert!(matches!(error, SectionError::Json(0, json::JsonError::Version(2))), "{error}");
}
