//! The PTX has none of the forms that an assembler gets wrong. `tests/results` runs such code.
// RUN: --arch sm_90
// LACKS: abs.s
// LACKS: neg.s16
// LACKS: min.u16
// LACKS: max.u16
// LACKS: min.s16
// LACKS: max.s16
// LACKS: ld.param.s8
// HAS: cukiln_recursive_0 = _ZN11workarounds7kernels8recurses9fibonacci

use cukiln::prelude::*;

#[inline(always)]
fn store<T>(mut output: DisjointSlice<T>, value: T) {
    *output.get_mut(thread::index_1d()).unwrap() = value;
}

#[cuda_module]
pub mod kernels {
    use super::*;

    // KERNEL: recurses
    // HAS: call.uni ... @cukiln_never trap;
    #[kernel]
    pub fn recurses(depth: u32, output: DisjointSlice<u32>) {
        fn fibonacci(n: u32) -> u32 {
            if n < 2 { n } else { fibonacci(n - 1) ^ (3 * fibonacci(n - 2)) }
        }
        store(output, fibonacci(depth));
    }

    // KERNEL: signed_parameters
    // COUNT: 3 call.uni
    #[kernel]
    pub fn signed_parameters(a: u32, b: i16, output: DisjointSlice<bool>) {
        #[inline(never)]
        fn alone(a: i8, b: i16) -> bool {
            a as u32 >= b as u32
        }
        #[inline(never)]
        extern "C" fn extended(a: i8, b: i16) -> bool {
            i16::from(a) < b
        }
        #[inline(never)]
        fn packed(a: [i8; 4], b: i16) -> bool {
            i16::from(a[2]) > b
        }
        let bytes = a.to_le_bytes().map(u8::cast_signed);
        store(output, alone(bytes[0], b) ^ extended(bytes[1], b) ^ packed(bytes, b));
    }

    // KERNEL: narrow_integers
    // HAS: sub.s32
    // HAS: min.u32
    #[kernel]
    pub fn narrow_integers(a: i16, b: i16, c: u8, d: u8, output: DisjointSlice<[i64; 8]>) {
        let shorts = [a.wrapping_neg(), a.wrapping_abs(), a.saturating_sub(b), a.max(b), b / -4];
        let [e, f, g, h, i] = shorts.map(i64::from);
        let [j, k, l] = [c.saturating_add(d), c.abs_diff(d), c.min(d)].map(i64::from);
        store(output, [e, f, g, h, i, j, k, l]);
    }

    // KERNEL: narrow_selects
    // HAS: selp.b32
    // LACKS: selp.b16
    #[kernel]
    pub fn narrow_selects(a: u16, b: u16, output: DisjointSlice<u64>) {
        let chosen = if b & 1 == 0 { a * b } else { a as i8 as u16 };
        store(output, chosen.into());
    }

    // KERNEL: vectors
    // HAS: min.s32
    #[kernel]
    pub fn vectors(a: [i16; 8], b: [i16; 8], output: DisjointSlice<[i16; 8]>) {
        use std::mem::transmute;
        // SAFETY: the sizes are equal, and every x86-64 has SSE2.
        store(output, unsafe {
            transmute(std::arch::x86_64::_mm_min_epi16(transmute(a), transmute(b)))
        });
    }

    // KERNEL: absolute_values
    // HAS: shr.s32 ... xor.b32
    // HAS: shr.s64 ... xor.b64
    #[kernel]
    pub fn absolute_values(a: i32, b: i64, output: DisjointSlice<(i32, i64)>) {
        store(output, (a.wrapping_abs().signum(), b.wrapping_abs().signum()));
    }

    // KERNEL: large_factors
    // HAS: 0x3210
    #[kernel]
    pub fn large_factors(a: u8, output: DisjointSlice<u64>) {
        let square = (a >> 3).checked_mul(a >> 3).unwrap_or(8);
        let mix = |sum: u64, byte: u8| sum.rotate_left(7).wrapping_add(byte.into());
        let [b, c, d, e, f, g]: [u8; 6] = std::array::from_fn(|_| square);
        store(output, mix(mix(mix(mix(mix(mix(1, b), c), d), e), f), g));
    }

    // KERNEL: negated_extremes
    // HAS: neg.s32 ... prmt.b32 ... max.s32
    #[kernel]
    pub fn negated_extremes(a: i32, b: i32, c: i32, output: DisjointSlice<i32>) {
        store(output, a.wrapping_neg().max(b).max(c));
    }

    // KERNEL: unsigned_floats
    // HAS: prmt.b32 ... cvt.rn.f32.u32
    #[kernel]
    pub fn unsigned_floats(a: u32, output: DisjointSlice<f32>) {
        store(output, ((a * a) >> 16) as i8 as u32 as f32);
    }

    // KERNEL: boolean_floats
    // HAS: 0f3F800000
    // LACKS: cvt.rn.f32
    #[kernel]
    pub fn boolean_floats(a: i16, output: DisjointSlice<u64>) {
        store(output, f32::from(a > 3).to_bits().into());
    }

    // KERNEL: undefined_values
    // HAS: mov.b16 ... mov.b16 ... bra ... ld.global.nc.b16
    #[kernel]
    pub fn undefined_values(inputs: &[u16], output: DisjointSlice<Option<u16>>) {
        store(output, inputs.first().copied());
    }

    // KERNEL: constant_pointers
    // HAS: ld.b32
    #[kernel]
    pub fn constant_pointers(inputs: &[u32], mut steps: u32, output: DisjointSlice<u32>) {
        let mut nowhere = std::ptr::null::<u32>();
        while steps > 1 {
            nowhere = nowhere.wrapping_add(steps as usize);
            steps = if steps.is_multiple_of(2) { steps / 2 } else { steps.wrapping_mul(3) + 1 };
        }
        let found = inputs.iter().fold(nowhere, |last, it| if *it > 7 { it } else { last });
        // SAFETY: the launch has an input above 7.
        store(output, unsafe { *found });
    }

    // Index arithmetic and a hash's one large factor pay nothing.
    // KERNEL: ordinary_factors
    // LACKS: prmt
    #[kernel]
    pub fn ordinary_factors(row: u64, column: u64, output: DisjointSlice<u64>) {
        let index = (row * 4096 + column) * 16 + 3;
        store(output, index.wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(row));
    }

    // KERNEL: float_bits
    // HAS: cvt.rn.f32 ... mov.b32 ... shr.u64
    // HAS: cvt.rn.f64 ... mov.b64 ... st.global.b32
    #[kernel]
    pub fn float_bits(a: i64, b: u64, counted: DisjointSlice<u64>, cut: DisjointSlice<u32>) {
        store(counted, b.unbounded_shr((a as f32).to_bits()));
        store(cut, (a as f64).to_bits() as u32);
    }

    // KERNEL: sign_bits
    // LACKS: neg.f
    // LACKS: abs.f
    #[kernel]
    pub fn sign_bits(a: f32, b: f64, output: DisjointSlice<(f32, f32, f64, f64)>) {
        store(output, (-a, a.abs(), -b.abs(), f64::from_bits(b.to_bits() ^ 1 << 63)));
    }

    // Where only arithmetic sees it, it stays a modifier of that instruction.
    // KERNEL: unseen_sign_bits
    // HAS: abs.f32
    #[kernel]
    pub fn unseen_sign_bits(a: f32, b: f32, output: DisjointSlice<f32>) {
        store(output, a.abs() + b);
    }
}
