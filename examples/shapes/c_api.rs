//! A C interface to a kernel library, built as a plug-in and as a static library.

/// The sum of the first `count` squares, or -1 after printing an error.
#[unsafe(no_mangle)]
pub extern "C" fn sum_of_squares(count: u32) -> i64 {
    concrete::sum_of_squares(count).inspect_err(|error| eprintln!("{error}")).map_or(-1, i64::from)
}
