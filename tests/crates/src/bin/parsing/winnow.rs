//! A recursive grammar: sums and products of integers, with brackets.

use crates_test::sources::sometimes_damaged;
use crates_test::{Input, Output, case};
use winnow::ascii::{dec_int, space0};
use winnow::combinator::{alt, delimited, preceded, repeat};
use winnow::{Parser, Result};

fn nested(rng: &mut fastrand::Rng, depth: u8) -> String {
    if depth == 0 || rng.u8(..5) == 0 {
        return rng.i32(..).to_string();
    }
    let operator = if rng.bool() { '+' } else { '*' };
    format!("({} {operator} {})", nested(rng, depth - 1), nested(rng, depth - 1))
}

fn formula(rng: &mut fastrand::Rng) -> Vec<u8> {
    let text = nested(rng, 3);
    sometimes_damaged(rng, text)
}

fn factor(text: &mut &str) -> Result<i64> {
    delimited(space0, alt((dec_int, delimited('(', sum, ')'))), space0).parse_next(text)
}

fn product(text: &mut &str) -> Result<i64> {
    let first = factor(text)?;
    repeat(0.., preceded('*', factor)).fold(move || first, i64::wrapping_mul).parse_next(text)
}

fn sum(text: &mut &str) -> Result<i64> {
    let first = product(text)?;
    repeat(0.., preceded('+', product)).fold(move || first, i64::wrapping_add).parse_next(text)
}

fn run(input: &mut Input<'_>, out: &mut Output) {
    match sum.parse(str::from_utf8(input.rest()).unwrap()) {
        Ok(value) => out.put(value),
        Err(error) => out.put(error.offset()),
    }
}

case!(run, formula);
