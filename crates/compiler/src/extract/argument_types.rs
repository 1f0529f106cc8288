//! Refuses arguments that hold a reference or a function pointer, which would point into the host.
//!
//! No trait bound rules those out, so this reads each resolved type from the debug info.

use super::kernels::Found;
use crate::llvm::{DebugType, Module, TypeKind};
use crate::{Error, Finding, Findings};

pub(super) fn check(module: &Module<'_>, found: &[Found]) -> Result<(), Error> {
    let mut findings = Vec::new();
    for Found { kernel, probe: (probe, _), .. } in found {
        let types = module.function(probe).and_then(DebugType::parameters_of);
        let types = types.filter(|types| types.len() == kernel.arguments.len()).ok_or_else(|| {
            let name = &kernel.name;
            Error::BadInput(format!("`{name}` has no type information; the device pass of a kernel crate needs -Cdebuginfo=2"))
        })?;
        for (argument, pointer) in kernel.arguments.iter().zip(types) {
            let mut report = |place: &str, ty: &str| {
                findings.push(Finding {
                    kernel: kernel.name.clone(),
                    problem: format!("would get a host address: `{place}` is a `{ty}`"),
                    call_path: Vec::new(),
                    help: "pass the data itself, by value or in a buffer; in a closure, capture a copy".to_owned(),
                });
            };
            pointer.parts().into_iter().for_each(|ty| visit(ty, &argument.name, &mut report));
        }
    }
    Findings(findings).into_result()
}

fn visit(ty: DebugType, place: &str, report: &mut impl FnMut(&str, &str)) {
    let name = ty.name();
    // rustc describes a function item, which has no size, as a pointer.
    if !ty.has_size() || name.starts_with('*') {
        return;
    }
    if name.starts_with('&') || ty.kind() == TypeKind::Pointer {
        return report(place, &name);
    }
    let field = name.trim_start_matches("_ref__").trim_start_matches("__");
    let place = if ty.kind() == TypeKind::Member && !field.is_empty() {
        format!("{place}.{field}")
    } else {
        place.to_owned()
    };
    ty.parts().into_iter().for_each(|part| visit(part, &place, report));
}
