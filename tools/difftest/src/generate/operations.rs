//! Arithmetic, comparisons and bit operations, from tables of templates.
//!
//! | In a template | Stands for |
//! |---|---|
//! | `$x`, `$n`, `$c` | An operand of the table's type, a `u32` and a `bool` |
//! | `$u`, `$f` | An unsigned integer and a float of the type's width |
//! | `$d` | An operand that is as likely to be a literal, which compilers treat apart |
//! | `#T`, `#I`, `#F` | The type, and the signed and float types of its width |
//! | `#W`, `#O` | The type of twice its width, and any other integer type |
//! | `#L`, `#K`, `#M`, `#B` | A literal, a shift count, a mask of low bits, and the type's width |

use super::{Generator, Scope};
use crate::program::Expr;
use crate::types::Scalar;

const INTEGERS: &str = "$x.wrapping_add($x); $x.wrapping_add($d); $x.wrapping_sub($x); $d.wrapping_sub($x);
    $x.wrapping_mul($x); $x.wrapping_mul($d); $x.wrapping_mul(#L).wrapping_add($x); $x.wrapping_neg();
    $x.saturating_add($d); $x.saturating_add($x); $x.saturating_sub($x); $x.saturating_mul($d);
    $x.checked_add($x).unwrap_or(#L); $x.checked_sub($x).unwrap_or(#L); $x.checked_mul($x).unwrap_or(#L);
    $x.checked_div($d).unwrap_or(#L); $x.checked_rem($d).unwrap_or(#L);
    $x.checked_div_euclid($d).unwrap_or(#L); $x.checked_rem_euclid($d).unwrap_or(#L);
    $x.min($d); $x.max($d); $x.min($x); $x.max($x); $x.clamp(2, 90); $x.midpoint($x); $x.abs_diff($x) as #T;
    $x & $x; $x | $x; $x ^ $x; $x & #L; $x | #L; $x ^ #L; !$x;
    $x << #K; $x >> #K; $x >> #K; ($x >> #K) & #M; ($x << #K) >> #K; ($x << #K).wrapping_add($x);
    $x.wrapping_shl($n); $x.wrapping_shr($n); $x.unbounded_shl($n); $x.unbounded_shr($n);
    $x.rotate_left(#K); $x.rotate_left($n); $x.rotate_right($n); $x.swap_bytes(); $x.reverse_bits();
    $x.count_ones() as #T; $x.leading_zeros() as #T; $x.trailing_zeros() as #T; $x.trailing_ones() as #T;
    $x.checked_ilog2().unwrap_or(3) as #T; $x.checked_ilog10().unwrap_or(4) as #T; $x.wrapping_pow($n % 7);
    $x.cmp(&$x) as i8 as #T; $x.to_le_bytes()[$n as usize % (#B / 8)] as i8 as #T;
    #O::try_from($x).map_or(#L, |other| other as #T); $x.wrapping_add($c as #T)";
const SIGNED: &str = "$x.wrapping_abs(); $x.wrapping_abs(); $x.saturating_abs(); $x.saturating_neg();
    $x.unsigned_abs() as #T; $x.signum(); $x.checked_neg().unwrap_or(#L); $x.saturating_sub_unsigned($u)";
const UNSIGNED: &str =
    "$x.checked_next_power_of_two().unwrap_or(5); $x.saturating_add_signed($x as #I);
    $x.div_ceil($d | 1); $x.isqrt()";
const BELOW_128_BITS: &str = "(($x as #W).wrapping_mul($d as #W) >> #B) as #T;
    (($x as #W).wrapping_add($x as #W) >> #K) as #T";
/// Rust guarantees these bits, those of a NaN too.
const FLOAT_BITS: &str = "$f.tame().to_bits() as #T; (-#F::from_bits($u)).to_bits() as #T;
    #F::from_bits($u).abs().to_bits() as #T; #F::from_bits($u).copysign(#F::from_bits($u)).to_bits() as #T;
    (if $c { -#F::from_bits($u).abs() } else { #F::from_bits($u) }).to_bits() as #T";

/// Adding zero hides which of two zeros `min` and `max` choose.
const FLOATS: &str = "$x + $x; $x + $d; $x - $x; $d - $x; $x * $x; $x * $d; $x / $x; $x / $d; $x % $d; -$x;
    $x * $x + $x; $x.mul_add($x, $x); $x.min($d) + 0.0; $x.max($x) + 0.0; $x.clamp(0.0, 1.0); $x.clamp(-3.0, 200.5);
    $x.abs(); $x.copysign($x.tame()); $x.signum(); $x.sqrt(); $x.recip(); $x.floor(); $x.ceil(); $x.trunc();
    $x.round(); $x.round_ties_even(); $x.fract(); $x.rem_euclid($d); $x.div_euclid($d); $x.midpoint($x);
    $x.next_up(); $x.next_down(); #T::from_bits($u).quiet(); if $x < $x { $x } else { #L }";

const ORDERS: &str = "$x < $x; $x <= $d; $x > $d; $x >= $x; $x == $x; $x == #L; $x != $d";
const LOGIC: &str = "$x && $x; $x || $x; $x ^ $x; $x & !$x; !$x";
const OVERFLOWS: &str =
    "$x.overflowing_add($x).1; $x.overflowing_sub($d).1; $x.overflowing_mul($x).1;
    #O::try_from($x).is_ok(); $x & #L == 0; (3..=100).contains(&$x)";
const CLASSES: &str = "$x.is_nan(); $x.is_finite(); $x.is_normal(); $x.is_subnormal();
    $x.tame().is_sign_negative(); $x.tame().total_cmp(&$x.tame()).is_le(); $x.partial_cmp(&$x).is_some()";

impl Generator {
    pub(super) fn operation(&mut self, result: Scalar, scope: &Scope, depth: u32) -> Expr {
        let (is_test, is_integer) = (result == Scalar::BOOL, result.is_integer());
        let ty = if is_test { self.scalar() } else { result };
        let tables = [
            (is_test, ORDERS),
            (is_test && ty == Scalar::BOOL, LOGIC),
            (is_test && ty.is_integer(), OVERFLOWS),
            (is_test && ty.is_float(), CLASSES),
            (result.is_float(), FLOATS),
            (is_integer, INTEGERS),
            (is_integer, if ty.is_signed() { SIGNED } else { UNSIGNED }),
            (is_integer && ty.bits() < 128, BELOW_128_BITS),
            (is_integer && [32, 64].contains(&ty.bits()), FLOAT_BITS),
        ];
        let tables = tables.into_iter().filter(|(applies, _)| *applies);
        let templates: Vec<_> = tables.flat_map(|(_, table)| table.split(';')).collect();
        let template = self.pick(&templates).trim();
        self.fill(result, template, ty, scope, depth)
    }

    /// An expression of the type `result`, from a template over operands of the type `ty`.
    pub(super) fn fill(
        &mut self,
        result: Scalar,
        template: &str,
        ty: Scalar,
        scope: &Scope,
        depth: u32,
    ) -> Expr {
        let bits = ty.bits();
        let of_width = |kind: &str, bits: u32| {
            let mut all = Scalar::INTEGERS.into_iter().chain(Scalar::FLOATS);
            all.find(|it| it.0 == format!("{kind}{bits}")).expect("the table suits the width")
        };
        // `usize` has methods that take only its own kin.
        let unsigned = || if ty.0.ends_with("size") { Scalar::USIZE } else { of_width("u", bits) };
        let is_bits = template.contains("from_bits");
        let (mut text, mut children, mut letters) = (String::new(), Vec::new(), template.chars());
        while let Some(letter) = letters.next() {
            let code = matches!(letter, '$' | '#').then(|| letters.next()).flatten();
            match code {
                None => text.push(letter),
                Some('T') => text += ty.0,
                Some('I') => text += &format!("i{}", &ty.0[1..]),
                Some('F') => text += of_width("f", bits).0,
                Some('W') => text += of_width(&ty.0[..1], 2 * bits).0,
                Some('O') => text += self.integer().0,
                Some('L') => text += &self.literal(ty),
                Some('K') => text += &self.random.u32(..bits).to_string(),
                Some('M') => text += &((1u128 << self.random.u32(1..bits - 1)) - 1).to_string(),
                Some('B') => text += &bits.to_string(),
                Some(hole) => {
                    text.push('$');
                    children.push(match hole {
                        'd' if self.chance(50) => scope.node(ty, self.literal(ty), Vec::new()),
                        'x' | 'd' => self.operand(ty, scope, depth),
                        'n' => self.operand(Scalar::U32, scope, depth),
                        'c' => self.operand(Scalar::BOOL, scope, depth),
                        'u' if is_bits => self.operand(of_width("u", bits), scope, depth),
                        'u' => self.operand(unsigned(), scope, depth),
                        'f' => self.operand(of_width("f", bits), scope, depth),
                        _ => unreachable!("{template} has an unknown hole"),
                    });
                }
            }
        }
        scope.node(result, text, children)
    }
}
