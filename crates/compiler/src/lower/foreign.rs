//! Reads what a call of inline PTX, or of a device function that is not Rust, asks for.
//!
//! The library's macros put that in string literals, which they pass to two private functions.

use cukiln_catalog::Floor;
use cukiln_formats::arch::ComputeCapability;

use crate::error::Error;
use crate::llvm::{Call, Module};
use crate::symbol::{EXTERN_CALL, INLINE_PTX};

pub(super) enum Request {
    Ptx {
        floor: Floor,
        is_pure: bool,
        constraints: Vec<String>,
        template: String,
    },
    /// `registers` has PTX's constraint letter for the result, and then for each argument.
    Extern {
        name: String,
        registers: Vec<u8>,
    },
}

/// Each call of the two library functions, with what it asks for.
pub(super) fn requests<'m>(module: &'m Module<'m>) -> Result<Vec<(Call<'m>, Request)>, Error> {
    let [inline_ptx, extern_call] = [INLINE_PTX, EXTERN_CALL].map(|name| module.function(name));
    let parsed = module.calls().into_iter().filter_map(|call| {
        let callee = call.called_function()?;
        let text = || String::from_utf8(slice_argument(call, 0)?).ok();
        let request = if Some(callee) == inline_ptx {
            text().and_then(|text| parse_ptx(&text))
        } else if Some(callee) == extern_call {
            text()
                .zip(slice_argument(call, 2))
                .map(|(name, registers)| Request::Extern { name, registers })
        } else {
            return None;
        };
        Some(request.map(|request| (call, request)).ok_or_else(|| {
            let caller = call.function().name();
            Error::BadInput(format!(
                "`{caller}` calls into cukiln's private functions without its macros"
            ))
        }))
    });
    parsed.collect()
}

fn parse_ptx(request: &str) -> Option<Request> {
    let mut fields = request.splitn(5, '\n');
    let cc = ComputeCapability::from_number(fields.next()?.parse().ok()?);
    Some(Request::Ptx {
        floor: Floor::from_cc(cc, fields.next()?.parse().ok()?),
        is_pure: fields.next()? == "pure",
        constraints: fields.next()?.split_terminator(',').map(str::to_owned).collect(),
        template: fields.next()?.to_owned(),
    })
}

/// The bytes of the literal that a call passes as its arguments `index` and `index + 1`.
fn slice_argument(call: Call<'_>, index: usize) -> Option<Vec<u8>> {
    let mut arguments = call.arguments().skip(index);
    let bytes = arguments.next()?.as_variable()?.initializer()?.as_bytes()?;
    Some(bytes.get(..arguments.next()?.as_integer()? as usize)?.to_vec())
}
