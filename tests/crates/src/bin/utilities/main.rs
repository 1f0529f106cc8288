//! Checksums, searching, containers, iterators and diagnostics.

mod arrayvec;
mod bytemuck;
mod crc32fast;
mod heapless;
mod itertools;
mod log;
mod memchr;
mod smallvec;
mod tracing;
mod xxhash_rust;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    crates_test::run(&[
        arrayvec::CASE,
        bytemuck::CASE,
        crc32fast::CASE,
        heapless::CASE,
        itertools::CASE,
        log::CASE,
        memchr::CASE,
        smallvec::CASE,
        tracing::CASE,
        xxhash_rust::CASE,
    ])
}
