//! Exports that reach each corner of cukiln-python. The tests in `tests/` call them.
#![forbid(unsafe_code)]

use cukiln::half::{bf16, f16};
use cukiln::prelude::*;
use cukiln::vector::F32x4;
use cukiln::{Error, Tensor, TensorMut};
use cukiln_python::export;

#[cuda_module]
mod kernels {
    use super::*;

    #[kernel]
    pub fn gather<I: Copy + Into<i64>, T: Copy>(
        values: &[T],
        indices: &[I],
        mut out: DisjointSlice<T>,
    ) {
        let index = thread::index_1d();
        let at = index.get();
        if let Some(out) = out.get_mut(index) {
            *out = values[indices[at].into() as usize];
        }
    }

    #[kernel]
    pub fn write(numbers: [f32; 4], mut out: DisjointSlice<f32>) {
        let index = thread::index_1d();
        let at = index.get();
        if let Some(out) = out.get_mut(index) {
            *out = numbers[at];
        }
    }
}

/// Copies "source" to \target, with """no""" kernel.
///
///     An indented line: größe"
#[export(T = [i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64])]
fn copy<T: Copy>(
    device: &Device,
    source: Tensor<T>,
    mut target: TensorMut<T>,
) -> Result<(), Error> {
    target.expect_shape(source.shape())?;
    device.copy(&source, &mut target)
}

/// Its kernel panics at an index that is out of bounds.
#[export(T = [f32, i16], I = [i32, i64])]
fn gather<I: Copy + Into<i64> + 'static, T: Copy + 'static>(
    device: &Device,
    values: Tensor<T>,
    indices: Tensor<I>,
    mut out: TensorMut<T>,
) -> Result<(), Error> {
    let ([_], [len]) = (values.dims()?, indices.dims()?);
    out.expect_shape(&[len])?;
    kernels::load(device)?.gather(LaunchConfig::for_num_elems(len), &values, &indices, &mut out)
}

#[export]
fn scalars(
    device: &Device,
    _like: Tensor<f32>,
    small: i8,
    large: u64,
    r#type: f64,
    flag: bool,
    mut out: TensorMut<f32>,
) -> Result<(), Error> {
    let numbers = [small.into(), large as f32, r#type as f32, flag.into()];
    kernels::load(device)?.write(LaunchConfig::for_num_elems(4), numbers, &mut out)
}

/// It goes through a buffer of its own, 16 bytes at a time.
#[export]
fn relay(device: &Device, source: Tensor<f32>, mut target: TensorMut<f32>) -> Result<(), Error> {
    let source = source.as_vectors::<F32x4>()?;
    let mut between = device.zeros::<F32x4>(source.len())?;
    device.copy(&source, &mut between)?;
    device.copy(&between, &mut target.as_vectors_mut()?)
}

#[export]
fn fail(_: &Device, x: Tensor<f32>, _out: TensorMut<f32>, panics: bool) -> Result<(), String> {
    assert!(!panics, "at {} elements", x.len());
    Err("no\0good".to_owned())
}

#[test]
fn an_export_is_still_a_function_of_rust() -> Result<(), Error> {
    let device = Device::from_env()?;
    let (values, indices) = (device.upload(&[5i16, 6, 7])?, device.upload(&[2i32, 0])?);
    let mut out = device.zeros(2)?;
    gather(
        &device,
        Tensor::new("values", values.slice(..)?, &[3])?,
        Tensor::new("indices", indices.slice(..)?, &[2])?,
        TensorMut::new("out", out.slice_mut(..)?, &[2])?,
    )?;
    assert_eq!(out.to_vec()?, [7, 5]);
    Ok(())
}
