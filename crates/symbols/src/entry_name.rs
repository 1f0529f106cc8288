//! The symbols that kernels and globals have in an image.

/// Writes the entry name of the kernel at `path` into `out`, cut short if `out` is too small, and
/// returns its full length.
///
/// The name is the path in Itanium C++ mangling: no two paths share one, and NVIDIA's tools demangle
/// it to `krate::module::kernel`. PTX is ASCII, so other bytes become `$` and two hex digits.
pub const fn write_entry_name(path: &str, out: &mut [u8]) -> usize {
    const fn put(out: &mut [u8], len: &mut usize, byte: u8) {
        if *len < out.len() {
            out[*len] = byte;
        }
        *len += 1;
    }
    const fn put_number(out: &mut [u8], len: &mut usize, number: usize) {
        if number >= 10 {
            put_number(out, len, number / 10);
        }
        put(out, len, b'0' + (number % 10) as u8);
    }
    /// Writes the first segment of `path` and returns the rest.
    const fn put_segment<'a>(out: &mut [u8], len: &mut usize, mut path: &'a [u8]) -> &'a [u8] {
        const HEX: &[u8; 16] = b"0123456789abcdef";
        loop {
            path = match path {
                [] => return path,
                [b':', b':', rest @ ..] => return rest,
                [b'r', b'#', rest @ ..] => rest,
                [byte, rest @ ..] => {
                    if byte.is_ascii_alphanumeric() || *byte == b'_' {
                        put(out, len, *byte);
                    } else {
                        put(out, len, b'$');
                        put(out, len, HEX[*byte as usize >> 4]);
                        put(out, len, HEX[*byte as usize & 15]);
                    }
                    rest
                }
            }
        }
    }

    let mut len = 0;
    put(out, &mut len, b'_');
    put(out, &mut len, b'Z');
    put(out, &mut len, b'N');
    let mut rest = path.as_bytes();
    while !rest.is_empty() {
        let mut segment_len = 0;
        put_segment(&mut [], &mut segment_len, rest);
        put_number(out, &mut len, segment_len);
        rest = put_segment(out, &mut len, rest);
    }
    put(out, &mut len, b'E');
    len
}

/// The PTX symbol of the item at `path`; see [`write_entry_name`].
pub fn entry_name(path: &str) -> String {
    let mut name = vec![0; write_entry_name(path, &mut [])];
    write_entry_name(path, &mut name);
    name.into_iter().map(char::from).collect()
}

/// What follows the module's part in the entry name of the item called `name`.
pub fn entry_suffix(name: &str) -> String {
    entry_name(name).split_off("_ZN".len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entry_names_keep_paths_apart() {
        assert_eq!(entry_name("vecadd::kernels::vecadd"), "_ZN6vecadd7kernels6vecaddE");
        assert_eq!(entry_name("a::r#fn"), entry_name("a::fn"));
        assert_eq!(entry_name("a::größe"), "_ZN1a15gr$c3$b6$c3$9feE");
        assert_ne!(entry_name("a::b_c::d"), entry_name("a::b::c_d"));
        assert_ne!(entry_name("a::step"), entry_name("a::STEP"));
    }
}
