//! Pairs of 16-bit floats, and the conversions of the `half` crate.

use crate::builder::{Types, entry, foreign};
use crate::effects::Effects;
use crate::intrinsic::Intrinsic;

pub(super) fn entries() -> Vec<Intrinsic> {
    const TWO: Types = &["i32", "i32"];
    const THREE: Types = &["i32", "i32", "i32"];
    let mut entries = Vec::new();
    for operation in ["add", "sub", "mul"] {
        let instruction = format!("{operation}.rn.f16x2");
        entries.push(
            entry(&format!("f16x2::{operation}_f16x2"), &instruction, "i32", TWO, Effects::PURE)
                .floor(&["sm_53"], 42)
                .ptx(&format!("{instruction} $0, $1, $2;"), "=r,r,r"),
        );
    }
    for (ty, arch, ptx) in [("f16x2", "sm_53", 42), ("bf16x2", "sm_80", 70)] {
        let instruction = format!("fma.rn.{ty}");
        entries.push(
            entry(&format!("{ty}::fma_{ty}"), &instruction, "i32", THREE, Effects::PURE)
                .floor(&[arch], ptx)
                .ptx(&format!("{instruction} $0, $1, $2, $3;"), "=r,r,r,r"),
        );
        for operation in ["min", "max"] {
            let instruction = format!("{operation}.{ty}");
            entries.push(
                entry(&format!("{ty}::{operation}_{ty}"), &instruction, "i32", TWO, Effects::PURE)
                    .floor(&["sm_80"], 70)
                    .ptx(&format!("{instruction} $0, $1, $2;"), "=r,r,r"),
            );
        }
    }
    for (path, ty) in
        [("binary16::arch::f32_to_f16", "half"), ("bfloat::convert::f32_to_bf16", "bfloat")]
    {
        entries.push(foreign(&format!("half::{path}"), "i16", &["float"], Effects::PURE).ir(
            format!(
                "%narrow = fptrunc float %a to {ty}
             %r = bitcast {ty} %narrow to i16
             ret i16 %r"
            ),
        ));
    }
    for (path, ty) in
        [("binary16::arch::f16_to_f32", "half"), ("bfloat::convert::bf16_to_f32", "bfloat")]
    {
        entries.push(foreign(&format!("half::{path}"), "float", &["i16"], Effects::PURE).ir(
            format!(
                "%narrow = bitcast i16 %a to {ty}
             %r = fpext {ty} %narrow to float
             ret float %r"
            ),
        ));
    }
    // With F16C the host rounds twice, through `f32`. This matches that, and not the crate's portable
    // code, which rounds once.
    const THROUGH_F32: &str = "%single = fptrunc double %x to float
        %narrow = fptrunc float %single to half
        %r = bitcast half %narrow to i16";
    entries.push(
        foreign("half::binary16::arch::f64_to_f16", "i16", &["double"], Effects::PURE)
            .ir(format!("{}\nret i16 %r", THROUGH_F32.replace("%x", "%a"))),
    );
    // Its caller has checked that the two slices are equally long.
    entries.push(
        foreign(
            "half::binary16::arch::f64_to_f16_slice",
            "void",
            &["ptr", "i64", "ptr", "i64"],
            Effects::WRITES,
        )
        .ir(format!(
            "start:
             br label %test
             test:
             %i = phi i64 [0, %start], [%next, %convert]
             %more = icmp ult i64 %i, %b
             br i1 %more, label %convert, label %done
             convert:
             %from = getelementptr inbounds double, ptr %a, i64 %i
             %x = load double, ptr %from
             {THROUGH_F32}
             %to = getelementptr inbounds i16, ptr %c, i64 %i
             store i16 %r, ptr %to
             %next = add nuw i64 %i, 1
             br label %test
             done:
             ret void"
        )),
    );
    entries
}
