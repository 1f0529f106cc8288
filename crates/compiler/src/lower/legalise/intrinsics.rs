//! Links the catalog's lowerings.

use cukiln_catalog::{self as catalog, ARCH_CONSTANT, DECLARATIONS};

use crate::error::Error;
use crate::llvm::{Call, Callee};
use crate::lower::code::Code;

/// `core::hint::black_box` is empty x86 assembly that takes an address. This is the same in PTX.
const BLACK_BOX: &str = r#"
define void @cukiln.black_box(ptr %address) alwaysinline {
  call void asm sideeffect "", "l,~{memory}"(ptr %address)
  ret void
}"#;

/// Whether a call is the one that `black_box` makes.
pub(super) fn is_black_box(call: Call<'_>) -> bool {
    let context = call.module().context();
    matches!(call.callee(), Callee::Asm(template) if template.is_empty())
        && call.called_type() == context.procedure_type(&[context.pointer_type()])
}

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let (module, arch) = (&code.module, code.job.held_to());
    for call in module.calls().into_iter().filter(|call| is_black_box(*call)) {
        call.set_callee(module.declare("cukiln.black_box", call.called_type()));
    }
    let mut text = format!(
        "{DECLARATIONS}{BLACK_BOX}\n@{ARCH_CONSTANT} = internal constant i32 {}\n",
        arch.cc.number()
    );
    let mut ptx_version = 0;
    for function in module.declarations() {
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
        if intrinsic.floor.is_met_by(arch) {
            text.push_str(&intrinsic.definition());
            ptx_version = ptx_version.max(intrinsic.floor.ptx);
        }
    }
    code.module.link_text(&text)?;
    code.require_ptx(ptx_version)
}
