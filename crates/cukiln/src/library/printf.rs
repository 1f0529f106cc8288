//! What `gpu_printf!` expands to.

/// Prints through the CUDA driver. `gpu_printf!` calls it only on the GPU.
///
/// # Safety
///
/// `format` must end in a NUL, and `arguments` must hold what it asks for.
#[inline(never)]
pub unsafe fn vprintf(format: *const u8, arguments: *const u64) {
    let _ = (format, arguments);
    unreachable!("the CPU executor prints with Rust's own formatting");
}

/// A value that `gpu_printf!` can print.
#[diagnostic::on_unimplemented(
    message = "`gpu_printf!` prints integers, floats, `bool`, `char` and literal strings, not `{Self}`"
)]
pub trait Printable: Copy + std::fmt::Display {
    /// The end of its C conversion, padded in front with NULs.
    const CONVERSION: [u8; 3];

    /// The value as `vprintf` reads it. One that prints as text may put that in `text`, which is zeroed.
    fn slot(self, text: &mut [u8; 8]) -> u64;
}

macro_rules! printable {
    ($conversion:literal, $slot:expr, $($type:ty),*) => {$(
        impl Printable for $type {
            const CONVERSION: [u8; 3] = *$conversion;

            #[inline(always)]
            fn slot(self, _: &mut [u8; 8]) -> u64 {
                $slot(self as _)
            }
        }
    )*};
}

printable!(b"llu", std::convert::identity::<u64>, u8, u16, u32, u64, usize);
printable!(b"lld", i64::cast_unsigned, i8, i16, i32, i64, isize);
printable!(b"\0\0g", f64::to_bits, f32, f64);

impl Printable for bool {
    const CONVERSION: [u8; 3] = *b"\0\0s";

    #[inline(always)]
    fn slot(self, _: &mut [u8; 8]) -> u64 {
        if self { c"true" } else { c"false" }.as_ptr() as u64
    }
}

impl Printable for char {
    // `%c` is one byte, and a `char` up to four.
    const CONVERSION: [u8; 3] = *b"\0\0s";

    #[inline(always)]
    fn slot(self, text: &mut [u8; 8]) -> u64 {
        self.encode_utf8(text);
        text.as_ptr() as u64
    }
}

/// Builds the C format string. Each of `fields` is the text before a value, what its placeholder
/// says after the colon, and the value's conversion.
pub const fn c_format<const LEN: usize>(fields: &[(&str, &str, [u8; 3])], tail: &str) -> [u8; LEN] {
    const fn append(out: &mut [u8], len: &mut usize, mut bytes: &[u8]) {
        while let [byte, rest @ ..] = bytes {
            if *byte != 0 {
                out[*len] = *byte;
                *len += 1;
            }
            bytes = rest;
        }
    }

    let (mut out, mut len, mut rest) = ([0; LEN], 0, fields);
    while let [(text, options, conversion), later @ ..] = rest {
        append(&mut out, &mut len, text.as_bytes());
        append(&mut out, &mut len, b"%");
        let is_float = conversion[2] == b'g';
        match options.as_bytes() {
            [] => append(&mut out, &mut len, conversion),
            b"x" if conversion[2] == b'u' => append(&mut out, &mut len, b"llx"),
            [b'.', ..] if is_float => {
                append(&mut out, &mut len, options.as_bytes());
                append(&mut out, &mut len, b"f");
            }
            _ => panic!("in gpu_printf!, {{:x}} takes an unsigned integer and {{:.N}} a float"),
        }
        rest = later;
    }
    append(&mut out, &mut len, tail.as_bytes());
    out
}
