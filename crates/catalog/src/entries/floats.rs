//! The GPU's fast approximations.

use crate::builder::entry;
use crate::effects::Effects;
use crate::intrinsic::Intrinsic;

pub(super) fn entries() -> Vec<Intrinsic> {
    let unary = |name: &str, flush: &str| {
        let instruction = format!("{name}.approx{flush}.f32");
        let path = format!("float::{}", instruction.replace('.', "_"));
        let template = format!("{instruction} $0, $1;");
        (entry(&path, &instruction, "float", &["float"], Effects::PURE), template)
    };
    let mut entries = Vec::new();
    for name in ["sin", "cos", "ex2", "lg2", "sqrt", "rsqrt", "rcp"] {
        for flush in ["", ".ftz"] {
            let (entry, template) = unary(name, flush);
            entries.push(entry.ptx(&template, "=f,f"));
        }
    }
    let (tanh, template) = unary("tanh", "");
    entries.push(tanh.floor(&["sm_75"], 70).ptx(&template, "=f,f"));
    entries.push(
        entry(
            "float::div_approx_f32",
            "div.approx.f32",
            "float",
            &["float", "float"],
            Effects::PURE,
        )
        .ptx("div.approx.f32 $0, $1, $2;", "=f,f,f"),
    );
    entries
}
