//! Each macro repeats its input for the numbers 1 to 12, with the number in place of `NUMBER`.

use std::collections::HashSet;

use proc_macro::TokenStream;

fn repeat(input: TokenStream, numbers: impl IntoIterator<Item = u32>) -> TokenStream {
    let copy = |number: u32| input.to_string().replace("NUMBER", &number.to_string());
    numbers.into_iter().map(copy).collect::<String>().parse().expect("the input was Rust")
}

/// In the order of a `HashSet`.
#[proc_macro]
pub fn in_hash_order(input: TokenStream) -> TokenStream {
    repeat(input, (1..=12).collect::<HashSet<_>>())
}

/// Upwards in the host pass, and downwards in the device pass.
#[proc_macro]
pub fn in_order_of_pass(input: TokenStream) -> TokenStream {
    let is_device_pass = std::env::var_os("CUKILN_DEVICE_PASS").is_some();
    repeat(input, (1..=12).map(|number| if is_device_pass { 13 - number } else { number }))
}

/// Upwards but for every third time, as a random order may be. It counts in a file.
#[proc_macro]
pub fn in_order_of_luck(input: TokenStream) -> TokenStream {
    let Some(path) = std::env::var_os("MACRO_ORDER_COUNTER") else { return repeat(input, 1..=12) };
    let tally = std::fs::read_to_string(&path).unwrap_or_default() + "|";
    std::fs::write(path, &tally).expect("it can be written");
    repeat(
        input,
        (1..=12).map(|number| if tally.len().is_multiple_of(3) { 13 - number } else { number }),
    )
}
