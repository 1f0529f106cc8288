//! The `_CUDA_SIGNATURE` constants.

use cukiln::ArgumentKind::{AtomicSlice, DisjointSlice, GridConstant, Slice, Value};
use cukiln::{Carrier, Scalar, Signature, ValueType, cuda_module};

#[cuda_module]
#[allow(unused_variables, non_snake_case, clippy::non_minimal_cfg)]
mod kernels {
    use std::marker::PhantomData;
    use std::sync::atomic::AtomicU32;

    use cukiln::DisjointSlice;

    #[kernel]
    pub fn step(
        scale: f32,
        input: &[u16],
        nothing: (),
        counts: &[AtomicU32],
        #[grid_constant] table: &[u64; 3],
        out: DisjointSlice<f64>,
    ) {
    }

    #[kernel]
    pub fn STEP(pointer: *mut u8, (a, b): (u8, u32)) {}

    #[kernel]
    pub fn borrowing<'a, 'b: 'a>(marker: PhantomData<&'a &'b ()>, r#in: &'a [i8]) {}

    #[kernel]
    #[cfg(any())]
    pub fn r#loop(absent: NoSuchType) {}

    #[kernel]
    #[cfg_attr(all(), cfg(any()))]
    pub fn r#loop(absent: NoSuchType) {}

    #[kernel]
    #[cfg(all())]
    pub fn r#loop(config: bool, parameters: usize) {}

    pub mod größe {
        #[kernel]
        pub fn maß() {}
    }

    #[allow(non_camel_case_types)]
    pub mod shadowed {
        type f32 = u32;
        #[derive(Clone, Copy)]
        pub struct u64(#[allow(dead_code)] f64);

        #[kernel]
        pub fn step(not_a_float: f32, not_an_integer: u64) {}
    }
}

const fn scalar(scalar: Scalar, size: u32) -> ValueType {
    ValueType { scalar: Some(scalar), size, align: size }
}

const fn opaque(size: u32, align: u32) -> ValueType {
    ValueType { scalar: None, size, align }
}

fn arguments(signature: Signature) -> Vec<(&'static str, cukiln::ArgumentKind, ValueType)> {
    signature.arguments.iter().map(|argument| (argument.name, argument.kind, argument.ty)).collect()
}

#[test]
fn arguments_come_in_order_with_their_carriers() {
    let signature = kernels::step_CUDA_SIGNATURE;
    let float = scalar(Scalar::F32, 4);
    assert_eq!(signature.entry, "_ZN10signatures7kernels4stepE");
    assert_eq!(
        arguments(signature),
        [
            ("scale", Value, float),
            ("input", Slice, scalar(Scalar::U16, 2)),
            ("nothing", Value, opaque(0, 1)),
            ("counts", AtomicSlice, opaque(4, 4)),
            ("table", GridConstant, opaque(24, 8)),
            ("out", DisjointSlice, scalar(Scalar::F64, 8)),
        ]
    );
    let (pointer, length, table) =
        (Carrier::Pointer, Carrier::Length, Carrier::Value(opaque(24, 8)));
    assert_eq!(
        signature.carriers,
        [Carrier::Value(float), pointer, length, pointer, length, table, pointer, length]
    );
}

#[test]
fn a_scalar_is_known_by_its_type_and_not_its_spelling() {
    let signature = kernels::shadowed::step_CUDA_SIGNATURE;
    assert_eq!(signature.entry, "_ZN10signatures7kernels8shadowed4stepE");
    assert_eq!(
        arguments(signature),
        [("not_a_float", Value, scalar(Scalar::U32, 4)), ("not_an_integer", Value, opaque(8, 8))]
    );
}

#[test]
fn names_and_lifetimes_keep_their_signatures() {
    assert_eq!(kernels::STEP_CUDA_SIGNATURE.entry, "_ZN10signatures7kernels4STEPE");
    assert_eq!(
        arguments(kernels::STEP_CUDA_SIGNATURE),
        [("pointer", Value, scalar(Scalar::Pointer, 8)), ("_1", Value, opaque(8, 4))]
    );
    assert_eq!(
        arguments(kernels::borrowing_CUDA_SIGNATURE),
        [("marker", Value, opaque(0, 1)), ("in", Slice, scalar(Scalar::I8, 1))]
    );
    assert_eq!(
        kernels::größe::maß_CUDA_SIGNATURE.entry,
        "_ZN10signatures7kernels15gr$c3$b6$c3$9fe8ma$c3$9fE"
    );
    assert_eq!(kernels::loop_CUDA_SIGNATURE.entry, "_ZN10signatures7kernels4loopE");
    assert_eq!(kernels::loop_CUDA_SIGNATURE.arguments[0].name, "config");
}
