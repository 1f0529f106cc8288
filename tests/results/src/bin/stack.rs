//! Calls that the assembler cannot size a stack for: through pointers, and recursive.

use cukiln::prelude::*;
use cukiln::{Error, ErrorKind};

type Step = fn(&[u64], u64) -> u64;

/// A function with 40 values that live across a call through a pointer, so that it spills.
macro_rules! step {
    ($name:ident, $next:ident) => {
        step!($name, $next,
            a0 a1 a2 a3 a4 a5 a6 a7 a8 a9 b0 b1 b2 b3 b4 b5 b6 b7 b8 b9
            c0 c1 c2 c3 c4 c5 c6 c7 c8 c9 d0 d1 d2 d3 d4 d5 d6 d7 d8 d9);
    };
    ($name:ident, $next:ident, $($live:ident)*) => {
        fn $name(table: &[u64], mut state: u64) -> u64 {
            $(
                state = table[state as usize % 64].wrapping_add(state);
                let $live = state;
            )*
            let next: Step = if state == 0 { |_, state| state } else { $next };
            let mut result = next(table, state);
            $(result = result.wrapping_mul($live | 1).rotate_left(9);)*
            result
        }
    };
}

step!(first, second);
step!(second, third);
step!(third, fourth);
step!(fourth, last);

fn last(_: &[u64], state: u64) -> u64 {
    state + 1
}

static STEPS: [Step; 4] = [fourth, third, second, first];

/// `fold` calls itself only through `&dyn`, and its frame holds an array.
trait Node {
    fn fold(&self, next: &dyn Node, table: &[u64], depth: u64) -> u64;
}

struct Even(u64);
struct Odd(u64);

#[inline(always)]
fn fold(seed: u64, [this, next]: [&dyn Node; 2], table: &[u64], depth: u64) -> u64 {
    if depth == 0 {
        return seed;
    }
    let kept: [u64; 32] = std::array::from_fn(|i| table[(i + depth as usize) % 64] ^ seed);
    let below = next.fold(this, table, depth - 1);
    kept[below as usize % 32].wrapping_add(below.rotate_left(7))
}

impl Node for Even {
    fn fold(&self, next: &dyn Node, table: &[u64], depth: u64) -> u64 {
        fold(self.0, [self, next], table, depth)
    }
}

impl Node for Odd {
    fn fold(&self, next: &dyn Node, table: &[u64], depth: u64) -> u64 {
        !fold(self.0, [self, next], table, depth)
    }
}

fn through_dyn(table: &[u64], depth: u64) -> u64 {
    let nodes: [&dyn Node; 2] = [&Even(3), &Odd(5)];
    nodes[depth as usize % 2].fold(nodes[1 - depth as usize % 2], table, depth)
}

fn direct(table: &[u64], depth: u64) -> u64 {
    if depth == 0 {
        return 1;
    }
    let kept: [u64; 8] = std::array::from_fn(|i| table[(i + depth as usize) % 64]);
    let below = direct(table, depth - 1);
    kept[below as usize % 8] ^ below.rotate_left(11)
}

#[cuda_module]
mod kernels {
    use super::*;

    #[kernel]
    pub fn apply<F: Fn(&[u64], u64) -> u64 + Copy>(
        function: F,
        table: &[u64],
        inputs: &[u64],
        mut output: DisjointSlice<u64>,
    ) {
        let index = thread::index_1d();
        let i = index.get();
        if let Some(out) = output.get_mut(index) {
            *out = function(table, inputs[i]);
        }
    }
}

fn check(
    device: &Device,
    function: impl Fn(&[u64], u64) -> u64 + Copy + 'static,
    inputs: impl IntoIterator<Item = u64>,
) -> Result<(), Error> {
    let table: Vec<_> = (1..=64u64).map(|i| i.wrapping_mul(0x9e37_79b9_7f4a_7c15)).collect();
    let inputs: Vec<_> = inputs.into_iter().collect();
    let mut output = device.zeros(inputs.len())?;
    kernels::load(device)?.apply(
        LaunchConfig::for_num_elems(inputs.len()),
        function,
        &device.upload(&table)?,
        &device.upload(&inputs)?,
        &mut output,
    )?;
    let expected: Vec<_> = inputs.iter().map(|input| function(&table, *input)).collect();
    assert_eq!(output.to_vec()?, expected);
    Ok(())
}

fn main() -> Result<(), Error> {
    let device = Device::from_env()?;
    check(&device, direct, 0..=16)?;
    check(&device, through_dyn, 0..16)?;
    check(&device, |table, which| STEPS[which as usize](table, 5), 0..4)?;

    device.set_stack_size(48 << 10)?;
    check(&device, direct, [200])?;
    check(&device, through_dyn, [80])?;

    // Last, because the process cannot use the GPU after it.
    if device.is_gpu() {
        let (module, config) = (kernels::load(&device)?, LaunchConfig::for_num_elems(1));
        let (zeros, mut output) = (device.zeros(64)?, device.zeros(1)?);
        let error = check(&device, through_dyn, [1, 100_000]).expect_err("the stack has an end");
        let message = error.to_string();
        assert_eq!(error.kind(), ErrorKind::KernelFailed);
        assert!(message.contains("overflowed its stack"), "{message}");
        assert!(message.contains("set_stack_size"), "{message}");
        println!("{message}");

        // Here the driver fails before the launch, when it is asked for the stack's size.
        let next = module.apply(config, through_dyn, &zeros, &zeros, &mut output);
        let error = next.expect_err("the context has failed");
        assert_eq!(error.kind(), ErrorKind::KernelFailed, "{error}");
    }
    Ok(())
}
