//! The options of each step, and the steps from compiled modules to one image.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use cukiln_formats::arch::Arch;
use cukiln_formats::manifest::ImageKind;
use cukiln_formats::ptx;
use cukiln_formats::ptx::Program;
use cukiln_formats::sidecar::{DebugInfo, Options};
use cukiln_io::files;

use crate::diagnostics::KernelRemark;
use crate::nvidia::{self, Input, JitLink, Output};
use crate::{Error, Link, Tool, Toolkit, alignment, diagnostics, stack};

const JOINED: &str = "the joined PTX";

/// How the linker and the assembler start to name an undefined function of the device runtime.
const DEVICE_RUNTIME: [&str; 3] = ["reference to 'cuda", "extern function 'cuda", "'__cudaCDP"];

/// The PTX ISA of CUDA 13.0, whose driver runs the cubins of every 13.x but refuses newer PTX.
const DRIVER_PTX_VERSION: (u32, u32) = (9, 0);

/// The steps of one link, after any CUDA C++ has been compiled to PTX.
pub struct Plan<'a> {
    pub arch: Arch,
    pub inputs: Vec<Input<'a>>,
    options: Options,
    optimise: bool,
    /// Whether the log must give each function's stack frame.
    verbose: bool,
    /// The path of ptxas, if it can assemble the inputs as a whole program. Otherwise nvJitLink
    /// links them.
    ptxas: Option<PathBuf>,
}

/// The option for debug info, of a tool that calls the fullest `full`.
pub fn debug_option(options: Options, full: &str) -> Option<String> {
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

/// `inputs`, with the IR modules replaced by `of_ir`, the PTX that they were linked to.
fn without_ir<'a>(
    inputs: &[Input<'a>],
    of_ir: &'a Option<Output>,
) -> impl Iterator<Item = Input<'a>> {
    let of_ir = of_ir.iter().map(|output| generated("the PTX of the IR", &output.bytes));
    inputs.iter().copied().filter(|input| !is_ir(input)).chain(of_ir)
}

fn program<'a>(inputs: &[Input<'a>]) -> Result<Program<'a>, Error> {
    let texts = inputs.iter().filter(|input| is_ptx(input));
    Program::parse(texts.map(|input| ptx::trim(input.bytes)))
        .map_err(|error| Error::Merge(error.into()))
}

fn join(texts: &[Input<'_>]) -> Result<Vec<u8>, Error> {
    ptx::merge(&texts.iter().map(|input| input.bytes).collect::<Vec<_>>()).map_err(Error::Merge)
}

/// Hands `texts` to `step`, joined if there are several.
fn as_one_module(
    texts: &[Input<'_>],
    step: impl FnOnce(Input<'_>) -> Result<Output, Error>,
) -> Result<Output, Error> {
    if let [only] = texts {
        return step(*only);
    }
    step(generated(JOINED, &join(texts)?))
}

/// The PTX to embed for the driver's JIT compiler. It is assembled once here, so that an error shows
/// at build time and not on a user's machine.
///
/// NVRTC and nvJitLink write their own release's `.version` whatever the module uses, which an older
/// driver refuses. ptxas checks each instruction against `.version`, so assembling with a lower one
/// shows whether that is enough.
fn for_driver(
    module: Input<'_>,
    assemble: impl Fn(Input<'_>) -> Result<Output, Error>,
) -> Result<Output, Error> {
    let Some((older, (major, minor))) = ptx::with_version(module.bytes, DRIVER_PTX_VERSION) else {
        return Ok(Output { bytes: module.bytes.to_vec(), ..assemble(module)? });
    };
    let refusal = match assemble(Input { bytes: &older, ..module }) {
        Ok(Output { log, .. }) => return Ok(Output { bytes: older, log }),
        Err(Error::ToolFailed { log, .. }) => log,
        Err(error) => return Err(error),
    };
    let reason = refusal.lines().find_map(|line| Some(line.split_once(" : ")?.1));
    let log = format!(
        "{}\nthe PTX needs a driver that knows PTX ISA {major}.{minor}, as that of CUDA 13.0 does not: {}",
        assemble(module)?.log,
        reason.unwrap_or("it does not assemble as ISA 9.0")
    );
    Ok(Output { bytes: module.bytes.to_vec(), log })
}

impl<'a> Plan<'a> {
    /// `ptxas` is used only where the inputs are PTX that needs no link.
    pub fn new(
        link: &Link,
        options: Options,
        inputs: Vec<Input<'a>>,
        ptxas: Option<PathBuf>,
    ) -> Self {
        let (optimise, verbose) = (link.optimise, stack::needs_frames(link));
        let plan = Self { arch: link.arch, options, optimise, verbose, inputs, ptxas: None };
        let is_whole = || {
            plan.inputs.iter().all(is_ptx)
                && (plan.inputs.len() == 1 || plan.arch.is_virtual || !plan.has_dwarf())
                && program(&plan.inputs).is_ok_and(|program| program.is_self_contained())
        };
        Self { ptxas: ptxas.filter(|_| is_whole()), ..plan }
    }

    /// Each tool that [`Self::run`] calls, and its options.
    pub fn steps(&self) -> BTreeMap<Tool, Vec<String>> {
        if self.ptxas.is_some() {
            return BTreeMap::from([(Tool::Ptxas, self.ptxas_options())]);
        }
        let mut steps = BTreeMap::from([(Tool::NvJitLink, self.link_options(&self.inputs))]);
        if self.inputs.iter().any(|input| input.kind == ImageKind::NvvmIr) {
            steps.extend([(Tool::Nvvm, self.nvvm_options()), (Tool::Libdevice, Vec::new())]);
        }
        steps
    }

    /// The image, which is yet to be checked.
    pub fn run(&self, toolkit: &Toolkit) -> Result<Output, Error> {
        match &self.ptxas {
            Some(ptxas) => self.assemble_whole(ptxas),
            None => self.link(toolkit),
        }
    }

    /// The warnings in the log of [`Self::run`]. Fails if the log reports a dropped instruction.
    pub fn warnings(&self, log: &str, link: &Link) -> Result<Vec<String>, Error> {
        if log.is_empty() {
            return Ok(Vec::new());
        }
        let is_for_debugging = !self.optimise || self.has_dwarf();
        // The log's line numbers refer to the joined module.
        let texts: Vec<_> = self.inputs.iter().copied().filter(is_ptx).collect();
        let joined = (texts.len() > 1).then(|| join(&texts).ok()).flatten();
        let texts = joined.as_deref().map_or(texts, |bytes| vec![generated(JOINED, bytes)]);
        let remarks = diagnostics::remarks(log, &program(&texts)?, link).into_iter();
        let is_debug_build = link.lowered.as_ref().is_some_and(|it| it.debug);
        let remarks =
            remarks.filter(|remark| !(is_debug_build && remark.is_usual_for_debug_builds()));
        remarks.map(|remark| remark.into_warning(self.ptxas.is_none(), is_for_debugging)).collect()
    }

    /// Assembles a link of one PTX module, for what the assembler says of its kernels.
    pub fn remarks(
        &self,
        toolkit: &Toolkit,
        link: &Link,
        ptx: &str,
    ) -> Result<Vec<KernelRemark>, Error> {
        let log = match self.run(toolkit) {
            Ok(Output { log, .. }) | Err(Error::ToolFailed { log, .. }) => log,
            Err(error) => return Err(error),
        };
        let (program, is_relocatable) = (program(&self.inputs)?, self.ptxas.is_none());
        // A function of the user's C++ or PTX is not among these inputs.
        let lines: Vec<_> = log.lines().filter(|it| !it.contains("Undefined reference")).collect();
        let remarks = diagnostics::remarks(&lines.join("\n"), &program, link).into_iter();
        Ok(remarks.flat_map(|it| it.for_each_kernel(ptx, &program, link, is_relocatable)).collect())
    }

    fn assemble_whole(&self, ptxas: &Path) -> Result<Output, Error> {
        let options = self.ptxas_options();
        let assemble = |module: Input<'_>| nvidia::assemble(ptxas, &options, module);
        let result = as_one_module(&self.inputs, |module| {
            if self.arch.is_virtual { for_driver(module, assemble) } else { assemble(module) }
        });
        if result.is_err() && self.inputs.len() > 1 {
            // If a module also fails on its own, prefer that error: it names the user's file and
            // line.
            let options = [&options[..], &["--compile-only".to_owned()]].concat();
            for &input in &self.inputs {
                nvidia::assemble(ptxas, &options, input)?;
            }
        }
        result
    }

    fn link(&self, toolkit: &Toolkit) -> Result<Output, Error> {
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
            self.link_to_aligned_cubin(&linker, &inputs)
        };
        let is_mixed = inputs.iter().any(is_ir) && !inputs.iter().all(is_ir);
        let note = "note: IR loses a function that only PTX, C++ or a cubin calls, \
                    unless `@llvm.used` lists it";
        image.map_err(|error| {
            if DEVICE_RUNTIME.iter().any(|words| error.says(words)) {
                error.with_note("note: cukiln does not link libcudadevrt, the device runtime")
            } else if is_mixed {
                error.with_note(note)
            } else {
                error
            }
        })
    }

    /// Links again with padding where [`alignment`] finds that dynamic shared memory is misplaced.
    fn link_to_aligned_cubin(
        &self,
        linker: &JitLink,
        inputs: &[Input<'_>],
    ) -> Result<Output, Error> {
        let cubin = self.link_to_cubin(linker, inputs)?;
        let sizes = alignment::static_shared_sizes(&cubin.bytes)?;
        if sizes.is_empty() {
            return Ok(cubin);
        }
        let of_ir = self.ir_to_ptx(linker, inputs)?;
        let (texts, cubins): (Vec<_>, Vec<_>) = without_ir(inputs, &of_ir).partition(is_ptx);
        let program = program(&texts)?;
        let misaligned = alignment::misaligned(&program, &sizes);
        if misaligned.is_empty() {
            return Ok(cubin);
        }
        let padded = program.pad_static_shared(&misaligned);
        let padded = texts.iter().zip(&padded).map(|(&text, bytes)| Input { bytes, ..text });
        let note = "note: static shared variables were padded to align dynamic shared memory";
        let cubin = self.link_to_cubin(linker, &padded.chain(cubins).collect::<Vec<_>>());
        let cubin = cubin.map_err(|error| error.with_note(note))?;
        let sizes = alignment::static_shared_sizes(&cubin.bytes)?;
        match alignment::misaligned(&program, &sizes).pop_first() {
            Some((kernel, alignment)) => Err(Error::LostAlignment { kernel, alignment }),
            None => Ok(cubin),
        }
    }

    /// Between modules, nvJitLink reports success even where a symbol is defined twice or a call
    /// does not match its callee. Within one module the assembler refuses both, so PTX is joined.
    fn link_to_cubin(&self, linker: &JitLink, inputs: &[Input<'_>]) -> Result<Output, Error> {
        let options = self.link_options(inputs);
        let (texts, others): (Vec<_>, Vec<_>) = inputs.iter().copied().partition(is_ptx);
        if texts.len() < 2 || self.has_dwarf() {
            return linker.link(&options, inputs);
        }
        as_one_module(&texts, |joined| {
            let all = [&[joined], &others[..]].concat();
            // If the link also fails unjoined, prefer that error: it names the user's files and
            // lines.
            linker
                .link(&options, &all)
                .or_else(|error| linker.link(&options, inputs).and(Err(error)))
        })
    }

    fn compile_ir(&self, toolkit: &Toolkit, input: &Input<'_>) -> Result<Option<Vec<u8>>, Error> {
        if input.kind != ImageKind::NvvmIr {
            return Ok(None);
        }
        let nvvm = toolkit.locate(Tool::Nvvm)?;
        let libdevice = files::read(toolkit.locate(Tool::Libdevice)?)?;
        let lto_ir = nvidia::compile_ir(&nvvm, &libdevice, input.bytes, &self.nvvm_options());
        lto_ir.map(Some).map_err(|error| error.with_note(&format!("in {}", input.name.display())))
    }

    /// The IR among `inputs`, if there is any, linked to one PTX module.
    fn ir_to_ptx(&self, linker: &JitLink, inputs: &[Input<'_>]) -> Result<Option<Output>, Error> {
        let ir: Vec<_> = inputs.iter().copied().filter(is_ir).collect();
        let options = [self.link_options(&ir), vec!["-ptx".to_owned()]].concat();
        (!ir.is_empty()).then(|| linker.link(&options, &ir)).transpose()
    }

    /// nvJitLink gives PTX only for LTO IR, so that is linked first and then joined with the PTX.
    fn link_to_ptx(&self, linker: &JitLink, inputs: &[Input<'_>]) -> Result<Output, Error> {
        let of_ir = self.ir_to_ptx(linker, inputs)?;
        let texts: Vec<_> = without_ir(inputs, &of_ir).collect();
        let assemble = |module: Input<'_>| linker.link(&self.link_options(&[module]), &[module]);
        let Output { bytes, log } = as_one_module(&texts, |module| {
            if program(&[module])?.is_self_contained() {
                return for_driver(module, assemble);
            }
            // nvJitLink overlooks an undefined symbol in a function that no kernel reaches, such as a
            // host's launcher. The driver does not.
            let pruned =
                ptx::without_unreached(module.bytes).map_err(|it| Error::Merge(it.into()))?;
            for_driver(Input { bytes: &pruned, ..module }, assemble)
        })?;
        // The driver will assemble this PTX as a whole program, so the losses of relocatable code do
        // not apply.
        let lines: Vec<_> =
            log.lines().filter(|it| !diagnostics::is_relocatable_loss(it)).collect();
        Ok(Output { bytes, log: lines.join("\n") })
    }

    fn has_dwarf(&self) -> bool {
        self.options.debug_policy() == DebugInfo::Full
    }

    fn ptxas_options(&self) -> Vec<String> {
        let mut list = vec![format!("-arch={}", self.arch.to_real())];
        list.extend((!self.options.fma_contraction_enabled()).then(|| "--fmad=false".to_owned()));
        list.extend((!self.optimise).then(|| "-O0".to_owned()));
        list.extend(self.verbose.then(|| "-v".to_owned()));
        list.extend(debug_option(self.options, "-g"));
        list
    }

    fn fma_option(&self) -> String {
        format!("-fma={}", u8::from(self.options.fma_contraction_enabled()))
    }

    fn nvvm_options(&self) -> Vec<String> {
        let arch = self.arch.to_virtual();
        let mut list = vec![format!("-arch={arch}"), "-gen-lto".to_owned(), self.fma_option()];
        if self.has_dwarf() {
            list.extend(["-g", "-opt=0"].map(String::from));
        }
        list
    }

    /// nvJitLink's options. `-kernels-used` is avoided: it lets the link drop every kernel that it
    /// does not list.
    fn link_options(&self, inputs: &[Input<'_>]) -> Vec<String> {
        let mut list = vec![format!("-arch={}", self.arch.to_real())];
        if inputs.iter().any(is_ir) {
            list.extend(["-lto".to_owned(), self.fma_option()]);
        }
        // `-fma=0` does not reach PTX input, whose plain `mul` and `add` the assembler would fuse.
        if inputs.iter().any(is_ptx) && !self.options.fma_contraction_enabled() {
            list.push("-Xptxas=--fmad=false".to_owned());
        }
        list.extend((!self.optimise).then(|| "-Xptxas=-O0".to_owned()));
        list.extend(self.verbose.then(|| "-Xptxas=-v".to_owned()));
        list.extend(debug_option(self.options, "-g"));
        list
    }
}
