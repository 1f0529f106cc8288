//! Links the catalog's lowerings.

use cukiln_catalog::{self as catalog, ARCH_CONSTANT, DECLARATIONS};

use crate::error::Error;
use crate::lower::code::Code;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let (module, arch) = (&code.module, code.job.held_to());
    let mut text =
        format!("{DECLARATIONS}\n@{ARCH_CONSTANT} = internal constant i32 {}\n", arch.cc.number());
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
