//! Links the catalog's lowerings.

use cukiln_catalog::{self as catalog, ARCH_CONSTANT, DECLARATIONS};
use cukiln_formats::arch::ComputeCapability;

use crate::Error;
use crate::llvm::{Machine, Module};

/// `core::hint::black_box` is empty x86 assembly that takes an address. This is the same in PTX.
const BLACK_BOX: &str = r#"
define void @cukiln.black_box(ptr %address) alwaysinline {
  call void asm sideeffect "", "l,~{memory}"(ptr %address)
  ret void
}"#;

/// Whether a call is the one that `black_box` makes.
pub(super) fn is_black_box(module: &Module<'_>, call: crate::llvm::Value) -> bool {
    call.callee()
        .and_then(|callee| callee.as_assembly())
        .is_some_and(|template| template.is_empty())
        && call.called_type() == module.procedure_type(&[module.pointer_type()])
}

/// Returns the PTX version that they need.
pub(super) fn link(
    module: &Module<'_>,
    machine: &Machine,
    cc: ComputeCapability,
) -> Result<u32, Error> {
    for call in module.instructions().filter(|call| is_black_box(module, *call)) {
        call.set_callee(module.declare("cukiln.black_box", call.called_type()));
    }
    let mut text = format!(
        "{DECLARATIONS}{BLACK_BOX}\n@{ARCH_CONSTANT} = internal constant i32 {}\n",
        cc.number()
    );
    let mut ptx_version = 0;
    for function in module.functions().into_iter().filter(|function| function.is_declaration()) {
        let Some(intrinsic) = catalog::find(&function.name()) else { continue };
        let (found, expected) = (
            function.value_type().to_string(),
            format!("{} ({})", intrinsic.returns, intrinsic.parameters.join(", ")),
        );
        if found != expected {
            let path = &intrinsic.path;
            return Err(Error::BadInput(format!(
                "`{path}` has the type {found}, not {expected}; use the same version of cukiln's crate and tools"
            )));
        }
        // One that the arch lacks stays undefined: its calls are dead, or the build fails.
        if intrinsic.min_cc <= cc.number() {
            text.push_str(&intrinsic.definition(&intrinsic.path));
            ptx_version = ptx_version.max(intrinsic.min_ptx);
        }
    }
    module.link_text(&text, machine)?;
    Ok(ptx_version)
}
