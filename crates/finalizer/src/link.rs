//! The inputs and options of one link.

use std::collections::BTreeMap;
use std::path::PathBuf;

use cukiln_formats::arch::Arch;
use cukiln_formats::manifest::{Image, ImageKind, ImageRecord};
use cukiln_formats::module::{Language, Module};
use cukiln_formats::sidecar::{self, DebugInfo, Options};
use cukiln_formats::stage::{Kernel, Lowered, VERSION};

use crate::{Error, Tool};

/// What to link, and how.
#[derive(Clone, Debug)]
pub struct Link {
    /// `sm_` for a cubin, `compute_` for PTX.
    pub arch: Arch,
    /// The inputs, in order.
    pub modules: Vec<Module>,
    /// Combined with each module's `.options` by [`sidecar::strictest`].
    pub options: Options,
    /// The headers of the C++ modules. Their digests go into the provenance.
    pub headers: Vec<PathBuf>,
    /// Where `#include` looks after the source's own folder.
    pub include_dirs: Vec<PathBuf>,
    /// The macros of every C++ module, each as `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
    /// The Rust kernels among the inputs, whose parameters are checked too.
    pub lowered: Option<Lowered>,
    /// The Rust name of each further entry that a warning or error should not call by its symbol.
    pub rust_names: BTreeMap<String, String>,
    /// The SHA-256 of each tool that the caller has hashed already.
    pub tool_digests: BTreeMap<Tool, String>,
    /// Whether ptxas optimises. The differential tester turns it off to tell ptxas's faults from
    /// cukiln's.
    pub optimise: bool,
}

impl Link {
    /// A link with the default options.
    pub fn new(arch: Arch, modules: Vec<Module>) -> Self {
        let (headers, include_dirs, defines, lowered, rust_names, tool_digests) =
            Default::default();
        Self {
            arch,
            modules,
            options: Options::new(),
            headers,
            include_dirs,
            defines,
            lowered,
            rust_names,
            tool_digests,
            optimise: true,
        }
    }

    /// A link of one PTX module, which messages call `name`.
    pub fn of_ptx(arch: Arch, name: &str, ptx: &str) -> Self {
        let (path, language) = (name.into(), Language::Compiled(ImageKind::Ptx));
        Self::new(
            arch,
            vec![Module { path, language, bytes: ptx.into(), sidecars: Default::default() }],
        )
    }

    /// What the packer needs to know of this link's image.
    pub fn record(&self, image: Image) -> ImageRecord {
        let omitted = self.lowered.iter().flat_map(|lowered| &lowered.omitted);
        let kernels = self.rust_kernels().to_vec();
        ImageRecord { version: VERSION, image, kernels, omitted: omitted.cloned().collect() }
    }

    pub(crate) fn rust_kernels(&self) -> &[Kernel] {
        self.lowered.as_ref().map_or(&[], |lowered| &lowered.kernels)
    }

    pub(crate) fn has_rust(&self) -> bool {
        !self.rust_kernels().is_empty() || !self.rust_names.is_empty()
    }

    /// What messages call the kernel with this entry symbol.
    pub(crate) fn kernel_name<'a>(&'a self, entry: &'a str) -> &'a str {
        let lowered = self.rust_kernels().iter().find(|kernel| kernel.entry == entry);
        lowered.map(|kernel| &kernel.name).or(self.rust_names.get(entry)).map_or(entry, |name| name)
    }

    pub(crate) fn no_kernel(&self) -> Error {
        Error::NoKernel(self.modules.iter().map(|module| module.path.clone()).collect(), self.arch)
    }

    /// Beside a debug build of Rust, C++ has only lines: a PTX image can hold one module's DWARF.
    pub(crate) fn options_of_cpp(&self) -> Options {
        let options = self.combined_options();
        let is_beside_debug = self.lowered.as_ref().is_some_and(|it| it.debug);
        if is_beside_debug { options.with_debug_policy(DebugInfo::LineTables) } else { options }
    }

    pub(crate) fn combined_options(&self) -> Options {
        let lowered = self.lowered.iter().map(Lowered::options);
        let recorded = self.modules.iter().filter_map(|module| module.sidecars.options);
        lowered.chain(recorded).fold(self.options, sidecar::strictest)
    }
}
