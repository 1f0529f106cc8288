//! Assembly with no instruction, as in `black_box`, is there to keep the optimiser from knowing things.

use crate::llvm::Assembly;
use crate::lower::body::{Body, Shape, Term};

/// Keeps the inputs alive and the memory clobbered, and returns copies of `outputs` that LLVM cannot
/// see through.
pub(super) fn lower(body: &Body, assembly: &Assembly, outputs: &[Term]) -> Vec<Term> {
    let clobbers_memory = assembly.constraints.contains("~{memory}");
    if clobbers_memory || assembly.has_side_effects {
        let (constraints, attributes) = if clobbers_memory {
            ("l,~{memory}", "")
        } else {
            ("l", "nounwind memory(inaccessiblemem: readwrite)")
        };
        let mut inputs: Vec<_> = body.arguments.iter().flat_map(|it| words(body, it)).collect();
        if inputs.is_empty() {
            inputs.push(Shape::pointer().zero());
        }
        // As pointers, since an integer may hold the address of memory that must be written by now.
        for input in inputs.iter().map(|it| body.reinterpret(it, &Shape::pointer())) {
            body.run(format!(
                r#"call void asm sideeffect "", "{constraints}"({input}) {attributes}"#
            ));
        }
    }
    outputs.iter().map(|output| hide(body, output, assembly.has_side_effects)).collect()
}

/// The value in pieces that each fit a register.
fn words(body: &Body, value: &Term) -> Vec<Term> {
    match value.bits() {
        ..=64 => vec![value.clone()],
        bits => body.split(&body.reinterpret(value, &Shape::integer(64).times(bits / 64))),
    }
}

fn hide(body: &Body, value: &Term, has_side_effects: bool) -> Term {
    let (bits, register) = if value.bits() <= 32 { (32, 'r') } else { (64, 'l') };
    let (keyword, memory) =
        if has_side_effects { ("sideeffect", "inaccessiblemem: readwrite") } else { ("", "none") };
    let copy = |word: &Term| {
        let word = body.integer(word, bits);
        let callee = format!(r#"asm {keyword} "mov.b{bits} $0, $1;", "={register},{register}""#);
        let call = format!("call i{bits} {callee}({word}) nounwind willreturn memory({memory})");
        body.compute(&word.shape, call)
    };
    let whole = match &words(body, value)[..] {
        [only] => copy(only),
        all => body.insert(&all[0].shape.times(all.len() as u32).zero(), all.iter().map(copy)),
    };
    body.reinterpret(&whole, &value.shape)
}
