//! The types of an array's elements.

use cukiln::half::{bf16, f16};
use dlpark::ffi::{DLDataType, DLDataTypeCode};

/// A number of which any bits are a value.
#[diagnostic::on_unimplemented(
    message = "Python's arrays cannot lend elements of type `{Self}`",
    note = "they are integers of 8 to 64 bits, `f16`, `bf16`, `f32` or `f64`"
)]
pub trait Element: Copy {
    /// DLPack's name for it.
    const DTYPE: DLDataType;
}

macro_rules! elements {
    ($($code:ident: $($type:ty),*;)*) => {$($(
        impl Element for $type {
            const DTYPE: DLDataType = DLDataType::scalar(DLDataTypeCode::$code, 8 * size_of::<Self>() as u8);
        }
    )*)*};
}

elements! {
    INT: i8, i16, i32, i64;
    UINT: u8, u16, u32, u64;
    FLOAT: f16, f32, f64;
    BFLOAT: bf16;
}

/// As NumPy spells it.
pub(crate) fn name(dtype: DLDataType) -> String {
    let DLDataType { code, bits, lanes } = dtype;
    match (code, lanes) {
        (DLDataTypeCode::INT, 1) => format!("int{bits}"),
        (DLDataTypeCode::UINT, 1) => format!("uint{bits}"),
        (DLDataTypeCode::FLOAT, 1) => format!("float{bits}"),
        (DLDataTypeCode::BFLOAT, 1) => format!("bfloat{bits}"),
        (DLDataTypeCode::COMPLEX, 1) => format!("complex{bits}"),
        (DLDataTypeCode::BOOL, 1) => "bool".to_owned(),
        _ => format!("DLPack's type {} of {lanes} × {bits} bits", code.0),
    }
}
