//! The CPU executor's special functions. The known values are mpmath's, worked out to 60 digits.

use super::*;

const INFINITY: f64 = f64::INFINITY;
const NAN: f64 = f64::NAN;

#[track_caller]
fn assert_near(found: f64, wanted: f64) {
    assert!(found.to_bits().abs_diff(wanted.to_bits()) <= 4, "{found:e} is not {wanted:e}");
}

/// Tells the zeros apart, but not the NaNs.
fn is_same(found: f64, wanted: f64) -> bool {
    found.to_bits() == wanted.to_bits() || found.is_nan() && wanted.is_nan()
}

#[test]
fn each_is_within_four_ulp_of_known_values() {
    macro_rules! known {
        ($($single:ident $double:ident: $($x:literal => $wanted:literal),+;)*) => {$($(
            assert_near($double($x), $wanted);
            let narrow = std::convert::identity::<f64>($x) as f32;
            assert_eq!($single(narrow), $double(narrow.into()) as f32, stringify!($single));
        )+)*};
    }
    known! {
        erf_f32 erf_f64: 0.75 => 0.7111556336535151;
        erfc_f32 erfc_f64: 5.5 => 7.357847917974398e-15;
        erfcx_f32 erfcx_f64: -25.3 => 1.943501665395854e278, 0.3 => 0.7345993345676551,
            11.9 => 0.04724523248408767, 12.0 => 0.04685422101489376,
            1000000000.0 => 5.641895835477563e-10;
        erfinv_f32 erfinv_f64: 1e-300 => 8.86226925452758e-301, -0.5 => -0.4769362762044699,
            0.51 => 0.4881220505159588, 0.999999999999 => 5.042031898572696;
        erfcinv_f32 erfcinv_f64: 5e-324 => 27.21329321081295, 1e-280 => 25.3163826554985,
            0.49 => 0.4881220505159588, 1.2 => -0.17914345462129164, 1.9 => -1.1630871536766738;
        normcdf_f32 normcdf_f64: -37.1 => 1.4047119663106221e-301, -0.3 => 0.3820885778110474,
            2.5 => 0.9937903346742238;
        normcdfinv_f32 normcdfinv_f64: 1e-100 => -21.273453560965326, 0.4 => -0.2533471031357997,
            0.975 => 1.9599639845400538;
        tgamma_f32 tgamma_f64: -2.5 => -0.9453087204829419, 20.5 => 5.406242982335075e17;
        lgamma_f32 lgamma_f64: -0.5 => 1.2655121234846454, 1000.0 => 5905.220423209181;
        sinpi_f32 sinpi_f64: 1e-20 => 3.141592653589793e-20, 0.3 => 0.8090169943749475,
            -1.1 => 0.3090169943749477, 1000000.6 => 0.9510565163177569;
        cospi_f32 cospi_f64: 0.4999999 => 3.14159265368008e-7, 0.9 => -0.9510565162951536,
            -7.3 => -0.5877852522924736;
        exp10_f32 exp10_f64: -2.5 => 0.0031622776601683794;
        rsqrt_f32 rsqrt_f64: 3.0 => 0.5773502691896257;
        rcbrt_f32 rcbrt_f64: 3.0 => 0.6933612743506347;
        j0_f32 j0_f64: 1.5 => 0.5118276717359181;
        j1_f32 j1_f64: 1.5 => 0.5579365079100996;
        y0_f32 y0_f64: 1.5 => 0.38244892379775886;
        y1_f32 y1_f64: 1.5 => -0.4123086269739113;
        cyl_bessel_i0_f32 cyl_bessel_i0_f64: 0.5 => 1.0634833707413236, -30.1 => 862432920031.7792,
            713.5 => 1.1051012081178279e308;
        cyl_bessel_i1_f32 cyl_bessel_i1_f64: 1e-200 => 5e-201, -30.1 => -847983630191.5414,
            713.5 => 1.1043265136795952e308;
    }
    assert_near(jn_f64(5, 1.5), 0.001799421767360611);
    assert_near(jn_f64(3, -1e-9), -1e-27 / 48.0);
    assert_near(yn_f64(5, 1.5), -37.190308395498086);
    assert_near(rhypot_f64(3.0, -4.0), 0.2);
    assert_near(rhypot_f64(f64::MAX, f64::MAX), 3.9334120349784e-309);
    assert_near(rhypot_f64(5e-309, 5e-309), 1.4142135623730951e308);
}

#[test]
fn poles_limits_and_what_lies_outside_a_domain() {
    macro_rules! special {
        ($($function:expr => $([$x:expr, $wanted:expr])+;)*) => {$(
            for (x, wanted) in [$(($x, $wanted),)+ (NAN, NAN)] {
                let found = $function(x);
                assert!(is_same(found, wanted), "{} of {x} is {found}", stringify!($function));
            }
        )*};
    }
    special! {
        erfcx_f64 => [0.0, 1.0] [INFINITY, 0.0] [-26.9, INFINITY] [-INFINITY, INFINITY];
        erfinv_f64 => [-0.0, -0.0] [1.0, INFINITY] [-1.0, -INFINITY] [1.1, NAN] [-INFINITY, NAN];
        erfcinv_f64 => [0.0, INFINITY] [1.0, 0.0] [2.0, -INFINITY] [-0.1, NAN] [2.1, NAN];
        normcdf_f64 => [-INFINITY, 0.0] [0.0, 0.5] [INFINITY, 1.0];
        normcdfinv_f64 => [0.0, -INFINITY] [0.5, 0.0] [1.0, INFINITY] [-0.1, NAN] [1.1, NAN];
        tgamma_f64 => [-0.0, -INFINITY] [-1.0, NAN] [5.0, 24.0] [172.0, INFINITY];
        lgamma_f64 => [1.0, 0.0] [-1.0, INFINITY];
        sinpi_f64 => [-0.0, -0.0] [-3.0, -0.0] [1.5, -1.0] [1e300, 0.0] [INFINITY, NAN];
        cospi_f64 => [0.5, 0.0] [-0.5, 0.0] [1.5, 0.0] [3.0, -1.0] [1e300, 1.0] [INFINITY, NAN];
        rsqrt_f64 => [-0.0, -INFINITY] [INFINITY, 0.0] [-1.0, NAN];
        rcbrt_f64 => [-8.0, -0.5] [-0.0, -INFINITY] [-INFINITY, -0.0];
        |x| rhypot_f64(x, 0.0) => [0.0, INFINITY] [-INFINITY, 0.0];
        |x| jn_f64(-1, x) => [1.0, NAN];
        |x| jn_f64(1001, x) => [0.0, 0.0] [-1e-9, -0.0];
        |x| yn_f64(3, x) => [-0.0, -INFINITY] [-1.0, NAN];
        |x| yn_f64(-1, x) => [1.0, NAN];
        cyl_bessel_i0_f64 => [0.0, 1.0] [714.5, INFINITY] [1e200, INFINITY] [-INFINITY, INFINITY];
        cyl_bessel_i1_f64 => [-0.0, -0.0] [-714.5, -INFINITY] [INFINITY, INFINITY];
        logb_f64 => [-7.9, 2.0] [0.0, -INFINITY];
        |x| remainder_f64(x, 2.0) => [3.0, -1.0] [5.0, 1.0] [INFINITY, NAN];
        |x| fdim_f64(x, 2.0) => [3.0, 1.0] [1.0, 0.0];
    }
    assert_eq!(rhypot_f64(NAN, INFINITY), 0.0);
}

#[test]
fn exponents_are_exact_for_subnormals_too() {
    let tiniest = f32::from_bits(1);
    assert_eq!([frexp_f32(tiniest), frexp_f32(-24.0)], [(0.5, -148), (-0.75, 5)]);
    assert_eq!(frexp_f64(f64::MAX), (1f64.next_down(), 1024));
    assert_eq!([frexp_f64(0.0), frexp_f64(INFINITY)], [(0.0, 0), (INFINITY, 0)]);
    assert_eq!([ldexp_f32(1.5, -149), ldexp_f32(1.0, i32::MAX)], [2.0 * tiniest, f32::INFINITY]);
    assert_eq!([0.0, NAN, INFINITY, 5e-324].map(ilogb_f64), [i32::MIN, i32::MIN, i32::MAX, -1074]);
}
