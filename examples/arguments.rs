//! Every way to pass an argument: odd sizes, default layouts, closures, generics, a large struct
//! read in place, and a launch by name.

use std::marker::PhantomData;
use std::num::NonZeroU16;

use cukiln::prelude::*;
use cukiln::{Arg, Error, ErrorKind, Module};
use physics::{Event, Particle};

type Odd = (u8, [u8; 3], [u32; 3], (u64, u8, f64), bool, i16, u128);

/// More than the 4 KiB that a kernel's arguments were once limited to.
#[derive(Clone, Copy)]
struct Table {
    scale: u16,
    values: [u32; 1500],
}

#[cuda_module]
mod kernels {
    use super::*;

    #[kernel]
    pub fn map<T: Copy, F: Fn(T) -> T + Copy>(
        function: F,
        input: &[T],
        mut output: DisjointSlice<T>,
    ) {
        let index = thread::index_1d();
        let i = index.get();
        if let Some(out) = output.get_mut(index) {
            *out = function(input[i]);
        }
    }

    #[kernel]
    pub fn window_sums<const WIDTH: usize>(input: &[u32], mut output: DisjointSlice<u32>) {
        let index = thread::index_1d();
        let i = index.get();
        if let Some(out) = output.get_mut(index) {
            *out = input[i..][..WIDTH].iter().sum();
        }
    }

    /// Aggregates of 0, 1, 3, 12 and 24 bytes, between scalars.
    #[kernel]
    #[allow(clippy::too_many_arguments)]
    pub fn odd<'a>(
        _nothing: (),
        one: (u8,),
        three: [u8; 3],
        _lifetime: PhantomData<&'a ()>,
        twelve: [u32; 3],
        flag: bool,
        twenty_four: (u64, u8, f64),
        short: i16,
        wide: u128,
        mut output: DisjointSlice<'a, Odd>,
    ) {
        if let Some(out) = output.get_mut(thread::index_1d()) {
            *out = (one.0, three, twelve, twenty_four, flag, short, wide);
        }
    }

    #[kernel]
    pub fn react(
        start: Particle,
        first: Event,
        events: &[Event],
        mut output: DisjointSlice<Particle>,
    ) {
        let index = thread::index_1d();
        let i = index.get();
        if let Some(out) = output.get_mut(index) {
            *out = start.after(first).after(events[i]);
        }
    }

    #[kernel]
    pub fn look_up(#[grid_constant] table: &Table, mut output: DisjointSlice<u32>) {
        let index = thread::index_1d();
        let i = index.get();
        if let Some(out) = output.get_mut(index) {
            *out = table.values[i * 7 % table.values.len()] * u32::from(table.scale);
        }
    }

    #[kernel]
    pub fn r#match(r#type: f32, mut output: DisjointSlice<f32>) {
        if let Some(out) = output.get_mut(thread::index_1d()) {
            *out = r#type;
        }
    }

    /// A module has its own `load`, and may reuse a name.
    pub mod negated {
        use super::*;

        #[kernel]
        pub fn r#match(value: f32, mut output: DisjointSlice<f32>) {
            if let Some(out) = output.get_mut(thread::index_1d()) {
                *out = -value;
            }
        }
    }
}

const CONFIG: LaunchConfig = LaunchConfig::linear(1, 32);

fn generics(device: &Device, module: &kernels::LoadedModule) -> Result<(), Error> {
    let input = device.upload(&[1.0f32, 4.0, 9.0])?;
    let mut output = device.zeros::<f32>(3)?;
    let k = 3.0;
    module.map::<f32, _>(CONFIG, move |x| x * k, &input, &mut output)?;
    assert_eq!(output.to_vec()?, [3.0, 12.0, 27.0]);
    module.map::<f32, _>(CONFIG, move |x| x + k, &input, &mut output)?;
    assert_eq!(output.to_vec()?, [4.0, 7.0, 12.0]);
    module.map(CONFIG, f32::sqrt, &input, &mut output)?;
    assert_eq!(output.to_vec()?, [1.0, 2.0, 3.0]);

    let input = device.upload(&[1, 2, 3, 4, 5])?;
    let mut output = device.zeros::<u32>(2)?;
    module.window_sums::<2>(CONFIG, &input, &mut output)?;
    assert_eq!(output.to_vec()?, [3, 5]);
    module.window_sums::<4>(CONFIG, &input, &mut output)?;
    assert_eq!(output.to_vec()?, [10, 14]);
    module.window_sums::<4>(CONFIG, &device.upload(&[])?, &mut device.zeros(0)?)
}

fn layouts(device: &Device, module: &kernels::LoadedModule) -> Result<(), Error> {
    let given: Odd = (7, [1, 2, 3], [4, 5, 6], (u64::MAX - 8, 9, 0.5), true, -10, 11 << 100);
    let mut output = device.upload(&[Odd::default()])?;
    let (one, three, twelve, twenty_four, flag, short, wide) = given;
    module.odd(
        CONFIG,
        (),
        (one,),
        three,
        PhantomData,
        twelve,
        flag,
        twenty_four,
        short,
        wide,
        &mut output,
    )?;
    assert_eq!(output.to_vec()?, [given]);

    let start =
        Particle { charge: -3, mass: 2.5, generation: 9, speed: 1.0, id: 77 << 90, stable: false };
    let first = Event::Decay { lost_mass: 0.25, flips_charge: true };
    let events = [
        Event::Nothing,
        Event::Kick(0.5),
        first,
        Event::Relabel(NonZeroU16::new(4), 7),
        Event::Relabel(None, 3),
    ];
    let mut output = device.upload(&[start; 5])?;
    module.react(CONFIG, start, first, &device.upload(&events)?, &mut output)?;
    assert_eq!(output.to_vec()?, events.map(|event| start.after(first).after(event)));

    let table = Table { scale: 3, values: std::array::from_fn(|index| index as u32) };
    let mut output = device.zeros::<u32>(512)?;
    module.look_up(LaunchConfig::for_num_elems(512), &table, &mut output)?;
    assert_eq!(output.to_vec()?, (0..512).map(|index| index * 7 % 1500 * 3).collect::<Vec<_>>());
    Ok(())
}

fn names(device: &Device, module: &kernels::LoadedModule) -> Result<(), Error> {
    let mut output = device.zeros::<f32>(1)?;
    module.r#match(CONFIG, 2.0, &mut output)?;
    assert_eq!(output.to_vec()?, [2.0]);
    kernels::negated::load(device)?.r#match(CONFIG, 2.0, &mut output)?;
    assert_eq!(output.to_vec()?, [-2.0]);

    // Two rows of threads would share each `index_1d`.
    let two_rows = LaunchConfig { block_dim: (32, 2, 1), ..CONFIG };
    assert_eq!(
        module.r#match(two_rows, 1.0, &mut output).unwrap_err().kind(),
        ErrorKind::InvalidInput
    );
    assert_eq!(output.to_vec()?, [-2.0]);
    Ok(())
}

fn by_name(device: &Device) -> Result<(), Error> {
    let program = Module::program(device)?;
    let mut floats = device.zeros::<f32>(1)?;
    let mut sums = device.zeros::<u32>(1)?;
    let words = device.upload(&[20u32, 22])?;
    let fill = program.kernel(kernels::match_CUDA_SIGNATURE.entry)?;
    let window_sums = program.kernel("arguments::kernels::window_sums<2>")?;
    // SAFETY: both kernels are safe functions, and the launch checks the arguments.
    let refused = unsafe {
        fill.launch(CONFIG, [Arg::value(&5f32), Arg::slice_mut(&mut floats)])?;
        window_sums.launch(CONFIG, [Arg::slice(&words), Arg::slice_mut(&mut sums)])?;
        fill.launch(CONFIG, [Arg::value(&5u32), Arg::slice_mut(&mut floats)])
    };
    assert_eq!((floats.to_vec()?, sums.to_vec()?), (vec![5.0], vec![42]));
    assert!(refused.unwrap_err().to_string().contains("`type: f32`, but got `_: u32`"));
    Ok(())
}

fn main() -> Result<(), Error> {
    let device = Device::from_env()?;
    let module = kernels::load(&device)?;
    generics(&device, &module)?;
    layouts(&device, &module)?;
    names(&device, &module)?;
    if device.is_gpu() {
        by_name(&device)?;
    }
    println!("every argument arrived whole on {device}");
    Ok(())
}
