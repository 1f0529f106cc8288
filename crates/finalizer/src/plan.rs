//! The options of each step, and the steps from compiled modules to one image.

use std::collections::BTreeMap;
use std::path::Path;

use cukiln_formats::arch::Arch;
use cukiln_formats::manifest::ImageKind;
use cukiln_formats::sidecar::{DebugInfo, Options};
use cukiln_formats::{files, ptx};

use crate::nvidia::{self, Input, JitLink};
use crate::{Error, Tool, Toolkit};

const JOINED: &str = "the joined PTX";

/// One link of modules that are no longer C++.
pub struct Plan<'a> {
    pub arch: Arch,
    pub options: Options,
    pub inputs: Vec<Input<'a>>,
}

/// What NVRTC is told, apart from where headers are.
pub fn nvrtc_options(arch: Arch, options: Options) -> Vec<String> {
    let mut list = vec![
        format!("-arch={}", arch.to_virtual()),
        // Keeps the device functions that only another module calls.
        "-rdc=true".to_owned(),
        format!("-fmad={}", options.fma_contraction_enabled()),
    ];
    list.extend(debug_option(options, "-G"));
    list
}

fn debug_option(options: Options, full: &str) -> Option<String> {
    match options.debug_policy() {
        DebugInfo::None => None,
        DebugInfo::LineTables => Some("-lineinfo".to_owned()),
        DebugInfo::Full => Some(full.to_owned()),
    }
}

fn is_ir(input: &Input<'_>) -> bool {
    matches!(input.kind, ImageKind::NvvmIr | ImageKind::LtoIr)
}

fn is_ptx(input: &Input<'_>) -> bool {
    input.kind == ImageKind::Ptx
}

fn generated<'a>(name: &'a str, bytes: &'a [u8]) -> Input<'a> {
    Input { name: Path::new(name), kind: ImageKind::Ptx, bytes }
}

fn join(texts: &[Input<'_>]) -> Result<Vec<u8>, Error> {
    ptx::merge(&texts.iter().map(|input| input.bytes).collect::<Vec<_>>()).map_err(Error::Merge)
}

impl Plan<'_> {
    /// Each tool that [`Self::run`] calls, and its options.
    pub fn steps(&self) -> BTreeMap<Tool, Vec<String>> {
        let mut steps = BTreeMap::from([(Tool::NvJitLink, self.link_options(&self.inputs))]);
        if self.inputs.iter().any(|input| input.kind == ImageKind::NvvmIr) {
            steps.extend([(Tool::Nvvm, self.nvvm_options()), (Tool::Libdevice, Vec::new())]);
        }
        steps
    }

    /// The image, which is yet to be checked.
    pub fn run(&self, toolkit: &Toolkit) -> Result<Vec<u8>, Error> {
        let linker = JitLink::open(&toolkit.locate(Tool::NvJitLink)?)?;
        let compiled = self.inputs.iter().map(|input| self.compile_ir(toolkit, input));
        let compiled: Vec<_> = compiled.collect::<Result<_, _>>()?;
        let inputs = self.inputs.iter().zip(&compiled).map(|(&input, lto_ir)| match lto_ir {
            Some(bytes) => Input { kind: ImageKind::LtoIr, bytes, ..input },
            None => input,
        });
        let inputs: Vec<_> = inputs.collect();
        let image = if self.arch.is_virtual {
            self.link_to_ptx(&linker, &inputs)
        } else {
            self.link_to_cubin(&linker, &inputs)
        };
        let is_mixed = inputs.iter().any(is_ir) && !inputs.iter().all(is_ir);
        let note = "note: IR loses a function that only PTX, C++ or a cubin calls, \
                    unless `@llvm.used` lists it";
        image.map_err(|error| if is_mixed { with_note(error, note) } else { error })
    }

    /// Between modules, nvJitLink reports success even where a symbol is defined twice or a call
    /// does not match its callee. Within one module the assembler refuses both, so PTX is joined.
    fn link_to_cubin(&self, linker: &JitLink, inputs: &[Input<'_>]) -> Result<Vec<u8>, Error> {
        let options = self.link_options(inputs);
        let (texts, others): (Vec<_>, Vec<_>) = inputs.iter().copied().partition(is_ptx);
        let has_dwarf = self.options.debug_policy() == DebugInfo::Full;
        if texts.len() < 2 || has_dwarf {
            return linker.link(&options, inputs);
        }
        let joined = join(&texts)?;
        let all = [&[generated(JOINED, &joined)], &others[..]].concat();
        // Where the modules fail apart too, that message names the user's files and lines.
        linker.link(&options, &all).or_else(|error| linker.link(&options, inputs).and(Err(error)))
    }

    fn compile_ir(&self, toolkit: &Toolkit, input: &Input<'_>) -> Result<Option<Vec<u8>>, Error> {
        if input.kind != ImageKind::NvvmIr {
            return Ok(None);
        }
        let nvvm = toolkit.locate(Tool::Nvvm)?;
        let libdevice = files::read(toolkit.locate(Tool::Libdevice)?)?;
        let lto_ir = nvidia::compile_ir(&nvvm, &libdevice, input.bytes, &self.nvvm_options());
        lto_ir.map(Some).map_err(|error| with_note(error, &format!("in {}", input.name.display())))
    }

    /// nvJitLink gives PTX only for LTO IR, so that is linked first and then joined with the PTX.
    fn link_to_ptx(&self, linker: &JitLink, inputs: &[Input<'_>]) -> Result<Vec<u8>, Error> {
        let (ir, mut texts): (Vec<_>, Vec<_>) = inputs.iter().copied().partition(is_ir);
        let options = [self.link_options(&ir), vec!["-ptx".to_owned()]].concat();
        let linked = (!ir.is_empty()).then(|| linker.link(&options, &ir)).transpose()?;
        texts.extend(linked.as_deref().map(|bytes| generated("the PTX of the IR", bytes)));

        let joined = (texts.len() > 1).then(|| join(&texts)).transpose()?;
        let module = joined.as_deref().map_or(texts[0], |bytes| generated(JOINED, bytes));
        // The driver would otherwise be the first to assemble it, on a user's machine.
        linker.link(&self.link_options(&[module]), &[module])?;
        Ok(module.bytes.to_vec())
    }

    fn fma_option(&self) -> String {
        format!("-fma={}", u8::from(self.options.fma_contraction_enabled()))
    }

    fn nvvm_options(&self) -> Vec<String> {
        let arch = self.arch.to_virtual();
        let mut list = vec![format!("-arch={arch}"), "-gen-lto".to_owned(), self.fma_option()];
        if self.options.debug_policy() == DebugInfo::Full {
            list.extend(["-g", "-opt=0"].map(String::from));
        }
        list
    }

    /// Never `-kernels-used`: it lets the link drop the kernels that it does not list.
    fn link_options(&self, inputs: &[Input<'_>]) -> Vec<String> {
        let mut list = vec![format!("-arch={}", self.arch.to_real())];
        if inputs.iter().any(is_ir) {
            list.extend(["-lto".to_owned(), self.fma_option()]);
        }
        // `-fma=0` does not reach PTX input, whose plain `mul` and `add` the assembler would fuse.
        if inputs.iter().any(is_ptx) && !self.options.fma_contraction_enabled() {
            list.push("-Xptxas=--fmad=false".to_owned());
        }
        list.extend(debug_option(self.options, "-g"));
        list
    }
}

fn with_note(mut error: Error, note: &str) -> Error {
    if let Error::ToolFailed { log, .. } = &mut error {
        *log = format!("{log}\n{note}");
    }
    error
}
