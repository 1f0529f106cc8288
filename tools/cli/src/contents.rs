//! Finds the device code in a binary, library, object, bundle, fatbin, cubin or PTX file.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use cukiln_formats::bundle::{self, Blob};
use cukiln_formats::descriptor::KernelDescriptor;
use cukiln_formats::digest::blake3_hex;
use cukiln_formats::fatbin::{Fatbin, is_fatbin};
use cukiln_formats::inventory::{Inventory, is_cubin};
use cukiln_formats::manifest::{Deferred, Image, ImageKind, Manifest, Provenance};
use cukiln_formats::section::{self, Record};
use cukiln_formats::sidecar::{self, Options, Sidecars};
use cukiln_formats::stage::{Instances, VERSION};
use cukiln_formats::text::strip_bom;
use cukiln_io::files;
use cukiln_io::sidecars;
use object::read::archive::ArchiveFile;
use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectKind, ObjectSection, SectionKind};

use crate::Result;

const OXART_MAGIC: &[u8] = b"OXIDEART";

/// The device code in one file.
#[derive(Default)]
pub struct Contents<'a> {
    /// One for each crate.
    pub bundles: Vec<Bundle<'a>>,
    /// The kernel instances that its host code can launch. Empty for a file that is not linked.
    pub descriptors: Vec<KernelDescriptor>,
}

/// One crate's device code.
pub struct Bundle<'a> {
    /// The kernels and images that it should hold.
    pub manifest: Manifest,
    /// Whether the file held the manifest. If not, it was reconstructed from the images.
    pub has_manifest: bool,
    /// The ids of its Rust kernels and globals.
    pub instances: Option<Instances>,
    /// The payloads that it really holds, by name. No digest has been checked.
    pub payloads: BTreeMap<String, Cow<'a, [u8]>>,
}

impl<'a> Contents<'a> {
    /// What is in `bytes`, which were read from `path`.
    ///
    /// A bundle's `.manifest.json` and a loose image's sidecars are used where they lie beside it.
    pub fn read(path: &Path, bytes: &'a [u8]) -> Result<Self> {
        let read = || -> Result<Self> {
            let manifest_path = path.with_extension("manifest.json");
            if (bytes.is_empty() || bytes.starts_with(OXART_MAGIC))
                && let Some(manifest) = files::if_present(files::read_json(&manifest_path))?
            {
                let bundles = vec![Bundle::described(manifest, None, &bundle::blobs(bytes)?)];
                return Ok(Self { bundles, descriptors: Vec::new() });
            }
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if is_fatbin(bytes) {
                return Self::fatbin(&name, bytes, &sidecars::read(path)?);
            }
            let Some(kind) = loose_kind(bytes) else { return Self::parse(bytes) };
            Self::loose(&name, kind, bytes, &sidecars::read(path)?)
        };
        read().map_err(|error| format!("{}: {error}", path.display()).into())
    }

    /// What is in a binary, library, object or bundle.
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let mut contents = Self::default();
        if bytes.starts_with(OXART_MAGIC) {
            contents.add_foreign(&bundle::blobs(bytes)?)?;
        } else if bytes.starts_with(&object::archive::MAGIC) {
            for member in ArchiveFile::parse(bytes)?.members() {
                let member = member?.data(bytes)?;
                if member.starts_with(&object::elf::ELFMAG) {
                    contents.add_elf(member)?;
                }
            }
        } else if bytes.starts_with(&object::elf::ELFMAG) {
            contents.add_elf(bytes)?;
        } else {
            return Err(
                "it is not a binary, library, object, bundle, fatbin, cubin or PTX file".into()
            );
        }
        contents.bundles.sort_by(|a, b| a.manifest.name.cmp(&b.manifest.name));
        Ok(contents)
    }

    fn loose(name: &str, kind: ImageKind, bytes: &'a [u8], sidecars: &Sidecars) -> Result<Self> {
        let mut bundle = Bundle::undescribed(name);
        let options = sidecars.options.unwrap_or_default();
        bundle.add_image(name, kind, bytes.into(), sidecars.kernels.clone(), options)?;
        Ok(Self { bundles: vec![bundle], descriptors: Vec::new() })
    }

    fn fatbin(name: &str, bytes: &[u8], sidecars: &Sidecars) -> Result<Self> {
        let fatbin = Fatbin::parse(bytes)?;
        if fatbin.images.is_empty() {
            return Err(format!("it has no cubin or PTX; it has {}", fatbin.contents()).into());
        }
        let mut bundle = Bundle::undescribed(name);
        let options = sidecars.options.unwrap_or_default();
        for (index, image) in fatbin.images.iter().enumerate() {
            let kind = ImageKind::of(image.arch);
            let name = format!("{}.{index}.{}", image.arch, kind.extension());
            bundle.add_image(
                &name,
                kind,
                image.bytes()?.into(),
                sidecars.kernels.clone(),
                options,
            )?;
        }
        Ok(Self { bundles: vec![bundle], descriptors: Vec::new() })
    }

    fn add_elf(&mut self, bytes: &'a [u8]) -> Result {
        let file = ElfFile64::<Endianness>::parse(bytes)?;
        let linked = file.kind() != ObjectKind::Relocatable;
        let find = |name| -> Result<_> {
            let Some(section) = file.section_by_name(name) else { return Ok((0, &[][..])) };
            Ok((section.address(), section.data()?))
        };
        let (oxart_address, oxart) = find(bundle::SECTION_NAME)?;
        let (records_address, records) = find(section::NAME)?;
        let mut unclaimed = bundle::blobs(oxart)?;

        for Record { manifest, instances, bundle_offset, bundle_len } in section::records(records)?
        {
            let mut blobs: Vec<_> =
                unclaimed.extract_if(.., |it| it.name == manifest.name).collect();
            if linked && bundle_len > 0 {
                // Follow the record's offset as the run-time loader will, so that a bad link shows
                // here.
                let address = records_address.wrapping_add_signed(bundle_offset);
                let own = oxart.get(address.wrapping_sub(oxart_address) as usize..);
                let own = own.and_then(|rest| rest.get(..bundle_len));
                let lost = || format!("the link lost the bundle of {}", manifest.name);
                blobs = bundle::blobs(own.ok_or_else(lost)?)?;
            }
            self.bundles.push(Bundle::described(manifest, instances, &blobs));
        }
        self.add_foreign(&unclaimed)?;

        for section in file.sections().filter(|_| linked) {
            let is_ours = [bundle::SECTION_NAME, section::NAME].contains(&section.name()?);
            if !is_ours && matches!(section.kind(), SectionKind::Data | SectionKind::ReadOnlyData) {
                self.descriptors.extend(KernelDescriptor::scan(section.data()?));
            }
        }
        self.descriptors.sort_by(|a, b| (&a.path, a.id).cmp(&(&b.path, b.id)));
        self.descriptors.dedup();
        Ok(())
    }

    /// Adds blobs that come with no manifest, such as cuda-oxide's.
    fn add_foreign(&mut self, blobs: &[Blob<'a>]) -> Result {
        for blob in blobs {
            if self.bundles.last().is_none_or(|it| it.has_manifest || it.manifest.name != blob.name)
            {
                self.bundles.push(Bundle::undescribed(blob.name));
            }
            let last = self.bundles.len() - 1;
            self.bundles[last].add_blob(blob)?;
        }
        Ok(())
    }
}

fn loose_kind(bytes: &[u8]) -> Option<ImageKind> {
    let text = strip_bom(bytes).trim_ascii_start();
    let is_ptx = [&b".version"[..], b"//", b"/*"].iter().any(|start| text.starts_with(start));
    is_cubin(bytes).then_some(ImageKind::Cubin).or(is_ptx.then_some(ImageKind::Ptx))
}

impl<'a> Bundle<'a> {
    /// An entry's Rust name, or else its symbol.
    pub fn kernel_name<'s>(&'s self, entry: &'s str) -> &'s str {
        self.manifest.kernel(entry).map_or(entry, |kernel| &kernel.name)
    }

    /// Every kernel's entry, whether or not any image has it.
    pub fn entries(&self) -> BTreeSet<&str> {
        let Manifest { kernels, images, deferred, .. } = &self.manifest;
        (kernels.iter().map(|kernel| &kernel.entry))
            .chain(images.iter().flat_map(|image| &image.entries))
            .chain(deferred.iter().flat_map(|module| &module.entries))
            .map(String::as_str)
            .collect()
    }

    /// The bytes of a payload.
    pub fn payload(&self, name: &str) -> Result<&[u8]> {
        let missing = || bundle::BundleError::Missing(name.to_owned()).into();
        self.payloads.get(name).map(|bytes| &**bytes).ok_or_else(missing)
    }

    /// What an image really holds.
    pub fn inventory(&self, image: &Image) -> Result<Inventory> {
        Ok(Inventory::read(image.kind, self.payload(&image.payload)?)?)
    }

    fn described(manifest: Manifest, instances: Option<Instances>, blobs: &[Blob<'a>]) -> Self {
        let payloads = blobs.iter().flat_map(|blob| &blob.payloads);
        let payloads =
            payloads.map(|payload| (payload.name.to_owned(), payload.bytes.into())).collect();
        Self { manifest, has_manifest: true, instances, payloads }
    }

    fn undescribed(name: &str) -> Self {
        let (archs, kernels, omitted, images, deferred) = Default::default();
        let name = name.to_owned();
        let manifest =
            Manifest { version: VERSION, name, archs, kernels, omitted, images, deferred };
        Self { manifest, has_manifest: false, instances: None, payloads: BTreeMap::new() }
    }

    fn add_blob(&mut self, blob: &Blob<'a>) -> Result {
        let mut counts = HashMap::<_, usize>::new();
        blob.payloads.iter().for_each(|payload| *counts.entry(payload.kind).or_default() += 1);
        for payload in &blob.payloads {
            let kind = ImageKind::from(payload.kind);
            let mut name = payload.name.to_owned();
            if self.payloads.contains_key(&name) {
                name = format!("{}.{name}", self.payloads.len());
            }
            // With several payloads of one kind, only a manifest could say which entries belong to
            // which.
            let is_whole = counts[&payload.kind] == 1;
            let entries: Option<BTreeSet<_>> =
                is_whole.then(|| bundle::kernel_entries(blob).map(String::from).collect());
            if let ImageKind::Cubin | ImageKind::Ptx = kind {
                self.add_image(&name, kind, payload.bytes.into(), entries, blob.compile_options)?;
            } else {
                self.payloads.insert(name.clone(), payload.bytes.into());
                self.manifest.deferred.push(Deferred {
                    arch: blob.target.parse().ok(),
                    kind,
                    payload: name,
                    entries: entries.into_iter().flatten().collect(),
                    digest: blake3_hex(payload.bytes),
                });
            }
        }
        Ok(())
    }

    fn add_image(
        &mut self,
        name: &str,
        kind: ImageKind,
        bytes: Cow<'a, [u8]>,
        expected: Option<BTreeSet<String>>,
        options: Options,
    ) -> Result {
        let Inventory { arch, entries, .. } = Inventory::read(kind, &bytes)?;
        let mut names = expected.unwrap_or_default();
        names.extend(entries.keys().cloned());
        if let Err(place) = self.manifest.archs.binary_search(&arch) {
            self.manifest.archs.insert(place, arch);
        }
        let digest = blake3_hex(&bytes);
        self.payloads.insert(name.to_owned(), bytes);
        self.manifest.images.push(Image {
            loading: Default::default(),
            arch,
            kind,
            payload: name.to_owned(),
            entries: names.into_iter().collect(),
            parameters: entries.into_iter().map(|(name, entry)| (name, entry.parameters)).collect(),
            digest,
            fma: options.fma_contraction_enabled(),
            line_info: sidecar::has_line_info(options),
            provenance: Provenance::default(),
        });
        Ok(())
    }
}
