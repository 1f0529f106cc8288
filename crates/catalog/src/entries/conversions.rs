//! Conversions to and from the narrow floats of tensor cores.

use crate::builder::entry;
use crate::effects::Effects;
use crate::intrinsic::Intrinsic;

pub(super) fn entries() -> Vec<Intrinsic> {
    // PTX takes the high half first.
    let pair = |path: &str, instruction: &str, returns, register: &str| {
        let entry = entry(path, instruction, returns, &["float", "float"], Effects::PURE);
        (entry, format!("{instruction} $0, $2, $1;"), format!("={register},f,f"))
    };
    let mut entries = Vec::new();
    for ty in ["f16x2", "bf16x2"] {
        let (entry, template, constraints) =
            pair(&format!("{ty}::cvt_{ty}_f32"), &format!("cvt.rn.{ty}.f32"), "i32", "r");
        entries.push(entry.floor(&["sm_80"], 70).ptx(&template, &constraints));
    }
    for ty in ["e4m3x2", "e5m2x2"] {
        let (narrow, template, constraints) =
            pair(&format!("fp8::cvt_{ty}_f32"), &format!("cvt.rn.satfinite.{ty}.f32"), "i16", "h");
        entries.push(narrow.floor(&["sm_89"], 81).ptx(&template, &constraints));
        let instruction = format!("cvt.rn.f16x2.{ty}");
        entries.push(
            entry(&format!("fp8::cvt_f16x2_{ty}"), &instruction, "i32", &["i16"], Effects::PURE)
                .floor(&["sm_89"], 81)
                .ptx(&format!("{instruction} $0, $1;"), "=r,h"),
        );
    }
    entries.push(
        entry("wmma::cvt_tf32_f32", "cvt.rna.tf32.f32", "i32", &["float"], Effects::PURE)
            .floor(&["sm_80"], 70)
            .ptx("cvt.rna.tf32.f32 $0, $1;", "=r,f"),
    );
    entries
}
