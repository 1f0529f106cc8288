//! Decides which functions may fuse a product and a sum.
//!
//! Rust never fuses them, and crates rely on that. So `extract` labels each function by the crate
//! that defines it, and `lower` fuses only where the label allows. The standard library follows its
//! caller, as generic code does its arithmetic through `core`'s operators and iterators.

use crate::analysis::intrinsics::llvm_name;
use crate::llvm::{Function, Instruction, Module, Opcode};
use crate::symbol;

/// The string attribute that holds a function's label.
const ATTRIBUTE: &str = "cukiln-fuse";

/// Whether a function may fuse. One with no label may, as all did in older shards.
#[derive(Clone, Copy)]
pub(crate) enum Label {
    Always,
    Never,
    AsCaller,
}

impl Label {
    fn text(self) -> &'static str {
        match self {
            Self::Always => "always",
            Self::Never => "never",
            Self::AsCaller => "as-caller",
        }
    }

    pub(crate) fn is_on(self, function: Function<'_>) -> bool {
        function.string_attribute(ATTRIBUTE).is_some_and(|text| text == self.text())
    }

    pub(crate) fn put_on(self, function: Function<'_>) {
        function.set_string_attribute(ATTRIBUTE, self.text());
    }
}

/// Whether an instruction could become part of a fused multiply-add. LLVM makes a product of a square.
pub(crate) fn is_fusable(instruction: &Instruction<'_>) -> bool {
    matches!(instruction.opcode(), Opcode::FAdd | Opcode::FSub | Opcode::FMul)
        || llvm_name(*instruction).is_some_and(|name| name.starts_with("powi."))
}

const STD_CRATES: [&str; 3] = ["core", "alloc", "std"];

/// The names of the crates that may fuse.
pub(crate) struct FusingCrates(Vec<String>);

impl FusingCrates {
    pub(crate) fn new<'a>(names: impl Iterator<Item = &'a String>) -> Self {
        let names = names.map(String::as_str).chain(["cukiln"]);
        Self(names.map(|name| name.replace('-', "_")).collect())
    }

    /// Labels the functions that a link has just taken from the crate `source`.
    pub(crate) fn label(&self, module: &Module<'_>, source: &str) {
        let is_new = |it: &Function<'_>| it.string_attribute(ATTRIBUTE).is_none();
        for function in module.definitions().into_iter().filter(is_new) {
            let name = function.name();
            // Only the precompiled standard library has legacy symbols. `#[no_mangle]` code is not
            // generic, so it is defined where it was compiled.
            let defining = symbol::defining_crate(&name)
                .unwrap_or_else(|| if name.starts_with("_ZN") { "std" } else { source }.to_owned());
            let label = match defining.as_str() {
                _ if self.0.iter().any(|name| *name == defining || name == "*") => Label::Always,
                name if STD_CRATES.contains(&name) => Label::AsCaller,
                _ => Label::Never,
            };
            label.put_on(function);
        }
    }
}
