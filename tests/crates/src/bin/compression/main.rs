//! Compressors and their decompressors.

mod lz4_flex;
mod miniz_oxide;
mod snap;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    crates_test::run(&[lz4_flex::CASE, miniz_oxide::CASE, snap::CASE])
}
