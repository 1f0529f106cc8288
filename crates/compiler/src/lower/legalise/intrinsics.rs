//! Links the catalog's lowerings.

use std::collections::BTreeSet;

use cukiln_catalog::{self as catalog, ALIGN_FOR_TILES, ARCH_CONSTANT, Intrinsic};

use crate::error::Error;
use crate::llvm::Function;
use crate::lower::code::Code;

pub(in crate::lower) fn run(code: &mut Code<'_>) -> Result<(), Error> {
    let (module, arch) = (&code.module, code.job.held_to());
    let declarations = catalog::declarations(module.function(ALIGN_FOR_TILES).is_some());
    let mut text =
        format!("{declarations}\n@{ARCH_CONSTANT} = internal constant i32 {}\n", arch.cc.number());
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
            for constants in specialise(function, intrinsic)? {
                text.push_str(&intrinsic.definition(&constants));
            }
            ptx_version = ptx_version.max(intrinsic.floor.ptx);
        }
    }
    code.module.link_text(&text)?;
    code.require_ptx(ptx_version)
}

/// Points each call at the lowering for its constant arguments, and returns the lists of those.
fn specialise(function: Function<'_>, intrinsic: &Intrinsic) -> Result<BTreeSet<Vec<u64>>, Error> {
    if intrinsic.constants() == 0 {
        return Ok(BTreeSet::from([Vec::new()]));
    }
    let lists = function.call_sites().into_iter().map(|call| {
        let constants = call.arguments().take(intrinsic.constants()).map(|it| it.as_integer());
        let constants: Vec<_> = constants.collect::<Option<_>>().ok_or_else(|| {
            Error::BadInput(format!("`{}` is called without its constants", intrinsic.path))
        })?;
        call.set_callee(
            function.module().declare(&intrinsic.symbol(&constants), call.called_type()),
        );
        Ok(constants)
    });
    lists.collect()
}
