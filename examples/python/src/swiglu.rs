//! The gated activation `silu(gate) * up`.

use cukiln::half::bf16;
use cukiln::prelude::*;
use cukiln::{Error, Tensor, TensorMut};
use cukiln_python::export;

use crate::pack::{Float, Pack};

fn sigmoid(x: f32) -> f32 {
    1.0 / (1.0 + (-x).exp())
}

#[cuda_module]
mod kernels {
    use super::*;

    #[kernel]
    pub fn forward<P: Pack>(gate: &[P], up: &[P], mut out: DisjointSlice<P>) {
        let index = thread::index_1d();
        let at = index.get();
        if let Some(out) = out.get_mut(index) {
            let (gate, up) = (gate[at], up[at]);
            *out = P::from_lanes(|i| gate.lane(i) * sigmoid(gate.lane(i)) * up.lane(i));
        }
    }

    #[kernel]
    pub fn backward<P: Pack>(
        grad: &[P],
        gate: &[P],
        up: &[P],
        mut grad_gate: DisjointSlice<P>,
        mut grad_up: DisjointSlice<P>,
    ) {
        let at = thread::index_1d().get();
        let places = (grad_gate.get_mut(thread::index_1d()), grad_up.get_mut(thread::index_1d()));
        if let (Some(grad_gate), Some(grad_up)) = places {
            let (grad, gate, up) = (grad[at], gate[at], up[at]);
            let open = |i| sigmoid(gate.lane(i));
            *grad_up = P::from_lanes(|i| grad.lane(i) * gate.lane(i) * open(i));
            *grad_gate = P::from_lanes(|i| {
                grad.lane(i) * up.lane(i) * open(i) * (1.0 + gate.lane(i) * (1.0 - open(i)))
            });
        }
    }
}

/// `out = silu(gate) * up`, for three tensors of one shape.
#[export(T = [f32, bf16])]
fn swiglu<T: Float>(
    device: &Device,
    gate: Tensor<T>,
    up: Tensor<T>,
    mut out: TensorMut<T>,
) -> Result<(), Error> {
    up.expect_shape(gate.shape())?;
    out.expect_shape(gate.shape())?;
    let module = kernels::load(device)?;
    if gate.len().is_multiple_of(T::Vector::LANES)
        && let (Ok(gate), Ok(up), Ok(mut out)) =
            (gate.as_vectors::<T::Vector>(), up.as_vectors(), out.as_vectors_mut())
    {
        return module.forward(LaunchConfig::for_num_elems(gate.len()), &gate, &up, &mut out);
    }
    module.forward(LaunchConfig::for_num_elems(gate.len()), &gate, &up, &mut out)
}

/// The gradients of `swiglu`, given `grad`, which is that of its `out`.
#[export(T = [f32, bf16])]
fn swiglu_backward<T: Float>(
    device: &Device,
    grad: Tensor<T>,
    gate: Tensor<T>,
    up: Tensor<T>,
    mut grad_gate: TensorMut<T>,
    mut grad_up: TensorMut<T>,
) -> Result<(), Error> {
    grad.expect_shape(gate.shape())?;
    up.expect_shape(gate.shape())?;
    grad_gate.expect_shape(gate.shape())?;
    grad_up.expect_shape(gate.shape())?;
    let module = kernels::load(device)?;
    if gate.len().is_multiple_of(T::Vector::LANES)
        && let [Ok(grad), Ok(gate), Ok(up)] =
            [&grad, &gate, &up].map(Tensor::as_vectors::<T::Vector>)
        && let (Ok(mut grad_gate), Ok(mut grad_up)) =
            (grad_gate.as_vectors_mut(), grad_up.as_vectors_mut())
    {
        let config = LaunchConfig::for_num_elems(gate.len());
        return module.backward(config, &grad, &gate, &up, &mut grad_gate, &mut grad_up);
    }
    let config = LaunchConfig::for_num_elems(gate.len());
    module.backward(config, &grad, &gate, &up, &mut grad_gate, &mut grad_up)
}
