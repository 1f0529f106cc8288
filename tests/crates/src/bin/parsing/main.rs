//! Parsers, on text that is sometimes damaged.

mod httparse;
mod nom;
mod serde_json;
mod winnow;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    crates_test::run(&[httparse::CASE, nom::CASE, serde_json::CASE, winnow::CASE])
}
