//! Kernels with a variable of each kind. A session finds a line by the `// at:` comment on it.
//!
//! With the argument `panic` or `overflow`, one thread fails so.

use cukiln::prelude::*;

#[derive(Clone, Copy)]
struct Point {
    x: f32,
    y: f32,
}

/// Large enough to be passed by address.
#[derive(Clone, Copy)]
pub struct Frame {
    origin: Point,
    weights: [u32; 4],
}

#[derive(Clone, Copy)]
enum Shape {
    Empty,
    Circle(f32),
    Block { width: u32, height: u32 },
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Left,
    Right,
}

fn area(shape: Shape, frame: Frame) -> f32 {
    let scale = frame.weights[2] as f32 * frame.origin.y;
    let plain = match shape {
        Shape::Empty => frame.origin.x,
        Shape::Circle(radius) => 3.0 * radius * radius,
        Shape::Block { width, height } => (width * height) as f32,
    };
    plain * scale // at: area
}

#[unsafe(no_mangle)]
fn scaled(value: u32, bias: i16) -> u32 {
    let factor = u32::from(bias.unsigned_abs());
    value * factor // at: unmangled
}

#[cuda_module]
mod kernels {
    use super::*;

    #[constant]
    pub static GAIN: ConstantMemory<[u32; 2]> = ConstantMemory::new([11, 12]);

    #[kernel]
    pub fn survey(input: &[u32], frame: Frame, bias: i16, mut output: DisjointSlice<f32>) {
        let index = thread::index_1d(); // at: first
        let own = index.get();
        let pair = (own as u8, own % 2 == 1);
        let squares = [1u64, 4, 9];
        let window = &input[own..own + 2];
        let found = window.iter().find(|value| **value > 20);
        let side = if pair.1 { Side::Right } else { Side::Left };
        let shape = match own % 3 {
            0 => Shape::Empty,
            1 => Shape::Block { width: own as u32, height: 2 },
            _ => Shape::Circle(0.5),
        };
        let (shapes, missing) = (&[Shape::Empty, Shape::Circle(0.5)][..], char::from_u32(u32::MAX));
        let size = area(shape, frame); // at: call
        assert!(missing.is_none() && area(shapes[own % 2], frame) < 0.0);
        let mut total = 0;
        squares.iter().for_each(|square| {
            total += square + u64::from(pair.0); // at: closure
        });
        // Its captures come by address, and the first lies at that address.
        let extra = found.map_or(GAIN[1], move |value| {
            window[0] * squares[0] as u32 + scaled(*value, bias) // at: moved
        });
        let extra = extra + u32::from(side == Side::Left);
        if let Some(element) = output.get_mut(index) {
            *element = size + (total + u64::from(extra)) as f32 + f32::from(bias); // at: last
        }
    }

    #[kernel]
    pub fn mirror(mut tile: SharedMemory<[u32; 32]>, mut output: DisjointSlice<u32>) {
        static mut EDGES: SharedArray<u32, 2> = SharedArray::UNINIT;
        let rank = block::rank();
        if rank < 2 {
            // SAFETY: one thread writes each element, before the phase's barriers.
            unsafe { EDGES[rank as usize] = 70 + rank + 10 * thread::blockIdx_x() };
        }
        let view = block::phase(tile.fill(|index| 100 + index as u32));
        // SAFETY: nothing writes it any more.
        let edge = unsafe { EDGES[1] }; // at: shared
        if let Some(element) = output.get_mut(thread::index_1d()) {
            *element = view[31 - rank as usize] + edge;
        }
    }

    #[kernel]
    pub fn apply<T: Copy + Send + Sync, F: Fn(T) -> T + Copy + Send + Sync>(
        change: F,
        mut values: DisjointSlice<T>,
    ) {
        if let Some(value) = values.get_mut(thread::index_1d()) {
            *value = change(*value); // at: generic
        }
    }

    #[kernel]
    pub fn fail(input: &[u32], offset: usize, addend: u32, mut output: DisjointSlice<u32>) {
        let index = thread::index_1d();
        let (offset, addend) = if index.get() == 37 { (offset, addend) } else { (0, 0) };
        let value = input[offset]; // at: panic
        let sum = value + addend; // at: overflow
        if let Some(element) = output.get_mut(index) {
            *element = sum;
        }
    }
}

fn main() -> Result<(), cukiln::Error> {
    let device = Device::from_env()?;
    let (module, config) = (kernels::load(&device)?, LaunchConfig::linear(2, 32));
    let input = device.upload(&Vec::from_iter((1..=65).map(|value| 3 * value)))?;
    let (mut floats, mut words) = (device.zeros::<f32>(64)?, device.zeros::<u32>(64)?);

    let frame = Frame { origin: Point { x: 1.5, y: -2.0 }, weights: [5, 6, 7, 8] };
    module.survey(config, &input, frame, -4, &mut floats)?;
    assert_eq!(floats.to_vec()?[37], 74.0 * -14.0 + (14.0 + 3.0 * 37.0 + 5.0 * 114.0) - 4.0);
    module.mirror(config, &mut words)?;
    module.apply(config, |word: u32| word + 1, &mut words)?;
    module.apply(config, |float: f32| float * 0.5, &mut floats)?;
    assert_eq!(words.to_vec()?[37], 126 + 81 + 1);

    let (offset, addend) = match std::env::args().nth(1).as_deref() {
        Some("panic") => (99, 0),
        Some("overflow") => (0, u32::MAX),
        _ => (1, 1),
    };
    module.fail(config, &input, offset, addend, &mut words)?;
    println!("thread 37 has {} on {device}", words.to_vec()?[37]);
    Ok(())
}
