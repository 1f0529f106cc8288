//! A line of comma-separated readings, each a name, a count and a float.

use crates_test::sources::sometimes_damaged;
use crates_test::{Input, Output, case};
use nom::bytes::complete::tag;
use nom::character::complete::{alpha1, char, i32, space0};
use nom::combinator::opt;
use nom::multi::fold_many1;
use nom::number::complete::double;
use nom::sequence::{delimited, preceded, terminated};
use nom::{IResult, Parser};

fn line(rng: &mut fastrand::Rng) -> Vec<u8> {
    let readings = (0..rng.u8(1..8)).map(|_| {
        let name: String = (0..rng.u8(1..8)).map(|_| rng.alphabetic()).collect();
        format!("{name}[{}] = {:e}", rng.i32(..), rng.f64() * 1e6)
    });
    let text = readings.collect::<Vec<_>>().join(", ");
    sometimes_damaged(rng, text)
}

fn reading(text: &str) -> IResult<&str, (&str, i32, f64)> {
    let value = preceded((space0, char('='), space0), double);
    (alpha1, delimited(char('['), i32, char(']')), value).parse(text)
}

fn run(input: &mut Input<'_>, out: &mut Output) {
    let text = str::from_utf8(input.rest()).unwrap();
    let record = |(), (name, count, value): (&str, i32, f64)| {
        out.put(name.as_bytes());
        out.put(count);
        out.put(value);
    };
    let parsed = fold_many1(terminated(reading, opt(tag(", "))), || (), record).parse(text);
    out.put(parsed.ok().map(|(rest, ())| rest.len()));
}

case!(run, line);
