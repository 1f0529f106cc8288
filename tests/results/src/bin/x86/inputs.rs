//! Pairs of registers, in which each two edge values meet in each lane.

/// With both signs: zero, subnormals, ties, the limits of each conversion, infinity and NaNs.
macro_rules! float_edges {
    ($float:ident, $bits:ident, $($more:expr),*) => {{
        let powers = [31, 32, 63].map(|exponent| (1u64 << exponent) as $float);
        let near_powers = powers.into_iter().flat_map(|x| [x.next_down(), x, x.next_up()]);
        let (tiny, infinity) = ($float::MIN_POSITIVE, $float::INFINITY);
        let numbers =
            [0.0, tiny.next_down(), tiny, 0.5, 1.0, 1.5, 2.5, $float::MAX, infinity, $($more),*];
        let others = [1, infinity.to_bits() | 1, $float::NAN.to_bits(), $bits::MAX / 2 - 0x1234];
        let magnitudes = numbers.into_iter().chain(near_powers).map($float::to_bits).chain(others);
        magnitudes.flat_map(|bits| [bits, bits | 1 << ($bits::BITS - 1)]).map(u64::from).collect()
    }};
}

fn integer_edges(bits: u32) -> Vec<u64> {
    let powers = [1, 7, 8, 15, 16, 31, 32, 63].into_iter().filter(|exponent| *exponent < bits);
    let near_powers = powers.flat_map(|exponent| [(1 << exponent) - 1, 1 << exponent]);
    near_powers.chain([0u64]).flat_map(|x| [x, !x & u64::MAX >> (64 - bits)]).collect()
}

fn meetings(bits: usize, edges: &[u64]) -> Vec<[u128; 2]> {
    let register = |first: usize, step: usize| -> u128 {
        let lane = |at: usize| u128::from(edges[(first + step * at) % edges.len()]) << (bits * at);
        (0..128 / bits).map(lane).sum()
    };
    let all = || 0..edges.len();
    all().flat_map(|a| all().map(move |b| [register(a, 1), register(b, 3)])).collect()
}

pub fn pairs() -> Vec<[u128; 2]> {
    let (single_limit, tiniest) = (f64::from(f32::MAX), f64::from(f32::from_bits(1)));
    let singles: Vec<_> = float_edges!(f32, u32, 8_388_607.5, 4e37, 1e38);
    let doubles: Vec<_> = float_edges!(
        f64,
        u64,
        2_147_483_647.5,
        2_147_483_648.5,
        single_limit * 1.000_000_03,
        tiniest / 2.0
    );
    let mut pairs = [meetings(32, &singles), meetings(64, &doubles)].concat();
    for bits in [8, 16, 32, 64] {
        pairs.extend(meetings(bits as usize, &integer_edges(bits)));
    }
    let mut random = fastrand::Rng::with_seed(1);
    // The counts of shifts, of which the high half is ignored.
    for count in (0..70).chain([256, 1 << 16, 1 << 32]) {
        pairs.push([random.u128(..), random.u128(..) << 64 | count]);
    }
    for _ in 0..600 {
        // Random bits are seldom a float that an integer can hold.
        let mut number = || (random.f64() - 0.5) * f64::from(1u32 << random.u32(..32));
        let singles = [(); 2]
            .map(|()| (0..4).map(|at| u128::from((number() as f32).to_bits()) << (32 * at)).sum());
        let doubles =
            [(); 2].map(|()| (0..2).map(|at| u128::from(number().to_bits()) << (64 * at)).sum());
        pairs.extend([singles, doubles, [random.u128(..), random.u128(..)]]);
    }
    pairs
}
