//! Each instruction that `asm!` may hold, at each width, with the flags that it leaves.

use std::arch::asm;
use std::arch::x86_64::__m128i;

use cukiln::Error;

use crate::comparison::{Comparison, exactly, low};

/// `{x}` after the lines, for `{x}` and `{y}` of a class and a type.
macro_rules! result {
    ($class:ident $ty:ty, $a:expr, $b:expr, $($line:expr),+) => {{
        let (mut x, y): ($ty, $ty) = (low($a), low($b));
        asm!(
            $($line),+, "/* {x} {y} */",
            x = inout($class) x, y = in($class) y, options(pure, nomem, nostack),
        );
        x
    }};
}

/// `{x}` and the five flags after one instruction, which finds the carry that `x < y` gives.
macro_rules! with_flags {
    ($a:ident, $b:ident, $line:expr) => {{
        let (mut x, mut flags): (u64, _) = (low($a), [0u8; 8]);
        asm!(
            "cmp {x:l}, {y:l}", $line, "setc {}; seto {}; setz {}; sets {}; setp {}",
            out(reg_byte) flags[0], out(reg_byte) flags[1], out(reg_byte) flags[2],
            out(reg_byte) flags[3], out(reg_byte) flags[4],
            x = inout(reg) x, y = in(reg) low::<u64>($b), options(pure, nomem, nostack),
        );
        [x, u64::from_le_bytes(flags)]
    }};
}

macro_rules! compare_at_each_width {
    ($on:ident, $($unary:literal)*; $($binary:literal)*) => {
        compare_at_each_width!($on, "l", $($unary)*; $($binary)*);
        compare_at_each_width!($on, "x", $($unary)*; $($binary)*);
        compare_at_each_width!($on, "e", $($unary)*; $($binary)*);
        compare_at_each_width!($on, "r", $($unary)*; $($binary)*);
    };
    ($on:ident, $width:literal, $($unary:literal)*; $($binary:literal)*) => {
        compare!($on, exactly, |a, b|
            $(with_flags!(a, b, concat!($unary, " {x:", $width, "}")),)*
            $(with_flags!(a, b, concat!($binary, " {x:", $width, "}, {y:", $width, "}")),)*
        )
    };
}

macro_rules! compare_conditions {
    ($on:ident, $($condition:literal)*) => {
        compare!($on, exactly, |a, b| $([
            result!(reg u64, a, b, "cmp {x}, {y}", concat!("cmov", $condition, " {x:e}, {y:e}")),
            result!(reg u64, a, b, "cmp {x:x}, {y:x}", concat!("set", $condition, " {x:l}")),
        ]),*)
    };
}

/// `rax` and `rdx` after the lines.
macro_rules! wide {
    ($low:expr, $high:expr, $operand:expr, $($line:literal),+) => {{
        let [mut rax, mut rdx]: [u64; 2] = [$low, $high];
        asm!($($line),+, in(reg) $operand, inout("rax") rax, inout("rdx") rdx);
        [rax, rdx]
    }};
}

/// A value after assembly that has only a comment.
macro_rules! passed {
    ($class:ident $ty:ty, $a:ident, $comment:literal $(, $option:ident)*) => {{
        let mut x: $ty = low($a);
        asm!($comment, inout($class) x, options($($option),*));
        x
    }};
}

pub fn check(on: &mut Comparison) -> Result<(), Error> {
    compare_at_each_width!(on,
        "not" "neg" "inc" "dec"; "mov" "add" "adc" "sub" "sbb" "cmp" "and" "or" "xor" "test"
    );
    compare_conditions!(on, "o" "no" "b" "c" "nae" "ae" "nb" "nc" "e" "z" "ne" "nz" "be" "na" "a");
    compare_conditions!(on, "nbe" "s" "ns" "p" "pe" "np" "po");
    compare_conditions!(on, "l" "nge" "ge" "nl" "le" "ng" "g" "nle");
    compare!(
        on,
        exactly,
        |a, b| result!(reg u64, a, b, "bswap {x}"),
        result!(reg u64, a, b, "bswap {x:e}"),
        result!(reg u64, a, b, "movzx {x:x}, {y:l}"),
        result!(reg u64, a, b, "movsx {x:e}, {y:x}"),
        result!(reg u64, a, b, "movsxd {x}, {y:e}"),
        result!(reg u64, a, b, "and {x}, -0x10", "ADD {x:e}, 0xfffffffe # wraps", "xor {x:l}, 200"),
        result!(reg u64, a, b, "neg {x}", "sbb {x}, {x}", "and {x}, {y}"),
        result!(reg u64, a, b, "test {y:l}, {y:l}", "cmovz {x:x}, {y:x}"),
        result!(reg_byte u8, a, b, "sub {x}, {y}"),
        result!(reg f64, a, b, "xor {x}, {y}"),
        wide!(low(a), 0, low::<u64>(b), "mul {}"),
        wide!(low(a), !0, low::<u64>(b), "mul {:e}", "seto dl"),
        wide!(low(a), !0, low::<u64>(b), "mul {:x}", "adc edx, 0"),
        wide!(low(a), (a >> 64) as u64 % (b as u64 | 1), b as u64 | 1, "div {}"),
        wide!(low(a), (a >> 64) as u64 % (b as u32 | 2) as u64, b as u64 | 2, "div {:e}"),
        wide!(low(a), !0, b as u64 | 4, "xor dx, dx", "div {:x}"),
    );
    compare!(
        on,
        exactly,
        |a, b| result!(xmm_reg f32, a, b, "sqrtss {x}, {x}"),
        result!(xmm_reg f64, a, b, "sqrtsd {x}, {x}"),
        result!(xmm_reg __m128i, a, b, "sqrtss {x}, {y}"),
        result!(xmm_reg __m128i, a, b, "sqrtsd {x}, {y}"),
        result!(xmm_reg __m128i, a, b, "pand {x}, {y}"),
        result!(xmm_reg __m128i, a, b, "por {x}, {y}"),
        result!(xmm_reg __m128i, a, b, "pxor {x}, {y}"),
        result!(xmm_reg __m128i, a, b, "pcmpeqb {x}, {y}"),
        result!(xmm_reg __m128i, a, b, "pcmpeqw {x}, {y}"),
        result!(xmm_reg __m128i, a, b, "pcmpeqd {x}, {y}"),
        {
            let mask: u64;
            asm!("pmovmskb {:e}, {}", lateout(reg) mask, in(xmm_reg) low::<__m128i>(a));
            mask
        },
    );
    compare!(
        on,
        exactly,
        |a, b| passed!(reg_byte u8, a, "# {}"),
        passed!(reg u16, a, "// {:x}", nomem),
        passed!(reg u32, a, "/* {:e} */", pure, readonly),
        passed!(reg u64, a, "/* {}\n nop */", pure, nomem),
        passed!(xmm_reg f32, a, "# {}; nop"),
        passed!(xmm_reg f64, a, "# {}", pure, nomem),
        passed!(xmm_reg __m128i, a, "# {}", nomem),
        std::hint::black_box(a),
        {
            let mut address = &raw const a;
            let moved: u32;
            asm!(
                "/* {} {} {} */", inout(reg) address, out(reg) _, const 3,
                in("rcx") b as u64, lateout("ecx") moved,
            );
            asm!("", clobber_abi("C"));
            asm!("", options(nomem, att_syntax));
            *address ^ u128::from(moved)
        },
    );
    Ok(())
}
