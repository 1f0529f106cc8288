//! Runs a kernel and its twin, compares their results, and times them.

use cukiln::prelude::*;
use cukiln::vector::Bf16x8;
use cukiln::{Arg, Error, Module};

use crate::kernels::images::Rgba;
use crate::kernels::signals::Complex;
use crate::{Result, timing};

/// An element of a kernel's output.
pub trait Output: Copy + Default + 'static {
    /// The squared distance to `other`, and the squared size. Two integers are 0 or 1 apart, and of size 1.
    fn distance(self, other: Self) -> [f64; 2];
}

fn total<T: Output>(left: &[T], right: &[T]) -> [f64; 2] {
    let distances = left.iter().zip(right).map(|(left, right)| left.distance(*right));
    distances.fold([0.0; 2], |sums, one| [sums[0] + one[0], sums[1] + one[1]])
}

macro_rules! outputs {
    ($($type:ty: |$own:ident, $other:ident| $distance:expr;)*) => {$(
        impl Output for $type {
            fn distance(self, $other: Self) -> [f64; 2] {
                let $own = self;
                $distance
            }
        }
    )*};
}

outputs! {
    f32: |a, b| [f64::from(a - b).powi(2), f64::from(a).powi(2)];
    u64: |a, b| [f64::from(a != b), f64::from(a != 0)];
    u32: |a, b| u64::from(a).distance(b.into());
    u16: |a, b| u64::from(a).distance(b.into());
    u8: |a, b| u64::from(a).distance(b.into());
    Rgba: |a, b| u32::from_le_bytes(a.0).distance(u32::from_le_bytes(b.0));
    Complex: |a, b| total(&[a.re, a.im], &[b.re, b.im]);
    Bf16x8: |a, b| total(&a.0.map(f32::from), &b.0.map(f32::from));
    [f32; 3]: |a, b| total(&a, &b);
    [f32; 8]: |a, b| total(&a, &b);
    [u32; 16]: |a, b| total(&a, &b);
    [u64; 4]: |a, b| total(&a, &b);
}

pub struct Bench {
    pub device: Device,
    pub twins: Module,
    /// The kernels to run; all, if it is empty.
    pub chosen: Vec<String>,
    pub ratios: Vec<f64>,
}

/// One kernel's launch.
pub struct Case {
    pub name: &'static str,
    pub config: LaunchConfig,
    /// Of its output.
    pub len: usize,
    /// How far the two results may be apart, as a share of their size.
    pub tolerance: f64,
}

impl Bench {
    pub fn upload<T: Copy>(
        &self,
        len: usize,
        value: impl FnMut(usize) -> T,
    ) -> Result<DeviceBuffer<T>> {
        Ok(self.device.upload(&(0..len).map(value).collect::<Vec<_>>())?)
    }

    /// `inputs` are the twin's arguments before its output.
    pub fn contest<'a, T: Output>(
        &mut self,
        Case { name, config, len, tolerance }: Case,
        rust: impl Fn(LaunchConfig, &mut DeviceBuffer<T>) -> std::result::Result<(), Error>,
        inputs: impl Fn() -> Vec<Arg<'a>>,
    ) -> Result {
        if !self.chosen.is_empty() && self.chosen.iter().all(|it| it != name) {
            return Ok(());
        }
        let twin = self.twins.kernel(name)?;
        let run = |contender, output: &mut DeviceBuffer<T>| -> Result {
            if contender == 0 {
                return Ok(rust(config, output)?);
            }
            let mut arguments: Vec<Arg<'_>> = inputs();
            arguments.push(Arg::slice_mut(output));
            // SAFETY: the buffers are like those on which the bounds-checked kernel has run.
            Ok(unsafe { twin.launch(config, arguments) }?)
        };
        let mut outputs =
            [self.device.filled(T::default(), len)?, self.device.filled(T::default(), len)?];
        outputs
            .iter_mut()
            .enumerate()
            .try_for_each(|(contender, output)| run(contender, output))?;
        let [distance, size] = total(&outputs[0].to_vec()?, &outputs[1].to_vec()?);
        // With nothing but zeros, this is no number, and fails too.
        let error = (distance / size).sqrt();
        if error.is_nan() || error > tolerance {
            return Err(format!("{name}: the results differ by {error:e}").into());
        }
        let stream = self.device.stream().expect("it is a GPU");
        let [ours, theirs] = timing::medians(stream, |contender| run(contender, &mut outputs[0]))?;
        println!("| {name} | {ours:.4} | {theirs:.4} | {:.3} |", ours / theirs);
        self.ratios.push(ours / theirs);
        Ok(())
    }
}
