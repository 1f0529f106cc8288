//! Reads what a call of inline PTX, or of a device function that is not Rust, asks for.
//!
//! The library's macros put that in string literals, which they pass to two private functions.

use cukiln_catalog::Floor;
use cukiln_formats::claim::Claim;

use crate::constant::Flattened;
use crate::error::Error;
use crate::llvm::{Call, Module};
use crate::symbol::{EXTERN_CALL, INLINE_PTX};

pub(super) struct PtxOperand {
    pub(super) constraint: String,
    /// Set for an array.
    pub(super) len: Option<usize>,
}

pub(super) enum Request {
    Ptx {
        floor: Floor,
        is_pure: bool,
        operands: Vec<PtxOperand>,
        /// In CUDA's syntax.
        template: String,
    },
    /// `registers` has PTX's constraint letter for the result, and then for each argument.
    Extern { name: String, registers: Vec<u8> },
}

/// Each call of the two library functions, with what it asks for.
pub(super) fn requests<'m>(module: &'m Module<'m>) -> Result<Vec<(Call<'m>, Request)>, Error> {
    let [inline_ptx, extern_call] = [INLINE_PTX, EXTERN_CALL].map(|name| module.function(name));
    let parsed = module.calls().into_iter().filter_map(|call| {
        let callee = call.called_function()?;
        let text = || String::from_utf8(slice_argument(call, 0)?).ok();
        let request = if Some(callee) == inline_ptx {
            text().and_then(|text| parse_ptx(&text, &lengths(call)))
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

/// The constant `&[u32]` that follows the request. With no element, it has no variable.
fn lengths(call: Call<'_>) -> Vec<usize> {
    let variable = call.arguments().nth(2).and_then(|it| it.as_variable());
    let bytes = variable.map(|it| Flattened::of(it).bytes).unwrap_or_default();
    bytes.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word) as usize).collect()
}

fn parse_ptx(request: &str, lengths: &[usize]) -> Option<Request> {
    let mut fields = request.splitn(5, '\n');
    let claim = Claim::from_word(fields.next()?.parse().ok()?);
    let operand = |(index, constraint): (usize, &str)| {
        let len = Some(*lengths.get(index)?).filter(|len| *len > 0);
        Some(PtxOperand { constraint: constraint.to_owned(), len })
    };
    Some(Request::Ptx {
        floor: Floor::of(claim, fields.next()?.parse().ok()?),
        is_pure: fields.next()? == "pure",
        operands: fields
            .next()?
            .split_terminator(',')
            .enumerate()
            .map(operand)
            .collect::<Option<_>>()?,
        template: fields.next()?.to_owned(),
    })
}

/// The bytes of the literal that a call passes as its arguments `index` and `index + 1`.
fn slice_argument(call: Call<'_>, index: usize) -> Option<Vec<u8>> {
    let mut arguments = call.arguments().skip(index);
    let bytes = arguments.next()?.as_variable()?.initializer()?.as_bytes()?;
    Some(bytes.get(..arguments.next()?.as_integer()? as usize)?.to_vec())
}
