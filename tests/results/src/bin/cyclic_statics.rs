//! Statics that lead back to themselves: directly, through each other, and through functions.

use cukiln::Error;
use cukiln::prelude::*;

struct Node {
    value: u32,
    next: [&'static Node; 2],
}

static ALONE: Node = Node { value: 7, next: [&ALONE, &ALONE] };
static FIRST: Node = Node { value: 1, next: [&SECOND, &RING[1]] };
static SECOND: Node = Node { value: 2, next: [&FIRST, &RING[0]] };
static RING: [Node; 2] =
    [Node { value: 3, next: [&RING[1], &ALONE] }, Node { value: 4, next: [&RING[0], &SECOND] }];

/// Its address is not aligned, so PTX spells it out byte by byte.
#[repr(C, packed)]
struct Packed(u8, &'static Packed);

static ODD: Packed = Packed(5, &EVEN);
static EVEN: Packed = Packed(6, &ODD);

/// Nothing but an address, which PTX declares as a scalar.
struct Link(&'static Link);

static LOOP: Link = Link(&LOOP);

trait State: Sync {
    fn step(&self, bit: bool) -> (u32, &'static dyn State);
}

struct Forward(u32, &'static dyn State);

impl State for Forward {
    fn step(&self, bit: bool) -> (u32, &'static dyn State) {
        (self.0, if bit { self.1 } else { &START })
    }
}

static START: Forward = Forward(11, &END);
static END: Forward = Forward(13, &START);

struct Lazy(u32, fn() -> &'static Lazy);

static PING: Lazy = Lazy(17, || &PONG);
static PONG: Lazy = Lazy(19, || &PING);

/// Follows each structure along the bits of `path`.
fn walk(path: u32) -> [u32; 5] {
    let (mut node, mut packed, mut link, mut lazy) = (&FIRST, &ODD, &LOOP, &PING);
    let (mut state, mut sums): (&dyn State, _) = (&START, [0; 5]);
    for bit in (0..path.checked_ilog2().unwrap_or(0)).map(|index| path >> index & 1 == 1) {
        let value;
        (value, state) = state.step(bit);
        (node, packed, lazy) = (node.next[usize::from(bit)], packed.1, lazy.1());
        link = std::hint::black_box(link).0;
        let seen = [node.value, packed.0.into(), value, lazy.0, std::ptr::eq(link, &LOOP).into()];
        sums = std::array::from_fn(|index| sums[index] * 3 + seen[index]);
    }
    sums
}

#[cuda_module]
mod kernels {
    use super::*;

    #[kernel]
    pub fn walk_all(mut output: DisjointSlice<[u32; 5]>) {
        let index = thread::index_1d();
        let path = index.get() as u32;
        if let Some(out) = output.get_mut(index) {
            *out = walk(path);
        }
    }
}

fn main() -> Result<(), Error> {
    let device = Device::from_env()?;
    let mut output = device.zeros(256)?;
    kernels::load(&device)?.walk_all(LaunchConfig::linear(1, 256), &mut output)?;
    assert_eq!(output.to_vec()?, (0..256).map(walk).collect::<Vec<_>>());
    Ok(())
}
